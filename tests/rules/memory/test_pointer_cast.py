import pytest
from hypothesis import given
from hypothesis import strategies as st
from rule_checks import findings, fixed, kernel, results, withheld

import clfixer

RULE = "pointer-cast"


@pytest.mark.parametrize("real", ["float", "double", "double2"])
@pytest.mark.parametrize("qualifier", ["", "const "])
def test_the_cast_that_gave_nans_stays_in_sight(real, qualifier):
    source = f"""
        kernel void k(global const {real} *in, global {real} *out, uint offset) {{
            {qualifier}global {real} *row;
            row = ({qualifier}global float2 *)in + offset;
            out[0] = row[0];
        }}"""
    result = clfixer.fix(source)
    assert not result.changed
    assert {finding.line for finding in result.findings if finding.rule == RULE} == {4}


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("", "out[i] = ((global const float4 *)in)[i].x;"),
        ("", "global const float *row = in + (i * n << 2) + 8; out[i] = ((global const float4 *)row)->x;"),
        ("", "for (uint j = 0; j < n; j += 4) *(global float4 *)&out[j] = 1;"),
        ("", "*(global float4 *)(out + (n & ~3u)) = 1;"),
        ("static void set(global float *p) { *(global float2 *)p = 1; }", "set(out + 2 * i); set(out + 6);"),
        ("", "local float t[8] __attribute__((aligned(16))); *(local float4 *)t = 1;"),
        ("", "uint at = i; at = 4 * at; *(global float4 *)(out + at) = 1; at++;"),
        ("", "float4 v = 1; out[i] = ((float *)&v)[n];"),
        ("", "global void *v = out; *(global int *)v = 1;"),
        ("", "*(global float *)((global char *)out + mad24(i, n, 4 * i)) = 1;"),
        ("", "int x = 1; *(uint *)&x = 2; out[i] = *(volatile global const float *)out;"),
        (
            "",
            "atomic_cmpxchg((global uint *)out, 0, 1); volatile global int *p = (volatile global int *)out;",
        ),
        ("typedef struct { float re, im; } C;", "out[i] = ((global const C *)in)[i].im;"),
        ("typedef struct { int tag; float x; } S;", "S s; *(int *)&s = 1;"),
        ("", "global float *p = (global float *)0; p = (global float *)((size_t)out & ~15);"),
        ("constant float t[2] = {1, 2};", "constant float *p = (constant float *)t;"),
    ],
)
def test_sound_idioms_draw_nothing(before, body):
    assert not findings(RULE, kernel(body, before))


@pytest.mark.parametrize(
    ("before", "body", "message"),
    [
        ("", "global float4 *v = (global float4 *)(out + 2 * i);", "only known to be a multiple of 8"),
        ("", "global float *p = out; p++; global float2 *v = (global float2 *)p;", "multiple of 4"),
        ("", "uint at; at = 0; while (at < n) { *(global float4 *)(out + at) += 1; at++; }", "multiple of 4"),
        ("", "uint at = i; if (n) at = 0; *(global float4 *)(out + at) += 1;", "multiple of 4"),
        ("", "local float t[8]; local float4 *v = (local float4 *)t;", "multiple of 16"),
        ("static void add(global float *p) { *(global float2 *)p += 1; }", "add(out); add(out + 1);", "of 8"),
        ("", "*(global int *)((global char *)out + 3 * i) = 1;", "multiple of 1"),
        ("", "global int *p = (global int *)out;", "reads `float` data as `int`"),
        ("typedef global int *Ints;", "Ints p = (Ints)out;", "reads `float` data as `int`"),
        ("#define INTS global int *", "INTS p = (INTS)out;", "reads `float` data as `int`"),
        ("", "out[i] = *(global const long *)in;", "of 8 bytes and not 4"),
        ("", "out[i] = ((global const float3 *)in)[i].x;", "room of four"),
        ("", "(*(global float4 *)(out + n)).x = 1;", "multiple of 16"),
        ("", "float4 v = *(global float4 *)(out + n) = 1;", "multiple of 16"),
        ("", "out[i] = (*(volatile global float4 *)(out + n)).x;", "multiple of 16"),
        ("", "*(global float *)in = 1;", "drops `const`"),
        ("", "global int *p = out;", "without a cast"),
        ("", "int x; float y; out[i] = *(char *)(n ? &x : &y);", "the arms of this `?:`"),
        ("", "out[i] = *(float *)(size_t)out;", "global memory into one to private"),
        ("#define AT(p) (*(global float2 *)(p))", "AT(out + n) += AT(out + 9);", "multiple of 8"),
        ("float4 vload4(size_t i, global float *p);", "float4 v = *(global float4 *)(out + n);", "of 16"),
        ("#undef as_int\n#define as_int(x) (int)(x)", "out[i] = *(global const int *)in;", "as `int`"),
    ],
)
def test_faults_without_a_certain_fix(before, body, message):
    source = kernel(body, before)
    assert "not fixed" in withheld(RULE, source)
    assert message in findings(RULE, source)[0].message


