"""An ordinary OpenCV program on `UMat`: writes the result of each operation named, or of all, to stdout."""

import os
import sys

import cv2
import numpy as np

# OpenCV would take only a GPU, and without one it quietly computes on the host.
os.environ.setdefault("OPENCV_OPENCL_DEVICE", "::")
if not cv2.ocl.useOpenCL():
    sys.exit("OpenCV found no OpenCL device")

generator = np.random.default_rng(0)
colour = cv2.UMat(generator.integers(0, 256, (61, 83, 3), np.uint8))
grey = cv2.UMat(generator.integers(0, 256, (61, 83), np.uint8))
floats = cv2.UMat(generator.random((64, 80), np.float32))
turn = cv2.getRotationMatrix2D((40, 30), 20, 1)
square = np.ones((3, 3), np.uint8)

OPERATIONS = {
    "add": lambda: cv2.add(colour, colour),
    "multiply": lambda: cv2.multiply(floats, floats),
    "compare": lambda: cv2.compare(grey, cv2.flip(grey, 0), cv2.CMP_GT),
    "grey": lambda: cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY),
    "hsv": lambda: cv2.cvtColor(colour, cv2.COLOR_BGR2HSV),
    "threshold": lambda: cv2.threshold(grey, 100, 255, cv2.THRESH_BINARY)[1],
    "transpose": lambda: cv2.transpose(grey),
    "split": lambda: cv2.split(colour)[1],
    "border": lambda: cv2.copyMakeBorder(colour, 2, 3, 4, 5, cv2.BORDER_REFLECT),
    "resize": lambda: cv2.resize(colour, (50, 40)),
    "warp": lambda: cv2.warpAffine(grey, turn, (83, 61)),
    "blur": lambda: cv2.blur(grey, (3, 3)),
    "gaussian": lambda: cv2.GaussianBlur(floats, (5, 5), 1),
    "median": lambda: cv2.medianBlur(grey, 3),
    "bilateral": lambda: cv2.bilateralFilter(grey, 5, 20, 20),
    "sobel": lambda: cv2.Sobel(grey, cv2.CV_16S, 1, 0),
    "erode": lambda: cv2.erode(grey, square),
    "pyramid": lambda: cv2.pyrDown(grey),
    "canny": lambda: cv2.Canny(grey, 100, 200),
    "equalise": lambda: cv2.equalizeHist(grey),
    "integral": lambda: cv2.integral(grey),
    "dft": lambda: cv2.dft(floats, flags=cv2.DFT_COMPLEX_OUTPUT),
}

for name in sys.argv[1:] or OPERATIONS:
    sys.stdout.buffer.write(OPERATIONS[name]().get().tobytes())
