"""What the portability rules report, leave alone and refuse to fix."""

import pytest
from respelling import WAYS, differences

import clfixer


def kernel(text):
    """Text before an `@` goes above the kernel."""
    above, _, body = text.rpartition("@")
    return f"{above}\nkernel void run(global float *v, global uint *u)\n{{\n    {body}\n}}\n"


def found(source, rule, **keywords):
    return [each for each in clfixer.check(source, select=rule, **keywords).findings if each.rule == rule]


FP16 = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
FP64 = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
FIRST = "static float first(const float *p) { return *p; }"
PICK = """__attribute__((overloadable)) int pick(constant int *p) { return 1; }
__attribute__((overloadable)) int pick(const int *p) { return 2; }
"""

SOUND = [
    ("double-literal", "@ v[0] = v[1] * 0.1 + pow(2.0, 3.0);"),
    ("double-literal", f"{FP64}@ v[0] *= M_PI;"),
    ("double-literal", "#ifndef M_PI\n#define M_PI 3.14f\n#endif\n@ v[0] *= M_PI;"),
    ("long-long", "@ ulong all = 0xFFULL; u[0] = all; // long long\n#if 0\nlong long x;\n#endif"),
    ("long-long", "#define WIDE long long\n@ float fall = 1, scroll = 2; v[0] = fall + scroll;"),
    ("negative-to-unsigned", "@ u[0] = (uint)(v[0] * 255.0f); u[1] = (uint)(int)(v[0] - 1.0f);"),
    ("negative-to-unsigned", "@ u[0] = (uint)fmax(v[0] - 1.0f, 0.0f); u[1] = convert_uint_sat(v[0] - 1.0f);"),
    ("negative-to-unsigned", "@ float d = v[0] - 1.0f; if (d > 0) u[0] = d;"),
    ("negative-to-unsigned", "@ float x = v[0]; if (x >= 1) u[0] = x - 1.0f;"),
    (
        "negative-to-unsigned",
        "@ u[0] = (1.0f - v[0]) * 9; u[1] = (v[0] - floor(v[0])) * 9; u[2] = sin(v[0]) + 1;",
    ),
    ("negative-to-unsigned", "@ float d = v[0] - 1.0f; u[0] = d * d;"),
    ("vector-subscript", "@ float4 a[2] = {0}; global float4 *p = (global float4 *)v; p[0] = a[1];"),
    (
        "flat-initializer",
        "@ float2 zero[4] = {0}, each[2] = {1, 2}, rows[] = {{1, 2}, {3, 4}}; v[0] = zero[0].x;",
    ),
    ("comma-for-vector", "@ float2 a = (0, 0), b = (float2)(1, 2); v[0] = a.x + b.x;"),
    ("inline-without-static", "inline int idle(void) { return 1; } @"),
    ("inline-without-static", "int one(void); inline int one(void) { return 1; } @ u[0] = one();"),
    (
        "inline-without-static",
        "__attribute__((always_inline)) inline int one(void) { return 1; } @ u[0] = one();",
    ),
    ("inline-without-static", "inline int one(void); int one(void) { return 1; } @ u[0] = one();"),
    ("uninitialized-variable", "@ uint h[2]; h[0] = h[1] = 0; h[u[0]]++; u[1] = h[1];"),
    ("builtin-redefined", "#if __OPENCL_C_VERSION__ < 200\nint ctz(int a) { return a; }\n#endif\n@"),
    (
        "builtin-redefined",
        "typedef struct { int a; } S; __attribute__((overloadable)) S min(S a) { return a; } @",
    ),
    ("builtin-redefined", "int get_index(void) { return 0; } float native_thing(void) { return 0; } @"),
    (
        "recursion",
        "int a(int); int b(int n) { return a(n) + a(n); } int a(int n) { return n; } @ u[0] = b(1);",
    ),
    ("constant-in-function", "@ constant sampler_t s = CLK_FILTER_NEAREST; constant float *p = 0;"),
    ("uninitialized-variable", "@ int n; if (u[0] < 1) n = 1; else if (u[0] >= 1) n = 2; u[1] = n;"),
    ("uninitialized-variable", "int sum(int t, int a) { t = a + 1; return t; } @ int n; u[0] = sum(n, 1);"),
    ("uninitialized-variable", "@ local int n; if (!get_local_id(0)) n = 1; barrier(1); u[0] = n;"),
    ("uninitialized-variable", "@ float a[2], b[4]; a[0] = 0; a[0] += 1; vstore4(0.0f, 0, b); b[1] += a[0];"),
    ("missing-pragma", f"{FP16}@ half4 h = 1; v[0] = h.x;"),
    ("missing-pragma", "@ v[0] = vload_half4(0, (global half *)u).x + half_exp2(v[0]);"),
    ("unsupported-extension", "@\n#ifdef cl_khr_subgroups\nu[0] = get_sub_group_id();\n#endif"),
    ("constant-memory-limit", "constant float idle[20000] = {1}; @"),
]


