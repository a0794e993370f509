"""An ordinary pyFAI program: writes the result of each operation named, or of all, to stdout."""

import sys

import numpy as np
import pyFAI
from pyFAI.detectors import Detector
from pyFAI.opencl import ocl
from pyFAI.opencl.peak_finder import OCL_SimplePeakFinder

# pyFAI finds a platform by its name, and two PoCLs share one.
del ocl.platforms[1:]

SHAPE = (45, 67)
FIRST_DEVICE = {"platformid": 0, "deviceid": 0}
generator = np.random.default_rng(0)
geometry = pyFAI.load({"detector": Detector(1e-4, 1e-4, max_shape=SHAPE), "dist": 0.1, "wavelength": 1e-10})


def frame(kind):
    return generator.integers(1, 120, SHAPE).astype(kind)


def integrate(split, algorithm):
    method = (split, algorithm, "opencl", (0, 0))
    kinds = np.uint8, np.int8, np.uint16, np.int16, np.int32, np.float32
    return [geometry.integrate1d(frame(kind), 31, method=method).intensity for kind in kinds]


OPERATIONS = {
    "csr": lambda: integrate("bbox", "csr"),
    "lut": lambda: integrate("bbox", "lut"),
    "unsplit": lambda: integrate("no", "csr"),
    "peaks": lambda: OCL_SimplePeakFinder(SHAPE, **FIRST_DEVICE).count(frame(np.uint16)),
}

for name in sys.argv[1:] or OPERATIONS:
    sys.stdout.buffer.write(np.asarray(OPERATIONS[name]()).tobytes())
