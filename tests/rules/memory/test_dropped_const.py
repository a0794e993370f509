import subprocess
import sys

import numpy as np
import pytest
from harvest_clfft import Plan, build_driver
from rule_checks import findings, fixed, kernel, withheld

import clfixer

RULE = "dropped-const"
GET = "static float get(global float *p) { return p[1]; }"


@pytest.mark.parametrize(
    ("before", "body", "expected"),
    [
        ("", "global float *p; p = in + i; out[i] = *p;", "const global float *p;"),
        ("", "global float *p = in, *q = p + 1; out[i] = *q;", "const global float *p = in, *q"),
        (
            "",
            "global float *a = out, *p = in, *b = a; b[i] = *p;",
            "out; const global float *p = in; global float *b",
        ),
        (
            "",
            "global float *p = in; global float *q = i & 1 ? p : out + 99; out[i] = *q;",
            "const global float *q",
        ),
        ("", "global float *p = in; global float *q = &p[i]; out[i] = *q++;", "const global float *q"),
        ("", "global float *p, *q; q = p = in; out[i] = q[i];", "const global float *p, *q"),
        ("", "global float *p = in; out[i] = vload4(i, p).y + (p != out);", "const global float *p"),
        ("", "global void *p = in; out[i] = *(global float *)p;", "(const global float *)p"),
        ("", "global float *rows[2] = {in, in + 8}; out[i] = rows[i & 1][i];", "const global float *rows"),
        ("", "for (global float *p = in; p < in + n; p++) out[i] += *p;", "(const global float *p"),
        (
            "",
            "const float t[2][2] = {{1, 2}, {3, 4}}; float (*r)[2] = t; out[i] = r[1][i & 1];",
            "const float (*r)",
        ),
        (GET, "out[i] = get(in + i) + get(out + 99);", "get(const global float *p)"),
        (f"static float get(global float *);\n{GET}", "out[i] = get(in);", "get(const global float *);"),
        (
            "static float get(global float p[]) { return p[1]; }",
            "out[i] = get(in);",
            "(const global float p[])",
        ),
        (
            "static global float *row(global const float *p) { return p + 2; }",
            "global float *q = row(in); out[i] = q[i];",
            "const global float *q",
        ),
        (
            "typedef struct { int n; global float *p; } S;",
            "S s = {1, in}; out[i] = s.p[i];",
            "const global float *p;",
        ),
        (
            "struct S { global float *o, *p; };",
            "struct S s = {.p = in, .o = out}; s.o[i] = s.p[i];",
            "*o; const",
        ),
        (
            "typedef global float *Row;",
            "Row p = in; Row o = out; o[i] = p[i];",
            "const global float * p = in; Row o",
        ),
        (
            "#define FIELD .p\nstruct S { global float *o, *p; };",
            "struct S s = {FIELD = in}; out[i] = s.p[i];",
            "*o; const",
        ),
        ("#define T float\n#define G global", "G T *p = in; out[i] = p[i];", "const G T *p"),
        (
            "#define ADD(from) { global float *p = from; out[i] += p[i]; }",
            "ADD(in) ADD(out + 99)",
            "{ const global float *p = from;",
        ),
    ],
)
def test_const_is_carried_forward(before, body, expected):
    assert expected in fixed(RULE, kernel(body, before))


