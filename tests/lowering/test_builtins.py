"""A sample of `benchmarks/integer_builtins.py`, with each fault that it has found."""

from itertools import product

import builtin_snippets as snippets
import numpy as np
import pytest
from builtin_models import FAMILIES, integer
from builtin_sweep import faults
from lowered import ITEMS, assert_same, lowered, words

import clfixer
from clfixer import replay
from clfixer.lowering.ir.nodes import Unsupported


@pytest.mark.parametrize(
    ("target", "name", "lanes", "family"),
    [
        ("clvk-v3d", "int", "", "functions"),
        ("clvk-v3d", "int", "3", "functions"),
        ("clvk-v3d", "short", "8", "operators"),
        ("clvk-v3d", "long", "", "conversions"),
        ("clvk-v3d", "char", "2", "since_version_2"),
        ("clvk-v3d", "uchar", "", "with_constants"),
        ("clvk-v3d-pi5", "char", "4", "conversions"),
        ("clvk", "long", "2", "functions"),
    ],
)
def test_edge_values_give_exact_results(target, name, lanes, family):
    assert faults(name, lanes, FAMILIES[family](integer(name), lanes), target) == []


def test_the_sweep_reports_a_wrong_lane():
    wrong = FAMILIES["functions"](integer("int"), "")[0]._replace(model=lambda a, b, c, f: a)
    [fault] = faults("int", "", [wrong], "clvk-v3d")
    assert fault.startswith("abs(a) of [-1, ")


@pytest.mark.parametrize(
    ("target", "family", "step"),
    [
        ("clvk-v3d", "idioms", 1),
        ("clvk-v3d-pi5", "idioms", 1),
        ("clvk-v3d", "shuffles:float", 5),
        ("clvk-v3d", "shuffles:long", 5),
        ("clvk-v3d-pi5", "shuffles:char", 5),
        ("clvk-v3d", "lanes_and_bits:int", 1),
        ("clvk-v3d", "lanes_and_bits:ulong", 1),
        ("clvk-v3d-pi5", "single_lanes:uint", 2),
        ("clvk", "single_lanes:ulong", 2),
        ("clvk-v3d", "halves", 5),
        ("clvk-v3d", "long_longs", 1),
    ],
)
def test_snippets_give_what_pocl_gives(target, family, step):
    assert snippets.differences(snippets.families()[family][::step], target) == []


@pytest.mark.parametrize(
    "snippet",
    [
        "(x & 255) << 8 | x >> 8 & 255",
        "(x > y) - (x < y)",
        "((int)(x << 24) < 5 << 24) + x",
        "uint2 a[2] = {(uint2)(x), (uint2)(y)}; a[z & 1].x % 2 * 14",
    ],
)
def test_clspv_needs_the_guards_even_without_its_optimiser(snippet):
    source, arguments = snippets.kernel([snippet]), [words(4096), np.zeros(4096, np.uint32)]
    assert not replay.compare(source, lowered(source), "k", arguments, ITEMS, options="-O0").matches
    assert_same(source, arguments, options="-O0", opaque_idioms=True)


def test_a_lane_store_evaluates_each_part_once():
    source = """kernel void k(global const int *in, global int8 *out) {
        int i = get_global_id(0), at = in[i] & 3, row = 0;
        int8 v[2] = {(int8)(i), (int8)(1)};
        int old = v[row++][at++]++;
        v[row][at] = old + at;
        out[i] = v[0] + 7 * v[1];
        out[i][at + 2] -= row;
    }"""
    assert_same(source, [words(ITEMS), np.zeros(8 * ITEMS, np.int32)], options="-O0")


def test_long_long_in_tables_structs_and_arguments():
    source = """typedef struct { int tag; long long total; } Sum;
        constant long long table[3] = {-1LL, 0xffffffffffffffffULL, 7};
        kernel void k(global Sum *sums, long long step) {
            size_t i = get_global_id(0);
            for (long long n = 0; n < 3; n++) sums[i].total = (sums[i].total >> 9) + table[n] * i + step;
        }"""
    assert_same(source, [words(ITEMS * 8), (-5).to_bytes(16, "little", signed=True)], options="-O0")


def test_a_constant_of_over_64_bits_is_refused_rather_than_cut():
    with pytest.raises(Unsupported, match="1ULL << 70"):
        lowered(
            "constant unsigned long long big = 1ULL << 70; kernel void k(global int *p) { *p = big >> *p; }"
        )


@pytest.mark.parametrize(
    ("code", "severities"),
    [
        ("p[0] = mad_sat(p[1], p[2], p[3]);", ["error"]),
        ("p[0] = mad_sat((uint)p[1], 2u, 3u);", []),
        ("p[0] = shuffle(v.lo, (uint2)(1, 4)).y;", ["error"]),
        ("p[0] = shuffle2(v.lo, v.hi, (uint2)(1, 7)).y;", []),
        ("uint2 mask = (uint2)(9); p[0] = shuffle(v, mask).y;", ["error"]),
        ("uint2 mask = (uint2)(9); mask -= p[1]; p[0] = shuffle(v, mask).y;", []),
        ("v[p[1]] = 2; p[0] = v.s3;", ["warning"]),
        ("v[1] = v[p[1]]; p[0] = v.s1;", []),
        ("int4 w = v.lo; w[p[1]] = 2; p[0] = w.s3;", []),
    ],
)
def test_files_draw_a_finding_that_lowering_cures(code, severities):
    source = f"kernel void k(global int *p) {{ int8 v = vload8(1, p); {code} }}"
    found = clfixer.check(source, target="clvk-v3d").findings
    assert [each.severity for each in found if each.rule == "faulty-builtin"] == severities
    fixed = clfixer.fix(source, target="clvk-v3d")
    assert not fixed.findings
    assert replay.compare(source, fixed.source, "k", [words(16) % 4], 1).matches


