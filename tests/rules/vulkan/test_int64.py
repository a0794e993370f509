from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kernels import EDGE_VALUES, edited, kernel, outputs, passes_on_pi

import clfixer
from clfixer.driver import pipeline
from clfixer.driver.settings import Settings
from clfixer.frontend.program import Program

PI = {"target": "clvk-v3d", "select": ["int64"]}

FIXABLE = {
    "fits unsigned": "ulong a = x % 1000; out[i] = a * a / 7;",
    "fits signed": "long a = s % 1000; out[i] = a * 3 / 7 < -5;",
    "low bits": "ulong h = x * 0x100000001b3UL; h ^= y; h *= 31; out[i] = (uint)h;",
    "low bits of signed": "long a = s; a = a * a + s; out[i] = (int)a;",
    "spelled out": "const unsigned long int a = x, b = a * y; out[i] = b;",
    "loop": "uint sum = 0; for (long k = 0; k < 1000; k += 7) sum += k / 3; out[i] = sum;",
    "signed remainder": "long a = s; out[i] = a % 70000;",
    "guard": "long a = s; out[i] = a >= 0 && a < 1000 ? a * a / 3 : 0;",
    "index": "long at = get_global_id(0); out[at] = x;",
    "into size_t": "const long a = get_global_id(0) - 3; size_t at = a + 3; out[at] = y;",
    "literal": "out[i] = x * 5L + 1;",
    "compound": "uint a = x; a += (ulong)y * y; out[i] = a;",
    "min": "ulong a = x; out[i] = min(a, 1000UL) / 3;",
    "high half": "out[i] = ((ulong)x * y) >> 32;",
    "signed high half": "out[i] = (int)(((long)s * (long)(int)y) >> 32);",
    "reciprocal": "out[i] = (uint)((x * 0xCCCCCCCDUL) >> 35);",
    "named reciprocal": "const ulong m = 0xCCCCCCCD; out[i] = (x * m) >> 32;",
    "both halves": "ulong p = (ulong)x * y; x = 1; out[i] = (uint)(p >> 32) ^ (uint)p;",
    "typedef": "typedef ulong u64; @ u64 a = x; out[i] = a * 3;",
    "helper": "ulong mix(ulong a); ulong mix(ulong a) { return a * 33 + 1; } @ out[i] = mix(mix(x));",
    "macro cast": "#define MUL(a, b) ((ulong)(a) * (b))\n @ out[i] = MUL(x, y) + MUL(y, 3);",
    "macro high half": "#define H(a, b) ((uint)(((ulong)(a) * (b)) >> 32))\n@ out[i] = H(x, y) ^ H(y, 7u);",
    "macro constant": "#define BIG 0x500000003UL\n @ out[i] = x * BIG;",
}

