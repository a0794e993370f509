"""Unrolled and rotated loops compute what the originals do."""

import re

import numpy as np
import pytest
from lowered import ITEMS, assert_same, lowered, words

HELPERS = """
void bump(int *i) { ++*i; }
int first_above(uint x, int n) { U for (int i = 0; i < 4; i++) if ((x >> i & 3) > n) return i; return 9; }
void set(uint *to, uint value) { *to = value; }
uint horner(uint x, int n) { uint s = 1; for (int i = 0; i < n; i++) s = s * 3 + (x >> i); return s; }
constant int THREE = 3;
"""
UNROLLED = [
    "U for (int i = 0; i < 5; i++) { uint t = x >> i; s = s * 3 + t; }",
    "U for (int i = 9; i >= 0; i -= THREE) s = s * 3 + i;",
    "int i; U for (i = 1; i != 32; i <<= 1, x++) s += x ^ i; s += i;",
    "int i = 7; U for (i = 3; i < 3; i++) s = 0; s += i;",
    "U for (int i = 0, j = 9; i < j; ++i, --j) s = s * 5 + i * j;",
    "int n = 3; U for (size_t i = 0; i < n; i = i + 1) s = s * 3 + i;",
    "U for (int i = -2; i < 2; i++) s = s * 3 + i / 2;",
    "uint a[2]; U for (int i = 0; i < 2; i++) U for (int j = 0; j < 3; j++) a[i] = s += x; s = a[x % 2];",
    "U for (int i = 0; i < 2; i++) { int i = 5; s = s * 3 + i; }",
    "U for (int i = 0; i < 3; i++) { shared[l] = s + x; FENCE; s += shared[l ^ 1 << i]; FENCE; }",
    "U for (uchar i = 250; i != 2; i += 2) s = s * 3 + i;",
    "U for (int i = 0; i < 3; i++) { if (x & 1) goto next; s *= 3; next: s += i; }",
    "uint a[4]; for (int i = 0; i < 4; i++) a[i] = x >> i; s = a[x % 4];",
]
KEPT = [
    "uint a[9]; for (int i = 0; i < 9; i++) a[i] = x >> i; s = a[x % 9];",
    "for (int i = 0; i < 4; i++) s = s * 3 + i;",
    '_Pragma("unroll 2") for (int i = 0; i < 4; i++) s = s * 3 + i;',
    '_Pragma("nounroll") for (int i = 0; i < 4; i++) s = s * 3 + i;',
    "U for (int i = 0; i < 65; i++) s = s * 3 + i;",
    "U for (int i = 0; i < (x & 3); i++) s = s * 3 + i;",
    "U for (int i = 0; i < 6; i++) { if (x >> i & 1) break; s = s * 3 + i; }",
    "U for (int i = 0; i < 6; i++) { if (x >> i & 1) continue; s = s * 3 + i; }",
    "U for (int i = 0; i < 6; i++) { i += x >> i & 1; s = s * 3 + i; }",
    "U for (int i = 0; i < 6; i++) { bump(&i); s = s * 3 + i; }",
    "int i, *p = &i; U for (i = 0; i < 6; i++) { *p += 1; s = s * 3 + i; }",
    "int n = 6; U for (int i = 0; i < n; i++) { n -= x & 1; s = s * 3 + i; }",
    "int n = 2; n += x & 1; U for (int i = 0; i < n; i++) s = s * 3 + i;",
    "int j = 0; U for (int i = 0; i < 6; i++, j = i++) s = s * 3 + j;",
    "U for (int i = 0; i++ < 3;) s = s * 3 + i;",
    "U for (uint i = 2; i < 5; i--) s = s * 3 + i;",
    "U for (int i = -2; i < 2u; i++) s = 0;",
    "U for (volatile int i = 0; i < 2; i++) s = s * 3 + i;",
    "s = first_above(x, 1);",
    "U for (int i = 0; i < 3; i++) switch (x + i & 3) { case 0: continue; case 1: break; default: s *= 3; }",
    "int n = x & 3; while (s++, n--) { if (n == 1) continue; s *= 3; } s += n;",
    "for (int i = 0; i < 4 && x >> i & 1; i++) for (int j = i; j < 3 || s % 4; j++) s += j % 2 + 2 * i;",
    "for (int i = 0; ({ s++; i < 3; }); i++) s *= 3;",
    "for (int i = 0; i < limit; i++) { shared[l] = s + x; FENCE; s += shared[l ^ 1 << i]; FENCE; }",
]
ROTATED = [
    "int n = limit * 2; for (int i = get_group_id(0); i < n; i += 2) s = s * 3 + x;",
    "s = horner(x, limit);",
    "int i = 0; for (; i < limit; i += 2) s = s * 3 + i; s += i;",
    "int i = l; while (i < 40) { s += in[i]; i += 16; }",
    "for (int i = l; i < 40; i += 16) s += in[i];",
    "for (int i = l; i < 40; i += 16) { if (in[i] & 1) continue; s = max(s, in[i]); }",
    "for (int i = l; i < 40; i += 16) { if (in[i] % 4 == 0) break; s ^= in[i]; }",
    "for (int i = l; i < 40; i += 16) { uint a[2] = {x, i}; a[i & 1]++; s += a[x & 1]; }",
]
TESTED_AT_THE_TOP = [
    "for (int i = l; i < 40; i += 16) s = in[i];",
    "for (int i = l; i < 40; i += 16) s = s * 3 + in[i];",
    "for (int i = l; i < 40; i += 16) { uint old = s; s += in[i]; shared[l] = old; }",
    "for (int i = l; i < 40; i += 16) set(&s, in[i]);",
    "uint2 v = 0; for (int i = l; i < 40; i += 16) v.y = in[i]; s = v.y;",
    "uint a[1]; for (int i = l; i < 40; i += 16) a[0] = in[i]; s = a[0];",
    "int i; for (i = l; i < 40; i += in[i] % 9 + 1) shared[l] = i; s = i;",
    "for (int i = 0, j = l; i < 40; i += j + 1) s = in[i];",
    "s = horner(x, limit) + horner(x, l % 4);",
]
"""Work-items leave these at different trips, with a value that lavapipe 22 would spoil."""
ALL = UNROLLED + KEPT + ROTATED + TESTED_AT_THE_TOP


