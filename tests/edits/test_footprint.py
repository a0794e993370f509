"""Which inputs a fix rests on. `@` marks the place of an edit."""

import pytest

import clfixer
from clfixer.analysis.syntax.closure import Reachable
from clfixer.core.options import BuildOptions
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.footprint import inputs_of
from clfixer.frontend import Program, Span
from clfixer.frontend.parser import parse
from clfixer.targets import load_target

REAL = "#ifdef DP\ntypedef double real;\n#else\ntypedef float real;\n#endif\n"
CAT = "#define CAT(a, b) a ## b\n"


def inputs(text, basis, options="", headers=()):
    """`text` is a kernel's body, after what stands before a `$`."""
    before, _, body = text.rpartition("$")
    source = f"{before}\nkernel void k(global int *p, int n)\n{{\nint x = p[0];\n{body}\n}}\n"
    at = source.index("@")
    program = Program(source.replace("@", "").encode(), "/k.cl", BuildOptions.parse(options), headers)
    with parse(program, load_target("portable")) as unit:
        assert not unit.errors, unit.errors[0].message
        span = Span(unit.main, at, at)
        found = inputs_of(unit, Fix("", (Edit(span, b""),), basis=basis), span)
        return " ".join(sorted(map(bytes.decode, found)))


def under(test, text):
    return f"\n#if {test}\n{text}\n#endif\n"


