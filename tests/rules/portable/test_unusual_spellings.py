"""Faults that a search of the text would miss or invent, and edits that it would get wrong."""

import pytest
from rule_checks import findings, fixed, kernel, withheld

import clfixer
from clfixer.frontend.prefilter import prefilters_off

FP16 = "cl_khr_fp16 : enable"
HALVES = "half4 h = 1; out[i] = convert_float4(h).x;"

FAULTS = [
    ("uninitialized-variable", "", "int t[2]; t[i & 1]  += n; out[i] = t[0];"),
    ("uninitialized-variable", "", "int t[2]; ++(t[i & 1]); out[i] = t[0];"),
    ("uninitialized-variable", "", "struct { int count; } s; s.count++; out[i] = s.count;"),
    ("uninitialized-variable", "", "float4 sum; sum.s0 -= in[i]; out[i] = sum.s0;"),
    ("vector-subscript", "", "float *z = 0; { float4 z = 1; out[i] = z[n & 1]; }"),
    ("vector-subscript", "", "typedef float4 V; V a = 1, z = a; out[i] = z[1];"),
    ("vector-subscript", "struct S { float4 a, z; };", "struct S s = {0}; out[i] = s.z[1];"),
    ("vector-subscript", "", "__auto_type z = vload4(0, in); out[i] = z[1];"),
    ("vector-subscript", "", "out[i] = vload4(0, in).hi[1];"),
    ("flat-initializer", "typedef int2 Steps[];", "Steps t = {1, 0, 0, 1}; out[i] = t[0].x;"),
    ("flat-initializer", "", "int2 t[] __attribute__((aligned(8))) = {1, 0, 0, 1}; out[i] = t[0].x;"),
    ("long-long", "", "long const long wide = n; out[i] = wide;"),
    ("long-long", "#define L long", "L L wide = n; out[i] = wide;"),
    ("long-long", "", "out[i] = sizeof(long /* very */ long);"),
    ("missing-pragma", "#define V half4", "V h = 1; out[i] = convert_float4(h).x;"),
    ("missing-pragma", f'/* _Pragma("OPENCL EXTENSION {FP16}") */', HALVES),
    ("negative-to-unsigned", "", "out[i] = (int unsigned)(in[i] - 2.0f);"),
    ("negative-to-unsigned", "", "out[i] = (uint const)(in[i] - 2.0f);"),
    ("negative-to-unsigned", "", "typedef uint U; out[i] = (U)(in[i] - 2.0f);"),
    ("negative-to-unsigned", "", "out[i] = (__typeof__(n))(in[i] - 2.0f + 5e-1f);"),
    ("double-literal", "#define TURN (2 * M_PI)", "out[i] = TURN * in[i] + TURN;"),
    ("comma-for-vector", "#define W 3\n#define H 4", "int2 size = (W, H); out[i] = size.x;"),
    ("comma-for-vector", "#define PAIR(a, b) (a, b)", "float2 z = PAIR(1.0f, in[i]); out[i] = z.x;"),
    ("constant-in-function", "typedef constant float C;", "C one = 1; out[i] = one;"),
    ("cpp-keyword", "#define SELF this", "uint SELF = n; out[i] = SELF;"),
    (
        "recursion",
        "int a(int n) { int b(int); return b(n); } int b(int n) { return a(n); }",
        "out[i] = a(1);",
    ),
]
SOUND = [
    ("long-long", "#define DROP(x)", "DROP(long long) out[i] = sizeof(long) + sizeof(long2);"),
    ("missing-pragma", "#define DROP(x)", "DROP(half4) out[i] = 1;"),
    ("missing-pragma", f"#pragma OPENCL /* a */ EXTENSION \\\n {FP16}", HALVES),
    ("missing-pragma", f'_Pragma /* a */ (\n"OPENCL  EXTENSION /* b */ {FP16}")', HALVES),
    ("missing-pragma", f"#define SAY(x) _Pragma(#x)\nSAY(OPENCL EXTENSION {FP16})", HALVES),
    (
        "flat-initializer",
        "constant int2 each[2] = {1, 2}; constant int sized[] = {1};",
        "out[i] = each[0].x;",
    ),
    ("comma-for-vector", "", "float2 z = (in[i], (in[ i ])), y = (n++, in[n]); out[i] = z.x + y.x;"),
    ("inline-without-static", "inline int f(int); int f(int a) { return a; /* inline */ }", "out[i] = f(1);"),
]