UNFIXABLE = {
    "middle bits": "out[i] = ((ulong)x * y) >> 16;",
    "carry": "out[i] = ((ulong)x + y) >> 32;",
    "remainder": "out[i] = ((ulong)x * y) % 1000003;",
    "comparison": "out[i] = (long)s * 3 > x;",
    "mixed signs": "long a = s; out[i] = a < x;",
    "long shift": "out[i] = (1UL << (x & 63)) + 1;",
    "size": "long a = 1; out[i] = sizeof(a) + a;",
    "to float": "out[i] = (float)((ulong)x * y);",
    "truth": "ulong a = (ulong)x * 65536; if (a) out[i] = 1;",
    "address": "ulong a = x; ulong *p = &a; *p <<= 40; out[i] = a >> 41;",
    "address alone": "ulong a = x; out[i] = ((uint *)&a)[1] + a;",
    "choice of pointers": "ulong a = (ulong)x * 65536; out[i] = *(a ? in : in + 1);",
    "factor of a wide product": "const ulong m = 0xCCCCCCCD; ulong r = x * m >> 32; out[i] = r * r >> 20;",
    "computed factor": "const ulong m = 5; ulong r = x * (m + 1UL) >> 32; out[i] = r * r >> 20;",
    "type taken in a cast": "ulong a = x; out[i] = a + (uint)sizeof(*(__typeof__(a) *)0);",
    "least int /= -1": "long a = (int)y | 1; s /= a; out[i] = s;",
    "write under typeof": "uint v = x; __typeof__(v = 1) w; out[i] = (ulong)v * 4 >> 3;",
    "write that is only looked at": "uint v = x; __builtin_constant_p(v = 1); out[i] = (ulong)v * 4 >> 3;",
    "size in a shift count": "ulong a = x; out[i] = a + (uint)((ulong)x * y >> sizeof(a) * 4);",
    "labelled value": "ulong a = (ulong)x * y; out[i] = ({ last: a; }) >> 16;",
    "mixed-sign product": "out[i] = ((long)s * x) >> 32;",
    "grows in a loop": "ulong a = 1; for (uint k = 0; k < (y & 63); k++) a *= 3; out[i] = a / 5;",
    "product changes": "ulong p = (ulong)x * y; p += x; out[i] = p >> 32;",
    "vector": "ulong2 v = (ulong2)(x, y); out[i] = (v * v).x >> 33;",
    "wide in one call": "uint f(ulong a) { return a / 3; } @ out[i] = f(5) + f((ulong)x * y);",
    "hidden by #if": "ulong a = x;\n#ifdef MORE\n a = a * a >> 32;\n#endif\n out[i] = a;",
    "goto": "ulong a = 1; again: a *= 65536; if (y-- % 4) goto again; out[i] = a / 3;",
    "least int % -1": "long a = s, b = (int)y | 1; out[i] = a % b;",
    "overload": "#define F __attribute__((overloadable)) uint f\n F(long a) { return a; }"
    "F(uint a) { return 7; } @ long a = x & 3; out[i] = f(a + (y & 3));",
    "own mul_hi": "#define mul_hi(a, b) 1\n @ out[i] = (ulong)x * y >> 32;",
    "declared twice by one text": "#define BOTH(d) { d; out[i] = a; } { d; out[i] += a * y >> 20; }\n"
    "@ BOTH(ulong a = x)",
    "break in a switch's head": "uint v; do { v = x; switch (({ if (y & 1) break; 2; })) { case 1: s = 0; }"
    " v = 1; } while (0); out[i] = (ulong)v * 4 >> 3;",
    "break in a loop's head": "uint v; do { v = x; for (({ if (y & 1) break; 2; }); s > 0;) s = 0;"
    " v = 1; } while (0); out[i] = (ulong)v * 4 >> 3;",
    "caller made by a macro": "#define F __attribute__((overloadable)) uint\n"
    "#define FOR_INT(name) F name(int a) { return name((uint)a); }\n"
    "F f(uint a) { return (ulong)a * 4 >> 3; }\nFOR_INT(f) @ out[i] = f(x & 15) + f(s);",
    "caller through an alias": "uint f(uint a) { return (ulong)a * 4 >> 3; }"
    ' uint g(uint) __attribute__((alias("f"))); @ out[i] = f(1) + g(x);',
    "chosen target": "uint v = 1; __builtin_choose_expr(1, v, y) = x; out[i] = (ulong)v * 4 >> 3;",
    "selected target": "uint v = 1; _Generic(1, int: v, default: y) = x; out[i] = (ulong)v * 4 >> 3;",
    "pasted suffix": "#define CAT(a, b) a##b\n @ out[i] = x * CAT(77777, UL) >> 16;",
    "pasted digits": "#define HEX(a, b) 0x##a##b\n @ out[i] = x * HEX(6a09e667, f3bcc908) >> 16;",
    "pasted type": "#define CAT(a, b) a##b\n @ out[i] = (CAT(lo, ng))s * s >> 16;",
    "mode attribute": "typedef int big __attribute__((mode(DI))); @ out[i] = (big)s * s >> 16;",
    "mode on a variable": "int a __attribute__((mode(DI))) = s; out[i] = a * a;",
    "compiler's type": "out[i] = (__INT64_TYPE__)s * s >> 16;",
    "scaled by a float": "long a = (int)(x & 255) - 128; a *= 0.5f; out[i] = a;",
    "binary digits": f"out[i] = x * 0b1{'0' * 32}1 >> 16;",
    "inner enum": "struct S { enum { BIG = 1L << 40 } e; }; @ out[i] = x * BIG >> 16;",
    "inner struct": "struct S { struct T { long a; } t; }; @ struct T t = {x}; out[i] = t.a * y >> 16;",
    "fall through": "ulong a = 1; switch (y & 1) { case 0: a <<= 31; case 1: a *= 4; } out[i] = a / 3;",
}