# The text, its options, the inputs, and the least basis that rests on them.
DIFFERING = [
    ("p[0] = @x + (T)1;", "-DT=int", "T", Basis.DECLARATIONS),
    ("@T y = 1;", "'-DT=const int'", "T", Basis.SYNTAX),
    (under("A", "if (n)") + "@x = 1;", "", "A", Basis.SYNTAX),
    (under("A", "extern constant int t[];") + "@constant int t[1] = {1};$", "", "A", Basis.SYNTAX),
    (
        under("A", "#define P(n) int n(void);\n#else\n#define P(n)")
        + "P(f) int g(void);\n@int f(void) { return 1; }$",
        "",
        "A",
        Basis.SYNTAX,
    ),
    (
        "#define T_0 int\n#define CAT(a, b) a ## b\n#define J(a, b) CAT(a, b)\n$ J(T_, N) y = 1; p[0] = @y;",
        "-DN=0",
        "N",
        Basis.USES,
    ),
    ("int @f(int a) { return a; }$ x = OP(x);", "-DOP=abs", "OP", Basis.USES),
    ("@int y = 1; x = 2; EXTRA", "-DEXTRA=", "EXTRA", Basis.SYNTAX),
    (
        "typedef struct { int a;@ } P; typedef struct { P p; } W;$" + under("A", "W w = {1};"),
        "",
        "A",
        Basis.USES,
    ),
    ("typedef struct { int a[N]; int b;@ } P;$", "-DN=2", "N", Basis.CONSTANTS),
    (under("A", "typedef int *I;\n#else\ntypedef int I;") + "$ I y = 0; p[0] = @!y;", "", "A", Basis.USES),
    (
        under("A", "#define S static\n#else\n#define S") + "S @inline int f(void) { return 1; }$",
        "",
        "A",
        Basis.SYNTAX,
    ),
    (under("A", "extern int f(void);") + "@inline int f(void) { return 1; }$", "", "A", Basis.SYNTAX),
    ("p[0] = @x" + under("A", "+ 1") + ";", "", "A", Basis.SYNTAX),
    ("#define TWICE(a) @(a) * 2\n$ x = TWICE(x);" + under("A", "x = TWICE(0.5f);"), "", "A", Basis.SYNTAX),
    (REAL + "$ real y = 1; p[0] = @y;", "", "DP", Basis.DECLARATIONS),
    (REAL + "typedef struct { real a; } S;$ S s = {1}; p[0] = @s.a;", "", "DP", Basis.DECLARATIONS),
    (REAL + "real f(void) { return 1; }$ p[0] = @f();", "", "DP", Basis.DECLARATIONS),
    (REAL + CAT + "$ CAT(re, al) y = 1; p[0] = @y;", "", "DP", Basis.DECLARATIONS),
    (REAL + "$ real y = 1; __auto_type z = y; p[0] = @z;", "", "DP", Basis.DECLARATIONS),
    ("#define U T\n$ U y = 1, z = 2; p[0] = @z;", "-DT=int", "T", Basis.DECLARATIONS),
    ("#ifndef T\n#define T int\n#endif\n$ T y = 1; p[0] = @y;", "", "T", Basis.DECLARATIONS),
    (under("A", "const\n#else\nvolatile") + "int y = 1; p[0] = @y;", "", "A", Basis.USES),
    ("{" + under("A", "float x = 1;") + "p[0] = @x; }", "", "A", Basis.USES),
    ("@int y = 1; p[0] = y;" + under("A", "y = 2;"), "", "A", Basis.USES),
    (
        under("A", "#define T(a) a = 1\n#else\n#define T(a)") + "$ @int y = 1; T(y);",
        "",
        "A",
        Basis.USES,
    ),
    ("int f(@int a) { return a; }$ x = f(1);" + under("A", "x = f(2);"), "", "A", Basis.USES),
    ("void f(int *q) { @int y = 1;" + under("!A", "}\n#else\n*q = y; }") + "$", "", "A", Basis.USES),
    (
        "#ifndef HAVE\n#define HAVE\ntypedef int I;\n#endif\n$ I y = 1; p[0] = @y;",
        "",
        "HAVE",
        Basis.DECLARATIONS,
    ),
    (
        under("A", "#define OWN float x = 1;\n#else\n#define OWN") + "$ { OWN n++; p[0] = @x; }",
        "",
        "A",
        Basis.USES,
    ),
    ("{" + under("A", "float (*x)[2];") + "p[0] = !@x; }", "", "A", Basis.USES),
    (under("A", "#define V (x * M)\n#else\n#define V x") + "$ p[0] = @V;", "-DM=2", "A", Basis.SYNTAX),
    ("typedef @int I;$ I y = 1;" + under("A", "y = 2;"), "", "A", Basis.USES),
    ("int f(@int a) { return a; }" + under("A", '#include "more.cl"') + "$", "", "A", Basis.USES),
    (
        "__attribute__((overloadable)) int f(float a) { return 1; }"
        + under("A", "__attribute__((overloadable)) int f(int a) { return 2; }")
        + "$ p[0] = @f(x);",
        *("", "A", Basis.USES),
    ),
    ("p[0] = @x * N;", "-DN=3", "N", Basis.CONSTANTS),
    ("const int m = N; p[0] = @x * m;", "-DN=3", "N", Basis.CONSTANTS),
    ("enum { A = N, B };$ p[0] = @x * B;", "-DN=3", "N", Basis.CONSTANTS),
    ("int t[N]; p[0] = @x * sizeof t;", "-DN=3", "N", Basis.CONSTANTS),
    ("p[@x * N] = 1;", "-DN=3", "N", Basis.CONSTANTS),
    (
        "#define B A\n" + under("B", "#define N 1\n#else\n#define N 2") + "$ p[0] = @N;",
        "",
        "A",
        Basis.CONSTANTS,
    ),
    ("p[N] = @x;", "-DN=3", "N", Basis.VALUES),
    ("int y = x & N; p[0] = @y;", "-DN=3", "N", Basis.VALUES),
    (under("!A", "x &= 255;") + "p[0] = @x;", "", "A", Basis.VALUES),
    (under("A", "x = 1000;") + "p[0] = @x;", "", "A", Basis.VALUES),
    (under("A", "if (n)") + "x &= 255; p[0] = @x;", "", "A", Basis.VALUES),
    ("if (N) { n = 1; } else { x &= 255; } p[0] = @x;", "-DN=0", "N", Basis.VALUES),
    ("do x++; while (N); p[0] = @x;", "-DN=0", "N", Basis.VALUES),
    (under("!A", "if (n > 9) return;") + "p[0] = @n;", "", "A", Basis.VALUES),
    ("for (;;) { if (N) break; } p[0] = @x;", "-DN=1", "N", Basis.VALUES),
    (under("A", "#define STEP x++\n#else\n#define STEP") + "$ STEP; p[0] = @x;", "", "A", Basis.VALUES),
    ("STEP(x); p[0] = @x;", "'-DSTEP(a)='", "STEP", Basis.USES),
    ("#define WHEN(c) if (c)\n$ WHEN(N) { n++; x = 1; } p[0] = @x;", "-DN=1", "N", Basis.VALUES),
    ("#define WHEN(c) if (c)\n$ WHEN(N) n++; else x = 1; p[0] = @x;", "-DN=1", "N", Basis.VALUES),
    ("#define UNROLL\n$ UNROLL for (; n < N; n++) { p++; x = 1; } x = @x;", "-DN=1", "N", Basis.VALUES),
    ("again: do { n++; x++; } while (N); p[0] = @x;", "-DN=0", "N", Basis.VALUES),
    ("#define BEGIN if (N) {\n#define END }\n$ BEGIN n++; x = 1; END p[0] = @x;", "-DN=1", "N", Basis.VALUES),
    *(
        ("#define SET(a, b) a = b\n$" + under("A", write) + "p[0] = @x;", "", "A", Basis.VALUES)
        for write in ("x <<= 1;", "--x;", "(x)++;", "n = f(&x);", "SET(x, 1);", "UNSEEN(x, 1);", "*p++ = 1;")
    ),
    ("typedef int I;$" + under("A", "typedef long I;") + "I y = 1; p[0] = @y;", "", "A", Basis.DECLARATIONS),
    (under("A", "typedef struct { int a; } I;\n#else\ntypedef int I;") + "$ @I y;", "", "A", Basis.USES),
    (REAL + "real f(int a) { a++; return @a; }$", "", "DP", Basis.DECLARATIONS),
    (
        "#ifndef HAVE\n#define HAVE\n#define HOOK\n#endif\n$ @int y = 1; x = 2; HOOK",
        *("", "HAVE HOOK", Basis.SYNTAX),
    ),
    (
        under("A", "#define OWN(a) float a = 1;\n#else\n#define OWN(a)")
        + "#define ALIAS OWN(x)\n$ { ALIAS n++; p[0] = @x; }",
        *("", "A", Basis.USES),
    ),
    ("#define N 1" + under("A", '#include "settings.h"') + "$ p[0] = @N;", "", "A", Basis.CONSTANTS),
    (
        under("A", '#define LOG(a) printf("%d", a++)\n#else\n#define LOG(a)') + "$ LOG(x); p[0] = @x;",
        *("", "A", Basis.VALUES),
    ),
    (under("A", "typedef struct { int a; } I, *P;\n#else\ntypedef int I;") + "$ @I y;", "", "A", Basis.USES),
    (under("A", "#define N 8 + 1\n#else\n#define N 9") + "$ p[0] = @N / x;", "", "A", Basis.SYNTAX),
    (under("A", "#define N (8 + 1)\n#else\n#define N -9") + "$ p[0] = @N / x;", "", "A", Basis.CONSTANTS),
    (
        under("A", "#define STEP(a) { int t = a; a = t + 1; }\n#else\n#define STEP(a)")
        + "$ STEP(x); p[0] = @x;",
        *("", "A", Basis.VALUES),
    ),
    *(
        ("enum { K = 3 };$" + under("A", rival) + "p[0] = @K;", "", "A", Basis.USES)
        for rival in ("const int K = 9;", "enum { K = 9 };", "int K __attribute__((unused)) = 9;")
    ),
    ("{" + under("A", "struct { int a[2]; } x;") + "p[0] = sizeof @x; }", "", "A", Basis.USES),
    (
        "struct S { int a; };$" + under("A", "struct S { long a; };") + "p[0] = @sizeof(struct S);",
        *("", "A", Basis.USES),
    ),
    ("{ OWN n++; p[0] = @x; }", "-DOWN=", "OWN", Basis.USES),
    ("#define OWN(a) float a = 1;\n$ {" + under("A", "OWN(x)") + "; p[0] = @x; }", "", "A", Basis.USES),
    ("int @f(int a) { return a; }\nMORE\n$", "-DMORE=", "MORE", Basis.USES),
    ("__auto_type y = N; p[0] = @y;", "-DN=1", "N", Basis.DECLARATIONS),
    (
        CAT
        + "#define J(a, b) CAT(a, b)\n#define F_0\n#define F_1 __attribute__((overloadable)) int f(long);\n"
        "__attribute__((overloadable)) int f(int a) { return a; }\nJ(F_, N)\n$ p[0] = @f(x);",
        *("-DN=0", "N", Basis.USES),
    ),
    ("int f(int a) { return a & N; }$ p[0] = @f(x);", "-DN=3", "N", Basis.VALUES),
    ("int f(int a) { return @a; }$ p[0] = f(N);", "-DN=3", "N", Basis.VALUES),
    ("int f(int a) { return @a; }$ p[0] = f(1);" + under("A", "p[0] = f(x);"), "", "A", Basis.VALUES),
]