@pytest.mark.parametrize(
    ("before", "body", "reason"),
    [
        ("", "global float *p = in; p[i] = 1;", "writes through"),
        ("", "global float *p = in; out[i] = p[i] = 1;", "writes through"),
        ("", "global float *p = in; out[i] = p[i]++;", "writes through"),
        ("", "global float *p = in; global float *q = i ? p : out; *q += 1;", "writes through"),
        ("", "global float *p = in; ((global float2 *)p)->x = 1;", "writes through"),
        ("", "global float *p = in; vstore2((float2)1, 0, p);", "`vstore2` may write"),
        ("", "global float *p = in; out[i] = fract(1.5f, &p[i]);", "`fract` may write"),
        ("", "global float *p = in; atomic_xchg(p, 1.0f);", "`atomic_xchg` may write"),
        ("", "local float t[8]; global float *p = in; async_work_group_copy(p, t, 8, 0);", "may write"),
        ("", "global float *p = in; global float **q = &p; **q = 1;", "address of the pointer"),
        ("", "global float *p; global float **q = &p; *q = in;", "stored through another pointer"),
        ("", "out = in;", "signature of kernel `k`"),
        ("static void set(global float *p) { *p = 1; }", "set(in);", "writes through"),
        ("float get(global float *p);", "out[i] = get(in);", "not seen"),
        (GET.replace("static", "__attribute__((overloadable))"), "out[i] = get(in);", "overloadable"),
        ("struct S { global float *p; };", "struct S a = {in}, b = {out}; *b.p = *a.p;", "writes through"),
        ("#define SET(x) x = 1", "global float *p = in; SET(p[i]);", "writes through"),
        ("#define AT p[i]", "global float *p = in; AT = 1;", "writes through"),
        ("", "for (global float *p = in, *o = out; p < in + n; p++) *o += *p;", "cannot be split"),
        (
            "#define EACH for (\n#define END )",
            "EACH global float *p = in, *o = out; n--; END *o++ = *p;",
            "split",
        ),
        ("", "global float *p = in; (p[i]) = 1;", "writes through"),
        ("", "global float *p = in; out[i] = __extension__ p[i] = 1;", "cannot be followed"),
        ("", "global float *p = in; typedef __typeof__(p) T; T q = out; *q = *p;", "cannot be followed"),
        ("", "global float *p = in; *(global float *[]){p}[0] = 1;", "cannot be followed"),
        ("", "__typeof__(&out[0]) p = in; out[i] = *p++;", "taken from another"),
        ("", "global float *p = in; __auto_type q = p; out[i] = *q++;", "taken from another"),
        ("typedef global int *Row;", "typedef global float *Row; Row p = in; out[i] = *p;", "typedef hides"),
        ("", "volatile global float *v = out; global float *p = v;", "only a `const`"),
    ],
)
def test_the_fix_is_withheld(before, body, reason):
    assert reason in withheld(RULE, kernel(body, before))


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("", "global float *p = in;\n#ifdef A\n*p = 0;\n#endif\nout[i] = *p;"),
        ("#ifdef A\n#define SET(x) x = 0\n#else\n#define SET(x)\n#endif", "global float *p = in; SET(*p);"),
        ("#ifdef A\n#define SET *p = 0\n#else\n#define SET\n#endif", "global float *p = in; SET;"),
        ("struct S { global float *p; };", "struct S s = {in};\n#ifdef A\n*s.p = 0;\n#endif\n"),
        (f"#ifdef A\nstatic float get(global float *p);\n#endif\n{GET}", "out[i] = get(in);"),
        ("#define P(from) global float *p = from", "P(in);\n#ifdef A\n{ P(out); *p = 0; }\n#endif\n"),
        ("#ifdef A\ntypedef global int *R;\n#else\ntypedef global float *R;\n#endif", "R p = in;"),
        (
            f"#ifdef A\n#define GET(p) (*p = 0)\n#else\n#define GET get\n#endif\n{GET}",
            "global float *q = in; out[i] = GET(q);",
        ),
        (
            f"#ifdef A\n{GET.replace('p[1]', '*p = 0')}\n#else\n{GET}\n#endif",
            "global float *q = in; out[i] = get(q);",
        ),
        (
            "static void f(const global float *c) { global float *p = c; global float *q = p;\n"
            "#ifdef A\n*q = 0;\n#endif\n}",
            "f(in);",
        ),
    ],
)
def test_a_write_in_another_build_makes_the_fix_unsafe(before, body):
    assert "`A` is the same" in findings(RULE, kernel(body, before))[0].fix.assumption


@pytest.mark.parametrize(
    "body",
    [
        "float &r = p[1]; r = 1;",
        "set(*p);",
        "auto q = p; *out = *q++;",
        'asm("" : "=v"(p[0]));',
        "*out = is_writable(p);",
        "*out = sizeof(Size<decltype(p)>);",
        "*out = ((Cell *)p)->get();",
        "auto f = [=] { *p = 1; }; f();",
        "\n#ifndef __HIP_DEVICE_COMPILE__\n*p = 1;\n#endif\n",
    ],
)
def test_the_fix_is_withheld_in_hip(body):
    source = f"""static __device__ void set(float &x) {{ x = 1; }}
        __device__ int is_writable(const float *) {{ return 0; }}
        __device__ int is_writable(float *) {{ return 1; }}
        template <class T> struct Size {{ char c; }};
        template <> struct Size<float *> {{ int i; }};
        struct Cell {{ __device__ int get() {{ return 1; }} __device__ int get() const {{ return 0; }} }};
        __global__ void k(const float *in, float *out) {{ float *p = (float *)in; {body} }}"""
    assert "not fixed" in withheld("pointer-cast", source)


def test_const_is_right_for_any_number_type():
    source = kernel("const T t[2] = {1, 2}; T *p = t; out[i] = p[i & 1];")
    assert "const T *p" in fixed(RULE, source, options="-DT=int")


def test_sound_code_draws_nothing():
    assert not findings(RULE, kernel("global const float *p = out; p = in; out[i] = *p;"))


def test_it_is_an_error_under_werror():
    source = kernel("global float *p = in; out[i] = *p;")
    assert [each.severity for each in findings(RULE, source)] == ["warning"]
    assert [each.severity for each in findings(RULE, source, options="-Werror")] == ["error"]


@pytest.mark.parametrize("plan", [Plan((60,), double=True), Plan((8192,), "r2c")])
def test_clfft_plans_lose_the_warning_and_keep_their_results(plan, tmp_path):
    program = [build_driver(tmp_path), "run", *plan.arguments]
    data = np.random.default_rng(2).uniform(-1, 1, 8192).astype("f8" if plan.double else "f4").tobytes()
    hook = [sys.executable, "-m", "clfixer", "run", "--target", "portable", "--dump", tmp_path / "dump", "--"]
    plain, hooked = (
        subprocess.run(command, input=data, capture_output=True, check=True).stdout
        for command in (program, [*hook, *program])
    )
    assert any(plain)
    assert hooked == plain
    originals = list((tmp_path / "dump").glob("*.cl"))
    assert any(findings(RULE, path.read_text()) for path in originals)
    for path in originals:
        assert not clfixer.check((path.parent / "fixed" / path.name).read_text()).findings
