"""Compares the buffers and images that two devices left: integers exactly, and floats within a tolerance."""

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
    text: str
    """The rest of a sentence that starts with the argument's name."""
    places: int
    """How many values differ."""
    largest: float
    is_off_by_one: bool
    """Whether they are integers, each of them is one off, and they are few among those that were written."""
    is_in_unwritten: bool
    """Whether the expected values at all those places are the ones from before the launch."""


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
    lane = "u1" if parameter.content is Content.MIXED else f"u{parameter.sizes[0]}"
    is_float = parameter.content is Content.FLOATS
    is_off_by_one = not is_float and _is_off_by_one(*(each.view(lane) for each in (old, wanted, found)))

    shown = np.dtype(f"f{parameter.sizes[0]}" if is_float else "u4")
    old, wanted, found = (each.view(shown) for each in (old, wanted, found))
    differs = differs.reshape(-1, shown.itemsize).any(axis=1)
    first, largest = int(differs.argmax()), _largest(wanted[differs], found[differs])
    right, wrong = (_show(values[first], parameter.content) for values in (wanted, found))
    share = f"{differs.sum()} of {-(-len(expected) // shown.itemsize)}"
    share += f" values, by up to {largest:.3g}" if is_float else " words"
    text = f"differs in {share}; at byte {first * shown.itemsize} it holds {wrong}, not {right}"
    return Difference(text, int(differs.sum()), largest, is_off_by_one, _are_same(old, wanted, differs))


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
    else:
        differs = wanted != found
    if not differs.any():
        return None
    pixels, largest = differs.any(axis=1), _largest(wanted[differs], found[differs])
    first = int(pixels.argmax())
    place = np.unravel_index(first, layout.region[: layout.dimensions], order="F")
    where, right, wrong = (f"({', '.join(map(str, each))})" for each in (place, wanted[first], found[first]))
    share = f"{pixels.sum()} of {pixels.size} pixels, by up to {largest:.3g}"
    return Difference(
        f"differs in {share}; at {where} it holds {wrong}, not {right}",
        int(differs.sum()),
        largest,
        not is_float and _is_off_by_one(old, wanted, found),
        _are_same(old, wanted, differs),
    )


def same_in_another_order(expected: bytes, actual: bytes) -> bool:
    wanted, found = (np.sort(_without_padding(data, b"\xff").view(np.uint32)) for data in (expected, actual))
    return bool((wanted == found).all())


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
        # A sum that cancels keeps the error of its terms. The median stands for those, and ignores outliers.
        written = np.abs(wanted[(wanted != old) & np.isfinite(wanted) & (wanted != 0)].astype(np.float64))
        margin = relative * (np.median(written) if written.size else 0) + step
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


def _is_off_by_one(old: Values, wanted: Values, found: Values) -> bool:
    differs = wanted != found
    left, right = wanted[differs], found[differs]
    is_few = left.size <= 1 + np.count_nonzero(wanted != old) // 16
    return bool(is_few and ((left - right == 1) | (right - left == 1)).all())


def _largest(wanted: Values, found: Values) -> float:
    with np.errstate(invalid="ignore", over="ignore"):
        distances = np.abs(wanted.astype(np.float64) - found)
    return float(np.where(np.isnan(distances), np.inf, distances).max())


def _are_same(left: Values, right: Values, where: Flags) -> bool:
    return left[where].tobytes() == right[where].tobytes()


def _show(value: Any, content: Content) -> str:
    if content is Content.FLOATS:
        return str(value)
    return f"{value:#010x} ({value.view(np.float32)!s})" if content is Content.MIXED else f"{value:#010x}"