def program(cases):
    blocks = (
        f"{{ uint x = in[g], s = 1; {each} out[{at * ITEMS} + g] = s; }}" for at, each in enumerate(cases)
    )
    body = "\n".join(blocks)
    return f"""#define U _Pragma("unroll")
#define FENCE barrier(CLK_LOCAL_MEM_FENCE)
{HELPERS}
kernel void k(global const uint *in, global uint *out, int limit) {{
    local uint shared[16];
    uint g = get_global_id(0), l = get_local_id(0);
    {body}
}}"""


def loop_count(source):
    return len(re.findall(r"\b(?:for|while) \(", source))


def test_results_stay_the_same():
    arguments = [words(ITEMS), np.zeros(ITEMS * len(ALL), np.uint32), np.int32(3)]
    assert_same(program(ALL), arguments, group=16, options="-O0", loop_shapes=True)


@pytest.mark.parametrize("case", UNROLLED + KEPT)
def test_only_loops_with_a_known_course_are_unrolled(case):
    assert (loop_count(lowered(program([case]), loop_shapes=True)) == 0) == (case in UNROLLED)


@pytest.mark.parametrize("case", ROTATED + TESTED_AT_THE_TOP)
def test_which_loops_are_rotated(case):
    assert ("for (" not in lowered(program([case]), loop_shapes=True)) == (case in ROTATED)


def test_growth_is_bounded():
    nest = "U for (int i = 0; i < 64; i++) " * 3 + "s = s * 3 + x;"
    assert loop_count(lowered(program([nest]), loop_shapes=True)) == 2
    long = "U for (int i = 0; i < 64; i++) {" + "s = s * 3 + x;" * 10 + "}"
    assert 0 < loop_count(lowered(program([long] * 10), loop_shapes=True)) < 10


def test_growth_counts_each_call_of_a_function():
    helper = 'void f(uint *s) { _Pragma("unroll") for (int i = 0; i < 64; i++) *s = *s * 3 + i; }\n'
    for calls, loops in (2, 0), (100, 1):
        assert loop_count(lowered(helper + program(["f(&s);" * calls]), loop_shapes=True)) == loops


def test_a_static_variable_is_not_copied():
    source = program(["U for (int i = 0; i < 2; i++) { static global uint n = 5; s += n++; }"])
    assert lowered(source, "-cl-std=CL2.0", "clvk", loop_shapes=True).count("static __global") == 1
