"""OpenCV on regions inside larger images, so that sizes, strides and offsets are odd, and on many types.

Arguments name the operations; the default is all. `--full-hd` before them takes one large image instead.
"""

import os
import sys

import cv2
import numpy as np

# OpenCV would take only a GPU, and without one it quietly computes on the host.
os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":ALL:0")
if not cv2.ocl.useOpenCL():
    sys.exit("OpenCV found no OpenCL device")

generator = np.random.default_rng(1)
SHAPES = [(37, 53, 3, 5), (48, 64, 0, 0), (29, 71, 2, 1)]
"""Rows, columns, and the region's top and left."""
PERIOD = 8191
"""Pixels repeat, so that recordings of large images stay small."""


class Images:
    def __init__(self, rows, columns, top, left):
        self.size = columns, rows
        self.whole = rows + 2 * top, columns + 2 * left
        self.region = (top, top + rows), (left, left + columns)

    def __call__(self, kind=np.uint8, channels=1):
        shape = (*self.whole, channels)
        if kind is np.float32:
            pixels = generator.random(PERIOD, kind)
        else:
            pixels = generator.integers(np.iinfo(kind).min, np.iinfo(kind).max, PERIOD, kind, endpoint=True)
        return cv2.UMat(cv2.UMat(np.resize(pixels, shape)), *self.region)

    def mask(self):
        return cv2.compare(self(), self(), cv2.CMP_GT)

    def coordinates(self):
        return cv2.multiply(self(np.float32, 2), (*self.size, 0, 0))


def descriptors(rows):
    return cv2.UMat(generator.integers(0, 256, (rows, 32), np.uint8))


def nearest(image):
    matches = cv2.BFMatcher(cv2.NORM_L2).match(image(np.float32), image(np.float32))
    return [match.trainIdx for match in matches]


def background(subtractor, image):
    return [subtractor.apply(image(channels=3)) for _ in range(2)][-1]


tilt = np.array([[1, 0.1, 2], [0.05, 1, -3], [0.001, 0, 1]])
weights = generator.random((3, 3), np.float32)
cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (5, 5))

OPERATIONS = {
    "add-masked": lambda image: cv2.add(
        image(channels=3), image(channels=3), image(channels=3), image.mask()
    ),
    "subtract-short": lambda image: cv2.subtract(image(np.int16), image(np.int16), image(np.int16)),
    "absdiff-char": lambda image: cv2.absdiff(image(np.int8, 2), image(np.int8, 2)),
    "weighted": lambda image: cv2.addWeighted(image(), 0.25, image(), 0.5, 3, image()),
    "xor": lambda image: cv2.bitwise_xor(image(np.uint16), image(np.uint16)),
    "in-range": lambda image: cv2.inRange(image(channels=3), (10, 20, 30), (200, 210, 220)),
    "scale-abs": lambda image: cv2.convertScaleAbs(image(np.int16), alpha=1 / 128),
    "lut": lambda image: cv2.LUT(image(), cv2.UMat(np.arange(256, dtype=np.uint8)[::-1].copy())),
    "merge": lambda image: cv2.merge([image(), image(), image()]),
    "flip": lambda image: cv2.flip(image(channels=3), 1),
    "transpose": lambda image: cv2.transpose(image(np.uint16, 3)),
    "repeat": lambda image: cv2.copyMakeBorder(image(np.int16), 1, 2, 3, 4, cv2.BORDER_WRAP),
    "sum": lambda image: cv2.sumElems(image(channels=3)),
    "count": lambda image: cv2.countNonZero(image.mask()),
    "extremes": lambda image: cv2.minMaxLoc(image(np.int16))[:2],
    "deviation": lambda image: cv2.meanStdDev(image())[1],
    "norm": lambda image: cv2.norm(image(), image(), cv2.NORM_L1),
    "reduce": lambda image: cv2.reduce(image(), 0, cv2.REDUCE_MAX),
    "normalise": lambda image: cv2.normalize(image(), None, 10, 200, cv2.NORM_MINMAX),
    "polar": lambda image: cv2.cartToPolar(image(np.float32), image(np.float32))[0],
    "gemm": lambda image: cv2.gemm(image(np.float32), image(np.float32), 1, None, 0, flags=cv2.GEMM_2_T),
    "yuv": lambda image: cv2.cvtColor(image(channels=3), cv2.COLOR_BGR2YUV),
    "lab": lambda image: cv2.cvtColor(image(channels=3), cv2.COLOR_BGR2Lab),
    "rgb565": lambda image: cv2.cvtColor(image(channels=3), cv2.COLOR_BGR2BGR565),
    "alpha": lambda image: cv2.cvtColor(image(np.uint16, 3), cv2.COLOR_BGR2RGBA),
    "nearest": lambda image: cv2.resize(image(channels=4), (41, 23), interpolation=cv2.INTER_NEAREST),
    "area": lambda image: cv2.resize(image(), (17, 11), interpolation=cv2.INTER_AREA),
    "perspective": lambda image: cv2.warpPerspective(image(channels=3), tilt, image.size),
    "remap": lambda image: cv2.remap(image(), image.coordinates(), None, cv2.INTER_NEAREST),
    "filter": lambda image: cv2.filter2D(image(), -1, weights / weights.sum()),
    "gaussian": lambda image: cv2.GaussianBlur(image(channels=3), (7, 7), 2),
    "laplacian": lambda image: cv2.Laplacian(image(), cv2.CV_16S, ksize=3),
    "dilate": lambda image: cv2.dilate(image(np.uint16), cross),
    "median": lambda image: cv2.medianBlur(image(channels=4), 5),
    "pyramid-up": lambda image: cv2.pyrUp(image()),
    "clahe": lambda image: cv2.createCLAHE(2, (3, 3)).apply(image()),
    "harris": lambda image: cv2.cornerHarris(image(), 3, 3, 0.04),
    "template": lambda image: cv2.matchTemplate(image(), descriptors(7), cv2.TM_SQDIFF),
    "accumulate": lambda image: cv2.accumulateWeighted(image(), image(np.float32), 0.25),
    "blend": lambda image: cv2.blendLinear(image(), image(), image(np.float32), image(np.float32)),
    "fast": lambda image: sorted(point.pt for point in cv2.FastFeatureDetector.create(60).detect(image())),
    "match": nearest,
    "denoise": lambda image: cv2.fastNlMeansDenoising(image(), None, 10, 3, 7),
    "mog2": lambda image: background(cv2.createBackgroundSubtractorMOG2(), image),
    "stereo": lambda image: cv2.StereoBM.create(16, 9).compute(image(), image()),
}

is_large = sys.argv[1:2] == ["--full-hd"]
for name in sys.argv[1 + is_large :] or OPERATIONS:
    for shape in [(1080, 1920, 0, 0)] if is_large else SHAPES:
        result = OPERATIONS[name](Images(*shape))
        sys.stdout.buffer.write(
            np.asarray(result.get() if isinstance(result, cv2.UMat) else result).tobytes()
        )
