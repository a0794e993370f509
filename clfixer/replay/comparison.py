"""Compares the buffers that two devices left: integers exactly, and floats within a tolerance."""

import numpy as np
from numpy.typing import NDArray

from clfixer.replay.launch import whole_words
from clfixer.replay.signature import Content, Parameter

TOLERANCE = 2.0**-16
"""OpenCL bounds single operations, at up to 16 ulp. This is 128 ulp: room for a chain of them."""
APPROXIMATE_TOLERANCE = 2.0**-10
"""The 8192 ulp that OpenCL allows `half_` functions and relaxed mathematics."""

Words = NDArray[np.uint32]


def difference(
    parameter: Parameter, before: bytes, expected: bytes, actual: bytes, *, is_approximate: bool
) -> str | None:
    """How the buffer differs, as the rest of a sentence that starts with its name."""
    if expected == actual:
        return None
    old, wanted, found = (_words(data, parameter.padding) for data in (before, expected, actual))
    differs = wanted != found
    if parameter.content is not Content.INTEGERS:
        close = _within_tolerance(old, wanted, found, APPROXIMATE_TOLERANCE if is_approximate else TOLERANCE)
        if parameter.content is Content.MIXED:
            close &= _looks_like_a_float(wanted) & _looks_like_a_float(found)
        differs &= ~close
    if not differs.any():
        return None
    first = int(differs.argmax())
    right, wrong = (_show(words[first], parameter.content) for words in (wanted, found))
    share = f"{differs.sum()} of {differs.size} words"
    return f"differs in {share}; at byte {first * 4} it holds {wrong}, not {right}"


def same_in_another_order(expected: bytes, actual: bytes) -> bool:
    wanted, found = (np.sort(_words(data, range(0))) for data in (expected, actual))
    return bool((wanted == found).all())


def _words(data: bytes, padding: range) -> Words:
    values = np.frombuffer(data.ljust(whole_words(len(data)), b"\0"), np.uint8).copy()
    for byte in padding:
        values[byte :: padding.stop] = 0
    return values.view(np.uint32)


def _within_tolerance(old: Words, wanted: Words, found: Words, tolerance: float) -> NDArray[np.bool_]:
    with np.errstate(invalid="ignore"):
        left, right = (words.view(np.float32).astype(np.float64) for words in (wanted, found))
        # A sum that cancels keeps the error of its terms. The median stands for those, and ignores outliers.
        written = np.abs(left[(wanted != old) & np.isfinite(left) & (left != 0)])
        typical = np.median(written) if written.size else 0
        margin = tolerance * typical + np.finfo(np.float32).tiny
        return np.isclose(right, left, tolerance, margin, equal_nan=True)


def _looks_like_a_float(words: Words) -> NDArray[np.bool_]:
    """Subnormals and most NaNs do not count: they are how small integers of either sign read as floats."""
    exponent = words >> 23 & 255
    magnitude = words & 0x7FFFFFFF
    return np.isin(magnitude, (0, 0x7FC00000)) | (exponent > 0) & (exponent < 255)


def _show(word: np.uint32, content: Content) -> str:
    bits, as_float = f"{word:#010x}", str(word.view(np.float32))
    return {Content.FLOATS: as_float, Content.MIXED: f"{bits} ({as_float})"}.get(content, bits)
