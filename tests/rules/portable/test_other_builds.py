"""A portability fix is unsafe if another build can change what it rests on, and safe beside other `#if`s."""

import pytest
from rule_checks import findings, fixed, kernel, results, withheld


def either(one, other=""):
    return f"\n#ifdef OTHER\n{one}\n#else\n{other}\n#endif\n"


def typedef(one, other):
    return either(f"typedef {one} T;", f"typedef {other} T;")


FIRST = "static float first(const float *p) { return *p; }"
PICK = "__attribute__((overloadable)) int pick(%s int *p) { return sizeof(*p); }"
FP16 = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable"
# The rule, what goes above the kernel, and its body.
CASES = [
    ("access-qualifier", typedef("image2d_t", "global int *") + "void f(write_only T p) {}", ""),
    ("address-space-mismatch", FIRST, "out[i] = first(in);" + either("float a = 1; out[i] = first(&a);")),
    (
        "address-space-mismatch",
        either("#define AS local", "#define AS global") + FIRST + "float f(AS float *p) { return first(p); }",
        "",
    ),
    (
        "address-space-mismatch",
        typedef("int", "float"),
        "T x = 1; const float *p = _Generic(x, float: in, int: (float *)0); out[i] = *p;",
    ),
    ("builtin-redefined", typedef("int", "float") + "static T ctz(T a) { return a; }", "out[i] = ctz(n);"),
    ("constant-in-function", "", "constant int t[1] = {1};" + either("constant int *p = t;")),
    (
        "constant-in-function",
        PICK % "const" + either(PICK % "constant"),
        "constant int t[1] = {1};" + either("out[i] = pick(t);"),
    ),
    ("double-literal", typedef("double2", "float2"), "T z = in[i]; out[i] = (z * 0.1).x;"),
    ("double-literal", either("#define LOW 1.0", "#define LOW 1.0f"), "out[i] = fmax(LOW, in[i] * 0.1);"),
    ("half-value", typedef("float", "half"), "out[i] = ((global const T *)in)[i];"),
    (
        "inline-without-static",
        either("#define LINK extern", "#define LINK") + "LINK inline int f(void) { return 1; }",
        "out[i] = f();",
    ),
    ("inline-without-static", either("extern") + "inline int f(void) { return 1; }", "out[i] = f();"),
    ("inline-without-static", "inline" + either("static") + "int f(void) { return 1; }", "out[i] = f();"),
    ("inline-without-static", either("int f(void);") + "inline int f(void) { return 1; }", "out[i] = f();"),
    ("misplaced-local", "", "{" + either("", "local int t[8]; t[i] = 1; out[i] = t[i];") + "}"),
    ("missing-pragma", typedef("ulong", "uint"), "atom_add((global T *)out, 1);"),
    ("mixed-arguments", either("#define MOST 300", "#define MOST 9"), "uchar c = n; out[i] = min(c, MOST);"),
    ("program-scope-variable", "int count = 1;", "out[i] = count;" + either("count++;")),
    ("program-scope-variable", "const int t[1] = {1};", "out[i] = t[0];" + either("const int *p = t;")),
    ("rgba-component", typedef("struct { float r; }", "float4"), "out[i] = ((global T *)out)->r;"),
    (
        "static-variable",
        either("#define FIXED", "#define FIXED const"),
        "static FIXED int t = 1; out[i] = t;",
    ),
    ("vector-subscript", typedef("global float *", "float4"), "T z = 0; out[i] = z[0];"),
    ("vector-subscript", typedef("float2", "float4"), "T z = 0; if (vec_step(z) > 2) out[i] = z[3];"),
    ("vector-subscript", "#define X(a) a[0]", "float4 z = 1; out[i] = X(z);" + either("out[i] = X(in);")),
]


@pytest.mark.parametrize(("rule", "before", "body"), CASES)
def test_a_fix_that_another_build_can_break_is_not_safe(rule, before, body):
    found = findings(rule, kernel(body, before))
    assert found
    assert all("`OTHER`" in each.fix.assumption for each in found if each.fix)