@pytest.mark.parametrize(("rule", "text"), SOUND)
def test_sound_code_draws_nothing(rule, text):
    assert clfixer.check(kernel(text), select=rule).findings == ()


UNFIXED = [
    ("address-space-mismatch", f"{FIRST} @ float mine = 1; v[0] = first(v) + first(&mine);"),
    ("address-space-mismatch", f"{FIRST} @ local float t[2]; t[0] = 1; v[0] = first(v) + first(t);"),
    ("address-space-mismatch", "@ local float t[2]; global float *p = t;"),
    ("address-space-mismatch", "@ local float t[2]; v[0] = *(u[0] ? v : t);"),
    ("address-space-mismatch", "@ local float t[2]; float *p = t, mine; mine = v[0]; v[1] = mine + *p;"),
    ("address-space-mismatch", "@ local float t[2]; float mine[2], *p; p = t; mine[0] = *p; v[1] = mine[0];"),
    ("address-space-mismatch", "@ int n = 0; atomic_inc(&n);"),
    ("address-space-mismatch", "constant float t[4] = {1}; @ vstore4(vload4(0, v), 0, t);"),
    ("address-space-mismatch", "@ float t[4]; async_work_group_copy(t, v, 4, 0);"),
    ("address-space-on-value", "@ global int shared;"),
    ("address-space-on-value", "struct S { global float a; }; @"),
    ("address-space-on-value", "global float one(void) { return 1; } @"),
    ("program-scope-variable", "constant float filled_by_host[4]; @"),
    ("mixed-arguments", f"{FP64}@ double d = v[0]; float4 z = v[1]; z = z * d;"),
    ("program-scope-variable", "int count = 0; @ count++;"),
    ("program-scope-variable", "int count; @ u[0] = count;"),
    ("static-variable", "@ static int calls = 0; u[0] = calls++;"),
    ("static-variable", "const int *table(void) { static const int t[1] = {1}; return t; } @"),
    ("static-variable", "@ const int *p; { static const int t[1] = {1}; p = t; } u[0] = *p;"),
    (
        "static-variable",
        "struct S { const int *p; }; struct S f(void) { static const int n = 1; return (struct S){&n}; } @",
    ),
    ("rgba-component", "#define r b\n@ v[0] = vload4(0, v).r;"),
    (
        "builtin-redefined",
        "#define CAT(a, b) a##b\nstatic float sin(float a) { return a; } @ v[0] = CAT(s, in)(v[1]);",
    ),
    ("constant-in-function", "int f(constant int *p) { return *p; } @ constant int t[1] = {1}; u[0] = f(t);"),
    ("constant-in-function", "@ constant int large[1000] = {1}; u[0] = large[u[1]];"),
    ("misplaced-local", "@ local int count = 0;"),
    ("misplaced-local", "int f(void) { local int t[4]; return sizeof(t); } @ u[0] = f();"),
    ("misplaced-local", "#define S(a) sizeof(a)\nint f(void) { local int t[4]; return S(t); } @ u[0] = f();"),
    ("misplaced-local", "typedef float T; @ { typedef int T; local T t[4]; t[0] = 7; v[0] = t[0] / 2; }"),
    ("misplaced-local", "struct S { char a; }; @ { struct S { int a; }; local struct S s; s.a = u[0]; }"),
    ("misplaced-local", "#define T t[0]\n@ { local int t[4]; T = 1; }"),
    ("mixed-arguments", "@ int s = u[0]; u[1] = min(s, u[2]);"),
    ("mixed-arguments", "@ u[1] = max(u[2], -1);"),
    ("mixed-arguments", f"{FP64}@ double d = v[0]; v[1] = fmax(d, v[1]);"),
    ("half-value", "@ global half *h = (global half *)v; h[0] = h[1] = 1.0f;"),
    ("half-value", "@ ((global half *)v)[0] += 1.0f;"),
    ("vector-subscript", "@ float4 z = v[0]; v[1] = z[u[0]];"),
    # The name that the fix would write means something else.
    (
        "vector-subscript",
        "#define X(a, s0) (a[0] + s0)\n@ float4 z = vload4(0, v); float s1 = 1; v[1] = X(z, s1);",
    ),
    ("vector-subscript", "#define s0 s1\n@ float4 z = vload4(0, v); v[1] = z[0];"),
    ("rgba-component", "#define x y\n@ v[0] = vload4(0, v).r;"),
    ("missing-pragma", "#define atomic_add atomic_sub\n@ atom_add(u, 1);"),
    # A jump passes the initialiser.
    ("static-variable", "@ switch (u[0]) { static const int n = 5; case 1: u[1] = n; }"),
    ("static-variable", "@ switch (u[0]) { case 0:; static const int t[1] = {5}; default: u[1] = t[0]; }"),
    ("static-variable", "@ if (u[0]) goto end; static const int n = 5; end: u[1] = n;"),
    ("constant-in-function", "@ if (u[0]) goto end; constant int n = 5; end: u[1] = n;"),
    # The address outlives the block.
    ("static-variable", "@ const int *p; { static const int t[1][1] = {{1}}; p = t[0]; } u[0] = *p;"),
    (
        "static-variable",
        "#define AT(a) &a\n@ const int *p; { static const int n = 1; p = AT(n); } u[0] = *p;",
    ),
    (
        "static-variable",
        "@ const int *p; { static const struct { int a[1]; } s = {{1}}; p = s.a; } u[0] = *p;",
    ),
    ("constant-in-function", "constant int *f(void) { constant int n = 1; return (constant int *)&n; } @"),
    ("static-variable", "size_t f(void) { static const int t[1] = {1}; return (size_t)t; } @"),
    # The address space picks the function.
    ("constant-in-function", f"{PICK}@ constant int t[2] = {{1, 2}}; u[0] = pick(t);"),
    ("constant-in-function", f"{PICK}#define P(a) pick(&a)\n@ constant int n = 1; u[0] = P(n);"),
    ("constant-in-function", "@ constant int n = 1; u[0] = _Generic(&n, constant int *: 1, default: 2);"),
    ("static-variable", f"{PICK}@ static constant int t[2] = {{1, 2}}; u[0] = pick(t);"),
    ("program-scope-variable", f"{PICK}const int t[2] = {{1, 2}}; @ u[0] = pick(t);"),
    ("kernel-argument-type", "kernel void k(global int *p, bool on) { on = *p & 256; *p = on; } @"),
    ("builtin-redefined", "kernel void normalize(global float *v) { v[0] = 1; } @"),
    ("kernel-argument-type", "typedef struct { bool on; } S; kernel void k(S s) {} @"),
    (
        "recursion",
        "int a(int); int b(int n) { return a(n); } int a(int n) { return n ? b(n - 1) : 0; } @ u[0] = a(1);",
    ),
    ("recursion", "#define AGAIN f(n - 1)\nint f(int n) { return n ? AGAIN : 0; } @ u[0] = f(1);"),
    ("unsupported-extension", "@ u[0] = amd_bitalign(u[0], u[1], 8u);"),
    ("unsupported-extension", "@ u[0] = intel_sub_group_shuffle(u[0], 1);"),
    (
        "group-size-limit",
        "#define N 16\n__attribute__((reqd_work_group_size(N * 2, N, 1))) kernel void k(void) {} @",
    ),
    ("argument-limit", "typedef struct { float a[300]; } S; kernel void k(S s) {} @"),
    (
        "constant-memory-limit",
        "constant int a[9000] = {1}, b[9000] = {2}; int f(int n) { return b[n]; } @ u[0] = f(a[u[0]]);",
    ),
]


