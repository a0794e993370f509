"""Jumps of every kind, run on Vulkan against the original."""

import re

import numpy as np
import pytest
import random_control_flow
from lowered import ITEMS, assert_same, lowered, words

from clfixer import replay
from clfixer.lowering.ir.nodes import Unsupported

LEVELS = ["-O0", "-O2"]


def assert_right(source, level, results):
    arguments = [words(ITEMS), np.zeros(ITEMS * results, np.uint32)]
    assert "goto" not in assert_same(source, arguments, options=level)


def kernel(*bodies, head=""):
    """Each body is a function of `x` that leaves its result in `r`."""
    functions = (f"uint f{at}(uint x) {{ uint r = 1; {each} return r; }}\n" for at, each in enumerate(bodies))
    calls = "".join(f"out[g * {len(bodies)} + {at}] = f{at}(in[g] + g);" for at in range(len(bodies)))
    start = "kernel void k(global const uint *in, global uint *out) { uint g = get_global_id(0);"
    return f"{head}\n{''.join(functions)}{start} {calls} }}"


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("has_jumps", [True, False])
def test_random_control_flow(level, has_jumps):
    seeds = range(80, 100)
    assert_right(random_control_flow.program(seeds, 12, has_jumps, has_jumps), level, len(seeds))


SHAPES = [
    # Duff's device.
    "uint m = x % 3 + 1; switch (x % 4) { case 0: do { r += 1; case 3: r *= 3; case 2: r ^= 9;"
    " case 1: r += x; } while (--m); }",
    # Into a nest of loops, and from one arm of an `if` into the other.
    "uint i = 1, j = 2; if (x & 1) goto in; for (i = 0; i < 3; ++i) for (j = 0; j < x % 5; ++j)"
    " { r *= 3; in: r += i + j; }",
    "if (x & 1) { r = 5; one: r *= 7; } else { r = 3; if (x & 2) goto one; r += 9; }",
    # Past declarations of every kind, whose variables are used after another label.
    "if (x & 1) goto end; const int n = 3, m = n + 1; uint a[2][2] = {{x, m}, {3}}; S s = {x, 2};"
    " uint2 v = {x, 4}; uint *p = &a[1][0]; const uint t[] = {7, 8}; uchar big[5] = {1, 2};"
    " if (x & 2) goto use; a[0][0] = s.b = v.y = *p = big[1] = 6;"
    " use: r = a[x >> 2 & 1][0] + s.a + s.b + v.y + *p + t[x >> 3 & 1] + big[x % 3] + m; end: ;",
    # A variable that only a pointer reaches from another block.
    "uint *p = &r; if (x & 1) goto use; uint own = x; p = &own; if (x & 2) goto use; ++r; use: r += *p;",
    # A declaration is initialised each time that it is passed.
    "again: ; uint a[2] = {r}; a[1] += 2; if (x & 4) goto skip; ++r; skip: r += a[0] + a[1];"
    " if (r < 40) goto again;",
    # Labels in, and jumps out of, the values of statements.
    "r = 2 + ({ uint n = x & 7; more: n += 3; if (n < 20) goto more; last: n; });",
    "uint y = ({ if (x & 1) goto out; x; }); r += y; if (({ if (x & 2) goto out; x & 4; })) r += 9; out: ;",
    "while (({ if (r > x % 50) goto out; r < 30; })) { r += 4; if (x & 1) continue; ++r; } r = 0; out: ;",
    "switch (({ if (x & 8) goto out; x & 3; })) { case 1: r = 7; break; case 2: r = 9; } ++r; out: ;",
    "r = ROUND(x & 15) + ROUND(x >> 4 & 15);",
    # Conditions that other passes replace.
    "ulong n = (ulong)(x & 3) << 32; uint *p = x & 4 ? &r : 0; if (x & 8) goto in;"
    " while (n) { n -= 1ul << 32; if (p) { in: r *= 3; } }",
    "switch ((ulong)x << 32 & 3ul << 32) { case 0: if (x & 4) { case 1ul << 32: r = 5; } default: ++r; }",
]
HEAD = """typedef struct { uint a; uchar b; } S;
#define ROUND(x) ({ __label__ more; uint n = x; more: if (++n % 5) goto more; n; })"""


