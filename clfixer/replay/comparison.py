"""Compares the buffers and images that two devices left: integers exactly, and floats within a tolerance."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clfixer.replay.images import ImageLayout
from clfixer.replay.pixels import unpack
from clfixer.replay.signature import TOLERANCES, Content, Parameter

FILTER_TOLERANCE = 2.0**-6
"""OpenCL sets no bound for linear filtering. GPUs weigh texels in steps of 2^-8, on each of three axes."""

_STORAGE_TOLERANCES = {2: 2.0**-9, 4: TOLERANCES[32], 8: TOLERANCES[64]}
"""The least for a float of so many bytes. A `half` that was computed as `float` may be rounded either way."""

Values = NDArray[Any]
Flags = NDArray[np.bool_]


class Tolerance(NamedTuple):
    relative: float = 0
    is_finite: bool = False
    """Whether a result that should be infinite or NaN is undefined."""


_TIGHTEST = Tolerance()


class Difference(NamedTuple):
    describe: Callable[[Flags], str]
    """Says of some of the values how they differ, as the rest of a sentence about the argument."""
    distances: Values
    """For each value, 0 if it matches. Else how far off it is: a float as a share of its size."""
    may_be_rounded: Flags
    """Those that are integers and one off, if they are few among those that were written."""

    @property
    def text(self) -> str:
        return self.describe(self.distances > 0)


def difference(
    parameter: Parameter, before: bytes, expected: bytes, actual: bytes, tolerance: Tolerance = _TIGHTEST
) -> Difference | None:
    if expected == actual:
        return None
    old, wanted, found = (_without_padding(data, parameter.mask) for data in (before, expected, actual))
    differs = wanted != found
    for size in () if parameter.content is Content.INTEGERS else parameter.sizes:
        floats = [each.view(f"f{size}") for each in (old, wanted, found)]
        close = _within_tolerance(*floats, tolerance=tolerance)
        if parameter.content is Content.MIXED:
            close &= _looks_like_a_float(floats[1]) & _looks_like_a_float(floats[2])
        differs &= ~close.repeat(size)
    if not differs.any():
        return None
    is_float = parameter.content is Content.FLOATS
    shown = np.dtype(f"f{parameter.sizes[0]}" if is_float else "u4")
    steps = None if is_float else _steps(parameter, wanted, found)
    old, wanted, found = (each.view(shown) for each in (old, wanted, found))
    differs = differs.reshape(-1, shown.itemsize).any(axis=1)
    distances = _shares(old, wanted, found) if steps is None else steps
    if parameter.content is Content.MIXED:
        floats = [each.view("f4") for each in (old, wanted, found)]
        are_floats = _looks_like_a_float(floats[1]) & _looks_like_a_float(floats[2])
        distances = np.where(are_floats, _shares(*floats), distances)

    def describe(where: Flags) -> str:
        first, largest = int(where.argmax()), _largest(wanted[where], found[where])
        right, wrong = (_show(values[first], parameter.content) for values in (wanted, found))
        share = f"{where.sum()} of {-(-len(expected) // shown.itemsize)}"
        share += f" values, by up to {largest:.3g}" if is_float else " words"
        return f"differs in {share}; at byte {first * shown.itemsize} it holds {wrong}, not {right}"

    lanes = 4 if parameter.content is Content.MIXED else max(1, 4 // parameter.sizes[0])
    return _measured(describe, differs, distances, steps, lanes * int(np.count_nonzero(wanted != old)))


def image_difference(
    layout: ImageLayout, before: bytes, expected: bytes, actual: bytes, tolerance: Tolerance = _TIGHTEST
) -> Difference | None:
    if expected == actual:
        return None
    meaningful = [number for number, channel in enumerate(layout.channels) if channel != "x"]
    old, wanted, found = (unpack(layout, data)[:, meaningful] for data in (before, expected, actual))
    is_float = wanted.dtype.kind == "f"
    if is_float or layout.is_normalised:
        differs = ~_within_tolerance(old, wanted, found, tolerance=tolerance)
        if wanted.itemsize == 1 and tolerance.relative < FILTER_TOLERANCE:
            differs |= _is_shifted(old, wanted, found)
    else:
        differs = wanted != found
    if not differs.any():
        return None

    def describe(where: Flags) -> str:
        pixels, largest = where.any(axis=1), _largest(wanted[where], found[where])
        first = int(pixels.argmax())
        place = np.unravel_index(first, layout.region[: layout.dimensions], order="F")
        at, right, wrong = (f"({', '.join(map(str, each))})" for each in (place, wanted[first], found[first]))
        share = f"{pixels.sum()} of {pixels.size} pixels, by up to {largest:.3g}"
        return f"differs in {share}; at {at} it holds {wrong}, not {right}"

    steps = None if is_float else np.abs(wanted.astype(np.result_type(wanted, np.int16)) - found)
    distances = _shares(old, wanted, found) if steps is None else steps
    return _measured(describe, differs, distances, steps, int(np.count_nonzero(wanted != old)))


def in_order(parameter: Parameter, data: bytes) -> bytes:
    """Its numbers, sorted."""
    kind = "f" if parameter.content is Content.FLOATS else "u"
    return np.sort(_without_padding(data, parameter.mask).view(f"{kind}{parameter.sizes[0]}")).tobytes()


def same_in_another_order(expected: bytes, actual: bytes) -> bool:
    words = Parameter("")
    return in_order(words, expected) == in_order(words, actual)


def _measured(
    describe: Callable[[Flags], str], differs: Flags, distances: Values, steps: Values | None, written: int
) -> Difference:
    limits, kept = np.finfo(np.float32), np.zeros(differs.shape, np.float32)
    kept[differs] = distances[differs].astype(np.float64).clip(limits.tiny, limits.max)
    by_one = np.zeros_like(differs) if steps is None else differs & (steps == 1)
    return Difference(describe, kept, by_one & (np.count_nonzero(by_one) <= 1 + written // 16))


def _without_padding(data: bytes, mask: bytes) -> Values:
    """As bytes, filled up so that they can be viewed as any type."""
    values = np.frombuffer(data + bytes(-len(data) % 8), np.uint8)
    return values if all(mask) else values & np.resize(np.frombuffer(mask, np.uint8), values.size)


def _within_tolerance(old: Values, wanted: Values, found: Values, *, tolerance: Tolerance) -> Flags:
    relative = tolerance.relative
    step = 1.0  # A conversion to a normalised channel may be 0.6 off, so two devices may be a step apart.
    if wanted.dtype.kind == "f":
        relative = max(relative, _STORAGE_TOLERANCES[wanted.itemsize])
        step = float(np.finfo(wanted.dtype).tiny)  # Devices may flush subnormals to zero.
    with np.errstate(invalid="ignore", over="ignore"):
        margin = relative * _typical(old, wanted) + step
        close: Flags = wanted == found
        left, right = (values[~close].astype(np.float64) for values in (wanted, found))
        close[~close] = np.isclose(right, left, relative, margin, equal_nan=True)
    return close | ~np.isfinite(wanted) if tolerance.is_finite else close


def _looks_like_a_float(values: Values) -> Flags:
    """Subnormals and most NaNs do not count: they are how small integers of either sign read as floats."""
    bits = f"u{values.itemsize}"
    with np.errstate(invalid="ignore"):
        magnitude = np.abs(values)
        is_normal: Flags = np.isfinite(values) & (magnitude >= np.finfo(values.dtype).tiny)
    return is_normal | np.isin(magnitude.view(bits), np.array([0, np.nan], values.dtype).view(bits))


def _is_shifted(old: Values, wanted: Values, found: Values) -> Flags:
    """Channels that are off nearly everywhere. Rounding does that only to flat areas, which may be ties."""
    differs: Flags = wanted != found
    for channel, before, right in zip(differs.T, old.T, wanted.T, strict=True):
        is_most = np.count_nonzero(channel) > 0.75 * np.count_nonzero(channel | (right != before))
        channel &= is_most and np.unique(right[channel]).size > 16
    return differs


def _typical(old: Values, wanted: Values) -> float:
    """A sum that cancels keeps the error of its terms. The median stands for those, and ignores outliers."""
    written = np.abs(wanted[(wanted != old) & np.isfinite(wanted) & (wanted != 0)].astype(np.float64))
    return float(np.median(written)) if written.size else 0


def _shares(old: Values, wanted: Values, found: Values) -> Values:
    with np.errstate(all="ignore"):
        left = wanted.astype(np.float64)
        shares = np.abs(left - found) / (np.abs(left) + _typical(old, wanted))
    return np.where(np.isnan(shares), np.inf, shares)


def _steps(parameter: Parameter, wanted: Values, found: Values) -> Values:
    """For each word of two rows of bytes, how far apart its integers are at most."""

    def apart(size: int) -> Values:
        left, right = wanted.view(f"u{size}"), found.view(f"u{size}")
        # Unsigned subtraction wraps, so this holds for either sign. But a `uchar` of 255 is not next to 0.
        distances: Values = np.minimum(left - right, right - left)
        if size == 1 and not parameter.is_signed:
            distances = np.maximum(left, right) - np.minimum(left, right)
        return distances.repeat(2) if size == 8 else np.asarray(distances.reshape(-1, 4 // size).max(axis=1))

    size = 1 if parameter.content is Content.MIXED else parameter.sizes[0]
    # Programs keep wider integers in buffers of bytes.
    return np.asarray(np.minimum.reduce([apart(each) for each in ((1, 2, 4) if size == 1 else (size,))]))


def _largest(wanted: Values, found: Values) -> float:
    with np.errstate(invalid="ignore", over="ignore"):
        distances = np.abs(wanted.astype(np.float64) - found)
    return float(np.where(np.isnan(distances), np.inf, distances).max())


def _show(value: Any, content: Content) -> str:
    if content is Content.FLOATS:
        return str(value)
    return f"{value:#010x} ({value.view(np.float32)!s})" if content is Content.MIXED else f"{value:#010x}"