def fixed(source):
    return edited(source, ["int64"])


@pytest.mark.parametrize("body", FIXABLE.values(), ids=FIXABLE)
def test_is_fixed_and_then_builds_on_a_pi(body):
    source = kernel(body)
    assert {finding.rule for finding in clfixer.check(source, **PI).findings} == {"int64"}
    result = edited(source, None)
    assert result.findings == ()
    assert passes_on_pi(result.source)
    assert not fixed(result.source).changed


def assert_same_results(sources):
    """For both widths of `size_t`, since with this device's 64 bits a fix to that type changes nothing."""
    both = [*sources, *(fixed(source).source for source in sources)]
    for texts in (both, map(as_32_bits, both)):
        assert np.array_equal(*np.split(outputs(texts), 2))


def as_32_bits(source):
    source = source.replace("size_t", "uint").replace("ptrdiff_t", "int")
    return source.replace("get_global_id", "(uint)get_global_id")


def test_fixes_keep_results():
    assert_same_results([kernel(body) for body in FIXABLE.values()])


@pytest.mark.parametrize("body", UNFIXABLE.values(), ids=UNFIXABLE)
def test_true_64_bit_code_is_reported_and_left(body):
    result = fixed(kernel(body))
    assert not result.changed
    assert result.findings
    for finding in result.findings:
        assert (finding.rule, finding.severity) == ("int64", "error")
        assert any(note.message.startswith(("not fixed", "32 bits will not")) for note in finding.notes)


def test_a_kernels_signature_is_never_changed():
    source = "kernel void k(global ulong *out,\n long n) { out[0] = (uint)n; }"
    result = fixed(source)
    assert not result.changed
    assert {finding.line for finding in result.findings} == {1, 2}


@pytest.mark.parametrize(("parameter", "value"), [("global S *p", "p[get_global_id(0)].b"), ("S p", "p.b")])
def test_a_64_bit_member_is_reported_even_if_nothing_reads_it(parameter, value):
    kernel = f"kernel void k({parameter}, global int *out) {{ *out = {value}; }}"
    source = f"typedef struct {{ long a; int b; }} S;\n{kernel}"
    assert not passes_on_pi(source)
    assert [(each.line, each.severity) for each in clfixer.check(source, **PI).findings] == [(2, "warning")]


@pytest.mark.parametrize(
    "header",
    [
        "static ulong product(uint a, uint b) { return (ulong)a * b; }",
        "#define PRODUCT(a, b) ((ulong)(a) * (b))\nstatic uint low(uint a) { return PRODUCT(a, a); }",
    ],
)
def test_a_header_by_itself_keeps_the_bits_that_its_includers_may_use(header):
    assert fixed(header).source.split("\n")[0] == header.split("\n")[0]


@pytest.mark.parametrize("value", ["get_global_id(0) << 20 << 20", "1UL << (BITS - 1)"])
def test_a_range_that_holds_only_for_a_32_bit_size_t_gives_no_uint(value):
    source = kernel(f"enum {{ BITS = sizeof(size_t) * 8 }}; @ ulong a = {value}; out[i] = a / 3 >> 20;")
    result = fixed(source)
    assert "size_t a" in result.source
    assert np.array_equal(outputs([source]), outputs([result.source]))


@pytest.mark.parametrize(
    ("body", "is_safe"),
    [
        ("ulong a = x % N; out[i] = a * a / 7;", False),
        ("#define M (N + 1)\n enum { E = M }; @ ulong a = x % E; out[i] = a * a / 7;", False),
        ("out[i] = (ulong)x * y >> N;", False),
        ("#define CAT(a, b) a##b\n#define N1 N\n @ ulong a = x % CAT(N, 1); out[i] = a * a / 7;", False),
        ("\n#ifndef BIG\n x &= 255;\n#endif\n out[i] = (ulong)x * x / 3;", False),
        ("x %= N; ulong a = x; out[i] = a * a;", True),
        ("ulong a = x % 1000; y = a * a / 7; out[i] = y + N;", True),
    ],
)
def test_a_proof_that_rests_on_an_option_serves_only_a_copy(body, is_safe):
    source = f"#ifndef N\n#define N 32\n#endif\n{kernel(body)}"
    in_place = pipeline.fix(Program(source.encode()), Settings.create([PI["target"]], PI["select"]))
    assert in_place.changed == is_safe
    copy = clfixer.fix(source, **PI).source
    assert "#ifndef N" in copy
    assert "ulong" not in copy


