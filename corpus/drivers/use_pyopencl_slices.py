"""pyopencl on slices at odd offsets, and on integers of every width."""

import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays
from pyopencl import algorithm, scan

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
generator = np.random.default_rng(1)
SLICES = [(1, 778), (3, 4100), (0, 13)]


def numbers(kind, start, stop):
    values = generator.integers(np.iinfo(kind).min, np.iinfo(kind).max, stop, kind, endpoint=True)
    return arrays.to_device(queue, values)[start:]


def sort(some):
    by_key = algorithm.RadixSort(context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
    return by_key(some(np.int32).copy(), key_bits=8)[0][0]


OPERATIONS = {
    "bytes": lambda some: some(np.uint8) + some(np.uint8),
    "shorts": lambda some: some(np.int16) * some(np.int16),
    "longs": lambda some: some(np.uint64) * some(np.uint64),
    "widen": lambda some: some(np.int8).astype(np.int64),
    "mask": lambda some: some(np.int64) & 0x7FFF0000FFFF,
    "reverse": lambda some: some(np.uint16).reverse(),
    "choose": lambda some: arrays.if_positive(some(np.int8), some(np.int32), some(np.int32)),
    "sum": lambda some: arrays.sum(some(np.uint64)),
    "min": lambda some: arrays.min(some(np.int16)),
    "scan": lambda some: scan.InclusiveScanKernel(context, np.uint64, "a+b", "0")(some(np.uint64).copy()),
    "sort": sort,
}

for name in sys.argv[1:] or OPERATIONS:
    for bounds in SLICES:
        result = OPERATIONS[name](lambda kind, bounds=bounds: numbers(kind, *bounds))
        sys.stdout.buffer.write(result.get().tobytes())
