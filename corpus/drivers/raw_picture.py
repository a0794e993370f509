"""Writes a small test pattern as a camera's raw file, in the DNG format."""

import struct
from pathlib import Path

import numpy as np

WIDTH, HEIGHT, WHITE = 192, 128, 4095
_BYTE, _TEXT, _SHORT, _LONG, _RATIO, _SIGNED_RATIO = 1, 2, 3, 4, 5, 10
_HEADER_SIZE, _ENTRY_SIZE = 8, 12


def write_raw_picture(path: Path) -> None:
    pixels = _mosaic()
    tags: dict[int, tuple[int, list[float] | str]] = {
        254: (_LONG, [0]),  # NewSubfileType: the main image
        256: (_LONG, [WIDTH]),
        257: (_LONG, [HEIGHT]),
        258: (_SHORT, [16]),  # BitsPerSample
        259: (_SHORT, [1]),  # Compression: none
        262: (_SHORT, [32803]),  # PhotometricInterpretation: a colour filter array
        271: (_TEXT, "Test"),  # Make
        272: (_TEXT, "Pattern"),  # Model
        273: (_LONG, [_HEADER_SIZE]),  # StripOffsets
        277: (_SHORT, [1]),  # SamplesPerPixel
        278: (_LONG, [HEIGHT]),  # RowsPerStrip
        279: (_LONG, [len(pixels)]),  # StripByteCounts
        33421: (_SHORT, [2, 2]),  # CFARepeatPatternDim
        33422: (_BYTE, [0, 1, 1, 2]),  # CFAPattern: red, green, green, blue
        50706: (_BYTE, [1, 4, 0, 0]),  # DNGVersion
        50708: (_TEXT, "Test Pattern"),  # UniqueCameraModel
        50717: (_LONG, [WHITE]),
        50721: (_SIGNED_RATIO, [0.67, -0.06, -0.1, -0.43, 1.2, 0.25, -0.09, 0.2, 0.57]),  # ColorMatrix1
        50728: (_RATIO, [0.6, 1, 0.7]),  # AsShotNeutral
        50778: (_SHORT, [21]),  # CalibrationIlluminant1: D65
    }
    directory_at = _HEADER_SIZE + len(pixels)
    values_at = directory_at + 2 + _ENTRY_SIZE * len(tags) + 4
    directory, values = struct.pack("<H", len(tags)), b""
    for tag, (kind, items) in tags.items():
        data = _packed(kind, items)
        directory += struct.pack("<HHI", tag, kind, len(data if kind == _TEXT else items))
        if len(data) <= 4:
            directory += data.ljust(4, b"\0")
        else:
            directory += struct.pack("<I", values_at + len(values))
            values += data + bytes(len(data) % 2)
    path.write_bytes(b"II*\0" + struct.pack("<I", directory_at) + pixels + directory + bytes(4) + values)


def _mosaic() -> bytes:
    """Waves in red, a chessboard in green and a ramp in blue, with a sensor's noise."""
    y, x = np.indices((HEIGHT, WIDTH))
    red = 0.5 + 0.45 * np.sin(x / 23) * np.cos(y / 31)
    green = 0.1 + 0.8 * ((x // 32 + y // 32) % 2)
    blue = 0.02 + x / WIDTH * y / HEIGHT
    light = 0.6 * WHITE * np.choose(x % 2 + y % 2, [red, green, blue])
    noisy = light + np.random.default_rng(0).normal(0, 20, light.shape)
    return bytes(noisy.clip(0, WHITE).astype("<u2").tobytes())


def _packed(kind: int, items: list[float] | str) -> bytes:
    if isinstance(items, str):
        return items.encode() + b"\0"
    if kind in (_RATIO, _SIGNED_RATIO):
        return b"".join(struct.pack("<ii", round(each * 10000), 10000) for each in items)
    return np.array(items, {_BYTE: "u1", _SHORT: "<u2", _LONG: "<u4"}[kind]).tobytes()