@pytest.mark.parametrize(("rule", "text"), UNFIXED)
def test_a_fault_without_a_certain_cure_is_reported_and_left(rule, text):
    result = clfixer.fix(kernel(text), select=rule, unsafe=True)
    assert not result.changed
    assert {each.rule for each in result.findings} == {rule}


@pytest.mark.parametrize(("number", "case"), list(enumerate(SOUND + UNFIXED)))
def test_a_respelled_case_draws_the_same_findings(number, case):
    rule, text = case
    changes, source = differences(kernel(text), WAYS[number % len(WAYS)], seed=number, select=rule)
    assert not changes, source


@pytest.mark.parametrize(
    ("parameter", "target", "fixed"),
    [
        ("const size_t n", "portable", "const ulong n"),
        ("size_t n", "clvk", "uint n"),
        ("ptrdiff_t n", "portable", "long n"),
        ("bool n", "portable", "uchar n"),
        ("const int *n", "portable", "global const int *n"),
    ],
)
def test_an_argument_keeps_its_size_and_changes_only_when_asked(parameter, target, fixed):
    source = "kernel void k(%s);\nkernel void k(%s) {}\n"
    keywords = {"select": "kernel-argument-type", "target": target}
    assert not clfixer.fix(source % (parameter, parameter), **keywords).changed
    assert clfixer.fix(source % (parameter, parameter), unsafe=True, **keywords).source == source % (
        fixed,
        fixed,
    )