# `n - 1` is 4, so the originals are defined, but only the host knows that.
@pytest.mark.parametrize(
    ("before", "body", "expected"),
    [
        ("", "out[i] = (*(global const float4 *)(in + n - 1)).y;", "(vload4(0, in + n - 1)).y"),
        ("", "out[i] = ((global float2 *)&in[n + 7])[(int)i - 3].y;", "vload2((int)i - 3, &in[n + 7]).y"),
        ("", "((global float4 *)(out + n - 1))[i] = in[i];", "vstore4((float4)(in[i]), i, out + n - 1);"),
        (
            "",
            "if (!i) *(global float4 *)(out + n - 1) =\n*(global const float4 *)(in + n - 1);",
            "vload4(0, in + n - 1), 0, out + n - 1);",
        ),
        ("", "out[i] = (*(global const float3 *)(in + n - 1)).z;", "vload3(0, in + n - 1)"),
        ("", "float x = in[i]; out[i] = *(int *)&x >> 9;", "as_int(x) >> 9"),
        ("", "out[i] = ((global const uint *)(in + 1))[i] >> 9;", "as_uint((in + 1)[i])"),
        ("", "((global int *)out)[i] = i + n;", "out[i] = as_float((int)(i + n));"),
        ("", "float4 v = in[i]; out[i] = (*(int4 *)&v).y;", "as_int4(v)"),
        ("static int bits(float x) { return*(int *)&x; }", "out[i] = bits(in[i]);", "return as_int(x);"),
        (
            "#define LOAD(p) (*(global const float2 *)(p))",
            "out[i] = LOAD(in + n - 1).x + LOAD(in + n + 1).y;",
            "#define LOAD(p) (vload2(0, (p)))",
        ),
        ("", "global float *p = (global float *)in; out[i] = p[i];", "const global float *p = (const global"),
        ("", "global float2 *v = out + 2 * i; *v = in[i];", "(global float2 *)(out + 2 * i)"),
        ("", "int x = n; uint *p = &x; out[i] = *p;", "(uint *)&x"),
    ],
)
def test_fixes_keep_results_and_the_pis_compile_test(before, body, expected):
    source = kernel(body, before)
    result = fixed(RULE, source)
    assert expected in result
    assert (
        clfixer.verify(result, target="clvk-v3d").passed
        or not clfixer.verify(source, target="clvk-v3d").passed
    )


