"""Printed code computes what the original does with both widths of `size_t`."""

import re
from pathlib import Path

import numpy as np
import pytest
from command import PI, clfixer
from hooked import build, dumped, in_scratch_folder, remarks  # noqa: F401
from hypothesis import given
from hypothesis import strategies as st
from kernels import passes_on_pi
from lowered import lowered, words
from running import run_kernel

import clfixer as api
from clfixer.lowering import NARROW_SIZES

ITEMS = 32
STATEMENTS = [
    "r = g - 3;",
    "r = d;",
    "z = l; r = z >> 20;",
    "long k = (long)s * x; size_t w = k; r = w / 3;",
    "r = g < l;",
    "r = (g + l) / 3 ^ (g + l) >> 5;",
    "r = as_int((float)(z + l));",
    "r = d < x;",
    "r = (d - x) % 7 + l;",
    "r = i & 1 ? d : x;",
    "r = z / (s | 2);",
    "r = (size_t)-1 / 3 + ((size_t)1 << 31) * 4;",
    "r = min(z, (size_t)s) * 5;",
    "x /= z | 1; r = x;",
    "z /= l | 2; r = z;",
    "r = ((global uint *)(b + 64))[i] = z * 3;",
    "r = in[(g - 1) >> 31 >> 1 & 7];",
    "r = convert_long(z) + convert_ulong(d);",
]
WIDTH_IN_THE_TEXT = {
    "sizeof a size": "r = sizeof(g);",
    "sizeof a pointer": "r = sizeof(b);",
    "sizeof a struct": "struct { size_t n; int m; } t; r = sizeof t;",
    "#if": "\n#if __SIZEOF_POINTER__ == 8\n r = 8;\n#else\n r = 4;\n#endif\n",
    "case": "switch (g - 1) { case -1: r = 1; break; default: r = 2; }",
    "as words": "size_t t[2] = {z, g - 3}; r = ((uchar *)t)[x & 7];",
    "union": "union { size_t n; uint m[2]; } t = {z}; r = t.n;",
    "saturation": "r = convert_long_sat(g - 3);",
    "built-in": "r = abs(g + l);",
}


def kernel(statements):
    blocks = "".join(f"{{ {each} out[{at * ITEMS} + i] = r; }}\n" for at, each in enumerate(statements))
    return f"""kernel void k(global ulong *out, global const uint *in, global uint *bytes)
{{
    global uchar *b = (global uchar *)bytes;
    size_t g = get_global_id(0);
    uint i = g, x = in[i];
    int s = (int)in[i + {ITEMS}] >> 17;
    long r, l = i & 1 ? s : (long)x * 77;
    size_t z = i & 2 ? upsample(x, x) : x;
    ptrdiff_t d = i & 4 ? s * 0x100000001L : s;
    {blocks}
}}
"""


def results(source, rows):
    arguments = [np.zeros((rows, ITEMS), np.uint64), words(2 * ITEMS), words(2 * ITEMS, 1)]
    return run_kernel(source, "k", arguments, ITEMS, 1)[0].tolist()


def with_32_bits(source):
    return re.sub(r"\bptrdiff_t\b", "int", re.sub(r"\bsize_t\b", "uint", source))


def assert_same_with_both_widths(original, fixed, rows):
    assert results(fixed, rows) == results(original, rows)
    assert results(with_32_bits(fixed), rows) == results(with_32_bits(original), rows)


def test_a_copy_for_the_pi_computes_the_same_on_both_widths():
    source = kernel(STATEMENTS)
    Path("k.cl").write_text(source)
    assert clfixer("fix", *PI, "--output-dir", "out", "k.cl").returncode == 0
    fixed = Path("out/k.cl").read_text()
    assert "Printed by" in fixed
    assert passes_on_pi(fixed)
    assert_same_with_both_widths(source, fixed, len(STATEMENTS))


_TYPES = st.sampled_from(["size_t", "long", "ulong", "uint", "uchar"])
_EXPRESSIONS = st.recursive(
    st.sampled_from(["z", "d", "(g - 3)", "l", "x", "s", "b[i]", "-1", "3u", "-7L", "((size_t)-1)"]),
    lambda part: (
        st.builds("({} {} {})".format, part, st.sampled_from(["+", "-", "^", "<", ">=", "=="]), part)
        | st.builds("({} {} ({} & ~3 | 2))".format, part, st.sampled_from("/%"), part)
        | st.builds("({} >> (x & 63))".format, part)
        | st.builds("(({}){})".format, _TYPES, part)
        | st.builds("(i & 8 ? {} : {})".format, part, part)
    ),
    max_leaves=6,
)


@given(st.lists(_EXPRESSIONS, min_size=12, max_size=12))
def test_any_mix_of_sizes_and_other_integers(expressions):
    source = kernel(f"r = {each};" for each in expressions)
    assert_same_with_both_widths(source, lowered(source), len(expressions))


@pytest.mark.parametrize("statement", WIDTH_IN_THE_TEXT.values(), ids=WIDTH_IN_THE_TEXT)
def test_what_holds_only_for_32_bits_says_so(statement):
    source = kernel([statement])
    plain = api.fix(source, target="clvk-v3d")
    assert results(plain.source, 1) == results(source, 1)
    assert any(each.fix and each.fix.assumption == NARROW_SIZES for each in plain.findings)
    assert api.fix(source, target="clvk-v3d", unsafe=True).findings == ()


def test_other_uses_of_sizeof_need_no_assumption():
    assert api.fix(kernel(["r = sizeof(float4) * sizeof(*b);"]), target="clvk-v3d").findings == ()


@pytest.mark.parametrize("flags", [[], ["--unsafe"]])
@pytest.mark.parametrize(
    ("value", "is_lowered"), [("(long)(i - i - 1) >> 40 & 1", True), ("sizeof(size_t) / 8", False)]
)
def test_run_on_a_64_bit_device(value, is_lowered, flags):
    Path("k.cl").write_text(f"""kernel void k(const global uint *in, global uint *out) {{
    size_t i = get_global_id(0);
    ulong square = (ulong)in[i] * in[i];
    out[i] = in[i] % 25u / 5u * ({value}) + (square % (in[0] | 0x500000000UL) == 7u << 29);
}}""")
    outcomes, stderr = build("k.cl", options=[*PI, *flags, "--dump", "dump"])
    assert outcomes == ["right"]
    (name,) = dumped()
    # The target's driver gets the lowered form in any case. PoCL gets the original, with a line.
    assert "Printed by" in Path(f"dump/fixed/{name}.cl").read_text()
    assert len(remarks(stderr)) == (not is_lowered)