@pytest.mark.parametrize(
    ("rule", "text", "severities"),
    [
        (
            "constant-in-function",
            "@ constant int n = 1; u[0] = n;",
            {"portable": "warning", "apple": "error", "nvidia": None},
        ),
        ("double-literal", "@ v[0] *= 0.1;", {"portable": None, "mali": "warning", "clvk": None}),
        ("double-literal", "@ v[0] *= 0.5;", {"mali": None}),
        (
            "unsupported-extension",
            f"{FP64}@ double2 d = v[0]; v[1] = d.x;",
            {"portable": None, "adreno": "error", "nvidia": None},
        ),
        (
            "unsupported-extension",
            "@ atom_inc((global long *)u);",
            {"portable": "warning", "apple": "error", "amd-vega": None},
        ),
        ("unsupported-extension", f"{FP16}@", {"portable": None, "nvidia": "warning", "mali": None}),
        ("half-value", f"{FP16}@ half h = v[0]; v[1] = h;", {"portable": None, "nvidia": "error"}),
        (
            "inline-without-static",
            "inline int f(void) { return 1; } @ u[0] = f();",
            {"nvidia": "warning", "clvk": None},
        ),
        (
            "group-size-limit",
            "__attribute__((reqd_work_group_size(1, 1, 512))) kernel void k(void) {} @",
            {"portable": "warning", "apple": "error", "nvidia": "error", "amd-vega": None},
        ),
        (
            "argument-limit",
            f"kernel void k({', '.join(f'constant int *p{n}' for n in range(9))}) {{}} @",
            {"adreno": "error", "nvidia": None},
        ),
        (
            "argument-limit",
            f"kernel void k({', '.join(f'global int *p{n}' for n in range(9))}) {{}} @",
            {"clvk-v3d": "warning", "portable": None},
        ),
        (
            "constant-memory-limit",
            "constant int t[16385] = {1}; @ u[0] = t[u[0]];",
            {"nvidia": "error", "apple": None},
        ),
        ("constant-memory-limit", "constant int t[16384] = {1}; @ u[0] = t[u[0]];", {"nvidia": None}),
    ],
)
def test_the_target_decides(rule, text, severities):
    for target, severity in severities.items():
        assert [each.severity for each in found(kernel(text), rule, target=target)] == [severity] * bool(
            severity
        )