@pytest.mark.parametrize("level", LEVELS)
def test_shapes_that_the_generator_lacks(level):
    assert_right(kernel(*SHAPES, head=HEAD), level, len(SHAPES))


STEP = "tile[l] = r; barrier(CLK_LOCAL_MEM_FENCE); r += tile[63 - l]; barrier(CLK_LOCAL_MEM_FENCE);"
MEETINGS = {
    "if (l & 1) goto slow; back: STEP goto end; slow: r *= 5; goto back; end: ;": "if (l & 1) r *= 5; STEP",
    "top: if (++r % 5) goto top; STEP if (--n) goto top;": "do { while (++r % 5); STEP } while (--n);",
    "first: r += 2; second: if (++r % 4 == 1) goto first; STEP if (--n) goto second;": (
        "r += 2; do { while (++r % 4 == 1) r += 2; STEP } while (--n);"
    ),
    "if (l & 1) goto late; meet: STEP if (!--n) goto end; late: r ^= 9; goto meet; end: ;": (
        "if (l & 1) r ^= 9; while (1) { STEP if (!--n) break; r ^= 9; }"
    ),
    "switch (l & 1) { case 0: meet: STEP break; case 1: r += 3; goto meet; }": "if (l & 1) r += 3; STEP",
}
"""Each with a structured equivalent, since PoCL crashes on some of them and gets others wrong."""


@pytest.mark.parametrize("level", LEVELS)
def test_work_items_that_take_different_ways_meet_at_a_barrier(level):
    def source(bodies):
        parts = (
            re.sub(r"(?<=goto )\w+|\w+(?=:)(?<!\d)", rf"\g<0>_{at}", each) for at, each in enumerate(bodies)
        )
        return f"""kernel void k(global uint *p) {{ local uint tile[64];
            uint l = get_local_id(0), r = p[l] + l, n;
            {"".join(f"n = 3; {each}" for each in parts).replace("STEP", STEP)} p[l] = r; }}"""

    fixed = lowered(source(MEETINGS))
    assert fixed.count("barrier(") == 2 * len(MEETINGS)
    assert replay.compare(
        source(MEETINGS.values()), fixed, "k", [words(ITEMS)], ITEMS, ITEMS, options=level
    ).matches


def test_the_output_grows_with_the_input():
    def size(count):
        states = (f"s{at}: x = x * 5 + 1; if (x & 64) goto s{at * 5 % count};" for at in range(count))
        return len(re.findall(r"\w+", lowered(kernel("".join(states) + "r = x;"))))

    assert size(48) < 4.4 * size(12)


def test_a_jump_is_not_let_into_the_reach_of_a_pragma():
    with pytest.raises(Unsupported, match="floating-point pragma"):
        lowered(kernel("if (x) goto in; {\n#pragma OPENCL FP_CONTRACT OFF\n r = 2; in: ++r; }"))


EXTENSIONS = [
    "r = (x++ & 3) ?: 7; r += x;",
    "uchar2 c = (uchar2)(x & 1, 3); r = (c.x ?: 2.5f) * 2 + OR(c.x, c.y);",
    "r = (((ulong)(x & 2) << 32 ?: 5) >> 1);",
    "uint y = 9, *p = x & 1 ? &x : 0; r = *(p ?: &y);",
    "switch (x % 16) { case 1 ... 3: r = 5; case 7: ++r; break;"
    " case 9 ... 8: r = 0; case 10 ... 12: r = 8; }",
    "uint2 v = (uint2)(x, 2); r = _Generic(v.x, float: (float)v.y, uint: v.x + 1, default: v.yx);",
    "r = (*&(uint){x} += 2) ^ x; r += ((uint){x} = 5) + ++((uint2){x, r}).y + x;",
    "r = (uint[]){3, x, 5}[x % 3]; r += (uchar[4]){1, x}[x & 3];",
]


def test_extensions_of_c():
    assert_right(kernel(*EXTENSIONS, head="#define OR(a, b) (a ?: b)"), "-O0", len(EXTENSIONS))