def test_a_mask_that_is_its_own_initialiser():
    source = "kernel void k(global uint4 *p) { uint4 mask = mask; p[0] = shuffle(p[1], mask); }"
    assert not clfixer.check(source, target="clvk-v3d", select=["faulty-builtin"]).findings


def test_a_store_of_three_halves_needs_16_bits():
    source = "kernel void k(global const float3 *v, global half *p) { vstorea_half3(v[0], 1, p); }"
    assert [each.rule for each in clfixer.check(source, target="clvk-v3d").findings] == [
        "small-integer-buffer"
    ]


def test_a_long_vector_argument_is_read_from_its_own_place():
    source = "kernel void k(global int *p, int8 v) { p[get_global_id(0)] = v.s5 + get_global_size(0); }"
    arguments = [words(1), np.arange(8, dtype=np.int32).tobytes()]
    assert not replay.compare(source, source, "k", arguments, 1).matches
    fixed = clfixer.fix(source, target="clvk-v3d")
    assert [each.rule for each in fixed.fixed] == ["faulty-builtin"]
    assert replay.compare(source, fixed.source, "k", arguments, 1).matches


def test_dot_products_of_small_integers():
    """PoCL has none, so its side spells them out."""
    calls, models = [], []
    for suffix, vector in [
        *product(("", "_acc", "_acc_sat"), ("char4", "uchar4")),
        *product(("_acc",), ("short2", "ushort2")),
    ]:
        type = "uint" if vector[0] == "u" else "int"
        a, b, c = f"as_{vector}(a)", f"as_{vector}(b)", [f"as_{type}(c)"] * bool(suffix)
        terms = [f"(long){a}.s{lane} * {b}.s{lane}" for lane in range(int(vector[-1]))]
        calls.append(f"arm_dot{suffix}({', '.join([a, b, *c])})")
        models.append(f"convert_{type}{suffix.removeprefix('_acc')}({' + '.join(terms + c)})")

    def kernel(values):
        stores = "".join(f"out[{number * ITEMS} + i] = {value};" for number, value in enumerate(values))
        head = "uint i = get_global_id(0), a = in[3 * i], b = in[3 * i + 1], c = in[3 * i + 2];"
        return f"kernel void k(global const uint *in, global uint *out) {{ {head} {stores} }}"

    fixed = lowered(kernel(calls), "-O0", opaque_idioms=True)
    arguments = [words(3 * ITEMS), np.zeros(len(calls) * ITEMS, np.uint32)]
    assert replay.compare(kernel(models), fixed, "k", arguments, ITEMS, options="-O0").matches


@pytest.mark.parametrize(
    "value",
    ["(int)(x << 24) > 0", "(x > y) - (x < y)", "(0xff00 & x) >> 8 | (0xff & x) * 256"],
)
def test_a_printed_copy_has_the_guards_without_a_compile_test(value):
    source = f"""kernel void k(global const ulong *in, global uint *out) {{
        uint i = get_global_id(0), x = in[i], y = in[i] >> 32;
        out[i] = {value};
    }}"""
    fixed = clfixer.fix(source, target="clvk-v3d").source
    assert replay.compare(source, fixed, "k", [words(2 * ITEMS), words(ITEMS)], ITEMS).matches


@pytest.mark.parametrize(
    ("value", "is_wrong"),
    [
        ("(uchar)(v.y >> 16)", True),
        ("convert_char((v.z & 0xff0000) >> 16)", True),
        ("as_uchar4(v.x).z", True),
        ("as_uchar16(v).s6", True),
        ("(uchar)(v.y >> 8) + (ushort)(v.z >> 16) + (v.w >> 16 & 255) + as_ushort8(v).s2", False),
    ],
)
def test_a_byte_from_inside_a_lane_is_reported_and_cured(value, is_wrong):
    source = f"""kernel void k(global const uint4 *in, global uint *out) {{
        uint4 v = in[get_global_id(0)] + 1;
        out[get_global_id(0)] = {value} + v.x * v.y;
    }}"""
    arguments, target = [words(4 * ITEMS), words(ITEMS)], "clvk-v3d-pi5"
    fixed = clfixer.fix(source, target=target)
    assert [each.rule for each in fixed.fixed] == ["faulty-builtin"] * is_wrong
    assert replay.compare(source, source, "k", arguments, ITEMS, target=target).matches != is_wrong
    assert replay.compare(source, fixed.source, "k", arguments, ITEMS, target=target).matches