def test_a_type_that_options_choose_is_left_in_place():
    source = kernel("T a = x; out[i] = a * 3;")
    assert not edited(source, ["int64"], "-DT=ulong").changed


@pytest.mark.parametrize(
    "body",
    [
        "out[i] = x + (uint)((1UL << 40) / 4096);",
        "ulong unused(ulong a) { return a * a >> 7; } @ out[i] = x;",
        "size_t at = get_global_id(0) * sizeof(long); out[at / 8] = x;",
    ],
)
def test_what_leaves_no_64_bit_value_is_not_reported(body):
    assert clfixer.check(kernel(body), **PI).findings == ()
    assert passes_on_pi(kernel(body))


@pytest.mark.parametrize("target", ["portable", "clvk"])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("ulong a = (ulong)x * y; out[i] = a;", 1),
        ("void f(int a) {} @ long a = (long)s * s; f(a);", 1),
        ("ulong a = (ulong)x * y; out[i] = (uint)a;", 0),
        ("ulong a = x % 100; out[i] = a * a;", 0),
        ("int at = get_global_id(0) * 2 + 1; out[at] = sizeof(x) * x;", 0),
        ("int distance = out - in; out[i] = distance;", 0),
    ],
)
def test_implicit_conversions_that_may_lose_bits_are_warnings(target, body, expected):
    findings = clfixer.check(kernel(body), target=target, select=["int64"]).findings
    assert [finding.severity for finding in findings] == ["warning"] * expected


@pytest.mark.parametrize("above", ["", "typedef long long unused;"])
@pytest.mark.parametrize(
    ("value", "expected"), [("lrintf(fminf(9.f, fmaxf(-9.f, *in)))", 0), ("__float2ll_rn(*in)", 1)]
)
def test_an_unrelated_type_changes_no_warning(above, value, expected):
    source = f"{above}\n__global__ void k(const float *in, int *out) {{ *out = {value}; }}"
    assert len(clfixer.check(source, path="k.cu", target="cdna", select=["int64"]).findings) == expected


@cache
def expressions():
    literals = st.sampled_from([*EDGE_VALUES, 1 << 32, (1 << 40) + 5]).flatmap(
        lambda value: st.sampled_from([f"{value}L", f"{value}UL"])
    )
    small = st.sampled_from(["x", "y", "s", "(x & 255)", "(s % 100)", "(y >> 20)", "get_global_id(0)"])
    leaves = st.one_of(
        literals, st.just("a"), st.builds("({}){}".format, st.sampled_from(["long", "ulong"]), small)
    )
    return st.recursive(
        leaves,
        lambda inner: st.one_of(
            # Sums and products go through ulong, since signed overflow is undefined.
            st.builds("((ulong){} {} {})".format, inner, st.sampled_from("+-*"), inner | small),
            st.builds("({} {} {})".format, inner, st.sampled_from(["&", "|", "^", "<", "=="]), inner | small),
            st.builds(
                "({} {} {})".format, inner, st.sampled_from("/%"), st.sampled_from([3, 10, "7L", 70000])
            ),
            st.builds("({} >> {})".format, inner, st.sampled_from([0, 1, 16, 31, 32, 33])),
            st.builds("({} ? {} : {})".format, inner, inner, inner | small),
        ),
        max_leaves=4,
    )


@given(
    st.lists(
        st.tuples(st.sampled_from(["long", "ulong"]), expressions(), expressions()), min_size=12, max_size=12
    )
)
def test_generated_expressions_keep_their_results(cases):
    sources = [
        kernel(f"{type} a = y & 1023; a = {first}; out[i] = {second} + a;") for type, first, second in cases
    ]
    assert_same_results(sources)