def test_half_is_not_widened_where_another_build_computes_in_it():
    [found] = findings("half-value", kernel("out[i] = ((global const half *)in)[i];", either(FP16)))
    assert not found.fix.safe


@pytest.mark.parametrize(
    ("rule", "before", "body"),
    [
        ("access-qualifier", f"void f(read_only global int *p) {{{either('*p = 1;')}}}", ""),
        ("address-space-mismatch", FIRST, "out[i] = first(in + N);"),
        ("address-space-on-value", "", "global float y = in[N]; out[i] = y;"),
        ("builtin-redefined", "static int ctz(int a) { return a + N; }", "out[i] = ctz(n);"),
        ("constant-in-function", "", "constant int t[2] = {1, N}; out[i] = t[i & 1];"),
        ("double-literal", "", "out[i] = pow(2.0, in[i * N]);"),
        ("half-value", "", "out[i] = ((global const half *)in)[i * N];"),
        ("inline-without-static", f"inline int f(void) {{{either('return 1;', 'return N;')}}}", "f();"),
        ("misplaced-local", "", "{ local int t[N]; t[i] = 1; out[i] = t[i]; }"),
        ("missing-pragma", "", "T y = atom_add((global int *)out, N);"),
        ("mixed-arguments", "", "out[i] = max(in[i * N], 0);"),
        ("program-scope-variable", "const int t[2] = {1, 2};", either("out[i] = t[0];", "out[i] = t[1];")),
        ("rgba-component", "", "out[i] = vload4(N, in).r;"),
        ("static-variable", "", "static const int t = N; out[i] = t;"),
        ("unknown-attribute", "void f(T a, constant T *p __attribute__((max_constant_size(8)))) {}", ""),
        ("vector-subscript", "", "T y = vload4(N, in)[1];"),
    ],
)
def test_a_fix_stays_safe_beside_what_it_does_not_rest_on(rule, before, body):
    source = kernel(body + either("out[0] = 1;"), typedef("double", "float") + before)
    assert {each.fix.safe for each in findings(rule, source, options="-DN=8")} == {True}


@pytest.mark.parametrize(
    ("rule", "body", "like"),
    [
        (
            "address-space-mismatch",
            "const T *p = (global const T *)in; out[i] = p[i];",
            ("const T", "global const T"),
        ),
        ("address-space-on-value", "global T y = in[i]; out[i] = y;", ("global T", "T")),
        ("constant-in-function", "constant T t[2] = {1, 2}; out[i] = t[i & 1];", ("", "")),
        (
            "misplaced-local",
            "{ local T t[8]; t[i] = in[i]; out[i] = t[i]; }",
            ("{ local T t[8];", "local T t[8]; {"),
        ),
        ("static-variable", "static const T t = 3; out[i] = t;", ("static ", "")),
    ],
)
def test_a_fix_of_a_qualifier_is_right_for_any_number_type(rule, body, like):
    source, meant = (kernel(each, typedef("int", "float")) for each in (body, body.replace(*like, 1)))
    assert {each.fix.safe for each in findings(rule, source)} == {True}
    assert results(fixed(rule, source, like=meant), "-DOTHER") == results(meant, "-DOTHER")


@pytest.mark.parametrize(("rule", "value"), [("rgba-component", "z.g"), ("vector-subscript", "z[1]")])
def test_a_lane_that_every_vector_has_is_named_for_any_vector(rule, value):
    source = kernel(f"T z = ((global const T *)in)[i]; out[i] = {value};", typedef("int2", "float4"))
    assert {each.fix.safe for each in findings(rule, source)} == {True}
    assert results(fixed(rule, source), "-DOTHER") == results(source, "-DOTHER")


def test_a_declaration_is_not_moved_above_a_macro_that_it_uses():
    body = either("#define T float") + "{ local T t[8]; t[i] = in[i]; out[i] = t[i]; }"
    withheld("misplaced-local", kernel(body, "typedef int T;"))
