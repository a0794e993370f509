"""Running kernels on PoCL, to hold a fixed program against its original."""

import warnings
from functools import cache

import numpy as np
import pyopencl as cl


@cache
def queue():
    """On the first PoCL that can build here: the wheel's is older than some CPUs."""
    for platform in cl.get_platforms():
        if "pocl" in platform.version.lower():
            context = cl.Context(platform.get_devices()[:1])
            try:
                cl.Program(context, "kernel void probe(global int *out) { *out = 1; }").build()
            except cl.RuntimeError:
                continue
            return cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    raise RuntimeError("no working PoCL")


def build(source, options=""):
    with warnings.catch_warnings(action="ignore", category=cl.CompilerWarning):
        text = source.decode("latin-1") if isinstance(source, bytes) else source
        return cl.Program(queue().context, text).build(f"-w {options}")


def run_kernel(source, name, arguments, global_size, local_size=None, options=""):
    """Arrays become buffers; other arguments are passed as they are. Returns each array after the run."""
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    passed = [
        cl.Buffer(queue().context, flags, hostbuf=each) if isinstance(each, np.ndarray) else each
        for each in arguments
    ]
    sizes = [
        size if size is None else tuple(np.atleast_1d(size).tolist()) for size in (global_size, local_size)
    ]
    # Results are references, and some PoCLs miscompile with the optimiser on.
    cl.Kernel(build(source, f"{options} -cl-opt-disable"), name)(queue(), *sizes, *passed)
    results = []
    for argument, buffer in zip(arguments, passed, strict=True):
        if isinstance(argument, np.ndarray):
            results.append(np.empty_like(argument))
            cl.enqueue_copy(queue(), results[-1], buffer)
    return results