@pytest.mark.parametrize(("text", "options", "expected", "least"), DIFFERING)
def test_a_fix_rests_on_what_its_basis_takes_in(text, options, expected, least):
    assert [inputs(text, basis, options) for basis in Basis] == [
        expected * (basis >= least) for basis in Basis
    ]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("p[0] = @x; n = N;", "-DN=3"),
        ("p[0] = @x;" + under("DEBUG", "n = 1;"), ""),
        ("p[0] = @x;" + under("DEBUG", 'printf("%d", x); p[1] = x + 1; if (x > 9) n = p[x];'), ""),
        ("#define LOG(a) do { a++; } while (N)\n$ LOG(n); p[0] = @x;", "-DN=0"),
        (under("A", '#define LOG(a) printf("%d", a)\n#else\n#define LOG(a)') + "$ LOG(x); p[0] = @x;", ""),
        ("int @f(int a) { return a; }\nINLINE int g(void) { return 1; }$", "-DINLINE="),
        (REAL + "real f(real x) { return x; }$ p[0] = @x;", ""),
        (under("A", "int f(int x) { return x; }") + "$ p[0] = @x;", ""),
        ("#ifndef G_H\n#define G_H\ntypedef int I;\n#endif\n$ I y = 1; p[0] = @y;", ""),
        ("#if !defined(G_H)\n#define G_H 1\ntypedef int I;\n#endif\n$ I y = 1; p[0] = @y;", ""),
        ("#define N 4\n" + under("N > 2", "typedef int I;") + "$ I y = 1; p[0] = @y;", ""),
        ("@int y = 1; p[0] = y;" + under("0", "y = 2;") + under("A", "n = 1;"), ""),
        (under("!A", "@int y = 1; p[0] = y;\n#else\nfloat y = 2; p[0] = y;"), ""),
        (under("!A", "#define M 3\nint y = M; p[0] = @y;\n#else\n#define M 4"), ""),
    ],
)
def test_what_differs_elsewhere_does_not_count(text, options):
    assert inputs(text, Basis.VALUES, options) == ""