@pytest.mark.parametrize(
    ("space", "before"), [("global", ""), ("__global", ""), ("global", "__kernel void other(void) {}")]
)
def test_a_cast_to_the_wrong_type_is_changed_and_not_stacked(space, before):
    body = f"out = ({space} %s *)(({space} char *)out + 4 * n); out[i] = in[i];"
    assert fixed(RULE, kernel(body % "char", before)) == kernel(body % "float", before)


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("#ifndef F\n#define F float4\n#endif", "F v = *(global F *)(out + n);"),
        ("#ifdef F\ntypedef int T;\n#else\ntypedef float T;\n#endif", "T x = n; out[i] = *(int *)&x;"),
        ("#ifdef F\ntypedef int T;\n#else\ntypedef uint T;\n#endif", "int x = n; T *p = &x; out[i] = *p;"),
        ("", "\n#ifdef F\nint\n#else\nfloat\n#endif\nx[8]; ((int *)x)[i] = n;"),
        ("", "\n#ifdef F\nint x[8];\n#else\nfloat x[8];\n#endif\n((int *)x)[i] = n;"),
        ("#ifdef F\n#define G\n#else\n#define G global\n#endif", "G float *p = 0; out[i] = *(float *)p;"),
    ],
)
def test_a_type_that_another_build_changes_makes_the_fix_unsafe(before, body):
    assert "`F` is the same" in findings(RULE, kernel(body, before))[0].fix.assumption


def test_an_option_that_changes_no_type_leaves_the_fix_safe():
    source = kernel("T x = in[i + N]; out[i] = *(int *)&x >> 9;", "typedef float T;")
    assert "as_int(x)" in fixed(RULE, source, options="-DN=3")


def test_an_implicit_conversion_that_also_drops_const():
    result = fixed([RULE, "dropped-const"], kernel("global float2 *v = in; out[i] = v[i].y;"))
    assert "const global float2 *v = (const global float2 *)in;" in result


def test_a_lost_address_space_is_an_error_of_this_rule():
    source = kernel("out[i] = get(out);", "static float get(float *p) { return *p; }")
    assert [finding.severity for finding in findings(RULE, source)] == ["error"]
    assert not findings(RULE, source, std="CL2.0")


def test_a_dereferenced_cast_gets_its_address_space():
    body = "out[i] = ((%sconst float2 *)in)[i].y + (*(%sconst float2 *)in).x;"
    assert fixed(RULE, kernel(body % ("", "")), like=kernel(body % ("global ", "global ")))


def test_byte_offsets_from_the_host_are_left_to_their_own_rule():
    source = kernel("*(global float *)((global char *)out + n) = 1;")
    assert not findings(RULE, source, target="clvk-v3d")
    assert findings("byte-offset", source, target="clvk-v3d")


OFFSETS = st.recursive(
    st.sampled_from(["i", "n", "1", "2", "4", "6", "8"]),
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from(["+", "*", "*", "&", "|"]), inner),
    max_leaves=5,
)


@given(OFFSETS)
def test_an_offset_that_can_be_misaligned_is_reported(offset):
    values = {eval(offset, {"i": i, "n": n}) % 4 for i in range(8) for n in range(8)}
    source = kernel(f"uint at = {offset}; global float4 *v = (global float4 *)(out + at);")
    assert findings(RULE, source) or values == {0}


@pytest.mark.parametrize(
    ("body", "count"),
    [
        ("*out = *(float4 *)(in + 1);", 1),
        ("*out = *(float4 *)(1 + in);", 1),
        ("*out = *(float4 *)&in[1];", 1),
        ("*out = *(float4 *)rows[1];", 0),
        ("in += 3; *out = *(float4 *)(in + 1);", 0),
    ],
)
def test_a_wide_load_in_cuda_is_reported_only_if_sure_to_be_misaligned(body, count):
    source = f"__global__ void k(float *in, float **rows, float4 *out) {{ {body} }}"
    found = clfixer.check(source, language="cuda").findings
    assert ["4 bytes past a multiple of 16" in each.message for each in found] == [True] * count


def test_a_bool_that_is_stored_as_a_vector_gets_no_cast():
    withheld(RULE, kernel("bool is_set = n; *(global float4 *)(out + n + 3) = is_set;"))


def test_a_stored_macro_is_converted_whatever_number_it_is():
    source = kernel("((global int *)out)[i] = VALUE;")
    result = fixed(RULE, source, options="-DVALUE=1")
    assert results(result, "-DVALUE=2.5f") == results(source, "-DVALUE=2.5f")
