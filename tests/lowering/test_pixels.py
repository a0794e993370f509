"""The conversions of `helpers/images.cl` for every format of OpenCL, against the specification's formulas."""

import numpy as np

from clfixer import replay
from clfixer.core.signatures import ImageShape
from clfixer.lowering.ir.printer.helper_library import helpers_called

PIXELS, ROOM = 32, 128
"""For each format; the room is in words."""
ORDERS = dict(enumerate(["r", "a", "rg", "ra", "rgb", "rgba", "bgra", "argb", "r", "r"], 0x10B0))
ORDERS |= {0x10BD: "r", 0x10C3: "abgr"}
SRGB_ORDERS = {0x10BF: "rgb", 0x10C1: "rgba", 0x10C2: "bgra"}
NORMALISED = {0x10D0: "i1", 0x10D1: "i2", 0x10D2: "u1", 0x10D3: "u2"}
INTEGERS = {0x10D7: "i1", 0x10D8: "i2", 0x10D9: "i4", 0x10DA: "u1", 0x10DB: "u2", 0x10DC: "u4"}
FLOATS = {0x10DD: "f2", 0x10DE: "f4"}
PACKED = {0x10D4: (5, 6, 5), 0x10D5: (5, 5, 5), 0x10D6: (10, 10, 10), 0x10E0: (10, 10, 10, 2)}
KERNEL = f"""
kernel void k(global uint *out, global const uint4 *shapes, global const float4 *reals,
              global const int4 *wholes) {{
    int x = get_global_id(0), which = get_global_id(1);
    uint4 shape = shapes[which], pixel;
    uint type = shape.w & 0xff;
    if (type >= 0xd7 && type <= 0xd9) pixel = clfixer_int_pixel(wholes[x], shape.w);
    else if (type >= 0xda && type <= 0xdc) pixel = clfixer_uint_pixel(as_uint4(wholes[x]), shape.w);
    else pixel = clfixer_float_pixel(reals[x], shape.w);
    if (x % 3 != 2) clfixer_store_pixel(out + which * {ROOM}, shape, (int4)(x, 0, 0, 0), pixel);
}}"""


def colours():
    random = np.random.default_rng(1)
    reals = random.uniform(-1.2, 1.2, (PIXELS, 4)).astype(np.float32)
    # Among them ties, for 255 and for halves, and the ends of each range.
    edges = np.nan, np.inf, -np.inf, -0.0, 0.5, 2.5 / 255, 1 + 2**-11, 1 + 3 * 2**-11, 65520, 2**-25, 0.002
    reals[::3] = np.array(edges, np.float32)[:, None]
    wholes = random.integers(-(2**31), 2**31, (PIXELS, 4)) >> random.integers(0, 32, (PIXELS, 4))
    return reals, wholes.astype(np.int32)


def quantised(values, least, most):
    scaled = np.nan_to_num(values, posinf=2, neginf=-2) * np.float32(most)
    return np.clip(np.rint(scaled), least, most).astype(np.int64)


def expected(reals, wholes):
    """For each order and data type, a row of channels a pixel."""
    by_type = {}
    for type, name in NORMALISED.items():
        by_type[type] = quantised(reals, np.iinfo(name).min, np.iinfo(name).max).astype(name)
    for type, name in INTEGERS.items():
        given = wholes.view(f"{name[0]}4").astype(np.int64)
        by_type[type] = np.clip(given, np.iinfo(name).min, np.iinfo(name).max).astype(name)
    by_type |= {type: reals.astype(name) for type, name in FLOATS.items()}
    for order, names in ORDERS.items():
        for type, values in by_type.items():
            yield order, type, values[:, ["rgba".index(each) for each in names]]
    linear = np.clip(np.nan_to_num(reals), 0, 1)
    encoded = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    encoded[:, 3] = linear[:, 3]
    for order, names in SRGB_ORDERS.items():
        yield (
            order,
            0x10D2,
            quantised(encoded, 0, 255).astype("u1")[:, ["rgba".index(each) for each in names]],
        )
    for type, widths in PACKED.items():
        word = 0
        for lane, bits in enumerate(widths):
            word = word << bits | quantised(reals[:, lane], 0, 2**bits - 1)
        yield 0x10B4 + (len(widths) == 4), type, word.astype("u2" if sum(widths) <= 16 else "u4")[:, None]


def test_every_format_on_pocl_and_on_vulkan():
    reals, wholes = colours()
    with np.errstate(over="ignore"):
        cases = [
            (order, type, np.ascontiguousarray(rows).view("u1"))
            for order, type, rows in expected(reals, wholes)
        ]
    shapes = b"".join(
        ImageShape((PIXELS, 1, 1), order, type, rows.shape[1]).packed() for order, type, rows in cases
    )
    before = np.random.default_rng(2).integers(0, 256, (len(cases), 4 * ROOM), dtype=np.uint8)
    wanted, is_written = before.copy(), np.arange(PIXELS) % 3 != 2
    # The bytes that fill a pixel up to whole words may hold anything.
    counted = np.ones(wanted.shape, bool)
    for memory, counts, (_, _, rows) in zip(wanted, counted, cases, strict=True):
        size = rows.shape[1]
        step = size + -size % 4
        memory[: PIXELS * step].reshape(-1, step)[is_written, :size] = rows[is_written]
        counts[: PIXELS * step].reshape(-1, step)[is_written, size:] = False

    helpers = helpers_called(f"clfixer_{each}_pixel" for each in ("int", "uint", "float", "store"))
    source = "\n".join(
        [*(f"static {each.signature};" for each in helpers), *(each.definition for each in helpers), KERNEL]
    )
    arguments = [before, np.frombuffer(shapes, np.uint32), reals, wholes]
    verdict = replay.compare(source, source, "k", arguments, (PIXELS, len(cases)), options="-O0")
    assert verdict.matches, verdict.reason
    for result in verdict.expected[0], verdict.actual[0]:
        differs = ((np.frombuffer(result, np.uint8).reshape(wanted.shape) != wanted) & counted).any(axis=1)
        assert [(hex(case[0]), hex(case[1])) for case, bad in zip(cases, differs, strict=True) if bad] == []