@pytest.mark.parametrize(
    ("include", "options", "expected"),
    [
        ('#include "t.h"', "", ""),
        (under("!A", '#include "t.h"'), "", "A"),
        ("#include H", "'-DH=\"t.h\"'", "H"),
    ],
)
def test_a_header_is_under_the_condition_of_its_include(include, options, expected):
    headers = (("/t.h", b"#ifndef T_H\n#define T_H\ntypedef int I;\n#endif\n"),)
    assert inputs(f"{include}\n$ I y = 1; p[0] = @y;", Basis.DECLARATIONS, options, headers) == expected


@pytest.mark.parametrize(
    ("text", "header", "expected"),
    [
        ('#ifndef N\n#include "t.h"\n#endif\n', "#define N 1", "N"),
        ('#include "t.h"\n#define M N\n', "#ifndef N\n#define N 1\n#endif", "N"),
        ('#define N 2\n#include "t.h"\n', "#ifndef N\n#define N 1\n#endif", ""),
        ('#include "t.h"\n#ifndef N\n#define N 1\n#endif\n', "#define N 2", ""),
    ],
)
def test_only_an_earlier_definition_keeps_the_host_from_setting_a_macro(text, header, expected):
    body = "$ p[0] = @N;\n#undef N"
    assert inputs(text + body, Basis.CONSTANTS, headers=(("/t.h", header.encode()),)) == expected