@pytest.mark.parametrize(
    ("rule", "before", "body", "count"), [*((*each, 1) for each in FAULTS), *((*each, 0) for each in SOUND)]
)
def test_the_tree_decides(rule, before, body, count):
    found = findings(rule, kernel(body, before))
    assert len(found) == count
    with prefilters_off():
        assert findings(rule, kernel(body, before)) == found


@pytest.mark.parametrize(
    ("rule", "written", "edited"),
    [
        ("uninitialized-variable", "int a __attribute__((aligned(8))); a++;", "((aligned(8))) = 0;"),
        ("long-long", "long /* very */ long a = n; out[i] = a;", " /* very */ long a"),
        ("negative-to-unsigned", "if (!n) n++; else(uint)-in[0];", "else convert_uint_sat(-in[0])"),
        ("unknown-attribute", "int a __attribute__((unused, \\\ntuned));", "((unused\n));"),
        ("rgba-component", "float4 z = 1; out[i] = z. \\\n rg.x;", "xy.x"),
        ("double-literal", "\n#define TURN (2 * M_PI)\nout[i] = TURN;", "(2 * M_PI_F)"),
    ],
)
def test_the_edit_goes_to_the_right_token(rule, written, edited):
    result = clfixer.fix(kernel(written), select=rule, unsafe=True)
    assert not result.findings
    assert edited in result.source


@pytest.mark.parametrize(
    ("rule", "before", "body"),
    [
        # The word that the fix would remove belongs to both names.
        ("static-variable", "", "static const int one = 1, *last = 0; out[i] = one + !last; last = &one;"),
        ("address-space-on-value", "", "global int one = 1, shared;"),
        # Or to every use of the macro.
        ("static-variable", "#define ONE(T) static T a = 1", "{ ONE(const int); } ONE(int); out[i] = a++;"),
        ("address-space-on-value", "#define ZERO(T) global T a = 0", "{ ZERO(int); } ZERO(float *);"),
        (
            "access-qualifier",
            "#define OUT(T) write_only T\nvoid f(OUT(global float *) p) {} void g(OUT(image2d_t) m) {}",
            "",
        ),
        # `(*one)` in place of `one` would declare a pointer.
        ("misplaced-local", "int f(void) { local int one; { int one = 0; return one; } }", "out[i] = f();"),
        ("misplaced-local", "int f(void) { local int t[4]; return (local int *)(& (t) + 1) - t; }", "f();"),
    ],
)
def test_an_edit_that_would_change_more_is_withheld(rule, before, body):
    assert "not fixed" in withheld(rule, kernel(body, before))


def test_an_atomic_in_a_macro_that_also_serves_64_bits_keeps_its_name():
    before = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n#define BUMP(p) atom_add(p, 1)"
    withheld("missing-pragma", kernel("BUMP((global int *)out); BUMP((global long *)out + 1);", before))


def test_a_half_is_not_stored_from_a_macro_that_goes_on_after_the_value():
    withheld("half-value", kernel("((global half *)out)[i] = VALUE;", "#define VALUE n, i++"))


@pytest.mark.parametrize("value", ["VALUE", "(bool)n"])
def test_an_integer_is_stored_as_a_half_by_way_of_float(value):
    source = kernel(f"global half *h = (global half *)out; h[i] = {value};", "#define VALUE 1")
    fixed("half-value", source, like=kernel("vstore_half(1.0f, i, (global half *)out);"))