@pytest.mark.parametrize(
    ("body", "keywords"),
    [
        ("double d = v[0];\n v[1] = sqrt(d);", {}),
        ("double d = v[0];\n v[1] = d;", {"std": "CL3.0"}),
        ("double d = v[0];\n v[1] = sqrt(d) + (vload4(0, v) * d).x;", {"target": "apple"}),
        ("double2 a = v[0], b;\n b = a;\n v[1] = dot(a, b);", {"target": "apple"}),
    ],
)
def test_double_on_a_device_without_it_is_one_fault(body, keywords):
    findings = clfixer.check(kernel(body), **keywords).findings
    assert [(each.rule, each.line) for each in findings] == [("unsupported-extension", 4)]


def test_what_follows_from_a_missing_type_is_part_of_that_fault():
    source = "typedef double2 Pair;\nstatic double2 first(Pair a) { return a.x; }\n"
    assert [each.rule for each in clfixer.check(source, target="apple").findings] == ["unsupported-extension"]


@pytest.mark.parametrize(
    ("text", "cured"),
    [
        (f"{FP16}@ half4 h = v[0]; h = h * 0.5; v[1] = h.x;", "h * (half)0.5;"),
        (f"{FP16}@ half h = v[0]; v[1] = max(h, 2049);", "(half)2049"),
        ("@ half h[2]; h[0] = v[0]; v[1] = h[0];", "cl_khr_fp16 : enable"),
    ],
)
def test_halves_are_cured_only_when_asked(text, cured):
    assert not clfixer.fix(kernel(text)).changed
    result = clfixer.fix(kernel(text), unsafe=True)
    assert result.findings == ()
    assert cured in result.source


def test_inline_goes_where_there_is_no_static():
    source = kernel("inline int one(void) { return 1; } @ u[0] = one();")
    assert clfixer.fix(source, std="CL1.1").source == source.replace("inline ", "")


@pytest.mark.parametrize("above", ["", "// Halves.\n\n", "/* Halves.\n\n*/ "])
def test_the_pragma_is_added_without_moving_a_line(above):
    source = above + kernel("half h = v[0]; half2 g = h; v[1] = g.x;").lstrip()
    result = clfixer.fix(source, unsafe=True)
    assert (result.findings, result.source.count("\n")) == ((), source.count("\n"))
    assert result.source.count("cl_khr_fp16 : enable") == 1


def test_a_helper_in_a_header_gets_the_address_space(tmp_path):
    (tmp_path / "first.h").write_text(FIRST + "\n")
    result = clfixer.fix(kernel('#include "first.h"\n@ v[0] = first(v);'), path=tmp_path / "k.cl")
    assert result.findings == ()
    assert "first(global const float *p)" in result.source


def test_errors_that_hide_one_another_are_all_fixed():
    source = kernel(
        f"const float scale[2] = {{1, 2}};\n{FIRST}\n"
        "float lowest(float *p) { local float t[2]; t[0] = max(*p, 0); return pow(2.0, t[0]); }\n"
        "@ v[0] = fmax(first(scale) * scale[1], 0.5) + lowest(v);"
    )
    assert clfixer.fix(source).findings == ()