@pytest.mark.parametrize(("first", "expected"), [(1, "A"), (3, "")])
def test_a_header_that_is_read_twice_has_the_arms_of_both_readings(first, expected):
    headers = (("/t.h", under("M == 1", under("A", "int g(void) { return f(1); }")).encode()),)
    twice = f'#define M {first}\n#include "t.h"\n#undef M\n#define M 2\n#include "t.h"\n'
    assert inputs(f"int @f(int a) {{ return a; }}\n{twice}$", Basis.USES, headers=headers) == expected


def test_a_header_in_a_function_may_use_its_variables():
    headers = (("/t.h", under("A", "p[1] = y;").encode()),)
    assert inputs('@int y = 1;\n#include "t.h"', Basis.USES, headers=headers) == "A"


def test_a_namespace_holds_overloads_as_program_scope_does():
    source = "namespace a { __device__ int f(long x);" + under("A", "__device__ int f(int x);")
    source += "__global__ void k(int *p) { *p = f(*p); } }"
    with parse(Program(source.encode(), "/k.hip"), load_target("rdna")) as unit:
        span = Span(unit.main, source.index("f(*p)"), source.index("(*p)"))
        assert inputs_of(unit, Fix("", (Edit(span, b"f"),), basis=Basis.USES), span) == {b"A"}


@pytest.mark.parametrize(
    ("statement", "expected"), [("*p = (T)(n / 3);", ""), ("*p = M(1) + n / 3;", ""), ("*p = M(n / 3);", "M")]
)
def test_a_fix_can_rest_on_one_expression(statement, expected):
    source = f"kernel void k(global int *p, int n) {{ {statement} }}".encode()
    with parse(
        Program(source, options=BuildOptions.parse("-DT=int -DM(a)=a")), load_target("portable")
    ) as unit:
        span = Span(unit.main, source.index(b"n / 3"), source.index(b"3") + 1)
        fix = Fix("", (Edit.before(span, b"("),), basis=Basis.DECLARATIONS, within=span)
        assert b"".join(inputs_of(unit, fix, span)).decode() == expected


def test_each_step_is_searched_once_however_many_fixes_reach_it():
    graph = {1: [2, b"A"], 2: [3], 3: [2, 4, b"B"], 4: [], 5: [3]}
    reachable = Reachable(graph.pop)
    assert [reachable.names_from([each]) for each in (1, 2, 4, 5)] == [{b"A", b"B"}, {b"B"}, set(), {b"B"}]


def test_an_assumption_names_the_first_few_macros():
    names = [f"N{each}" for each in range(10)]
    source = f"kernel void k(global uchar *p) {{ *p = min(*p, {' + '.join(names)}); }}"
    [finding] = clfixer.check(source, defines=dict.fromkeys(names, 1)).findings
    assert finding.fix.assumption.endswith("`N5`, `N6` and 3 more macros are the same in every build")
