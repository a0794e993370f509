"""Each fix of the portability rules gives a program that builds cleanly and computes the right value."""

import re
import subprocess
from functools import cache
from typing import NamedTuple

import numpy as np
import pyopencl as cl
import pytest
from respelling import WAYS, respelled
from running import build, queue

import clfixer
from clfixer.rules import all_rules

SIZE = 8
I = np.arange(SIZE)  # noqa: E741
V = I + 1.0
"""What the buffers `v`, `c` and `h` hold."""
# Barriers have tests of their own, and the fixes of pointer-cast do not bear on these.
RULES = [name for name, rule in all_rules().items() if rule.default and "barrier" not in name]


class Case(NamedTuple):
    rule: str
    text: str
    """What goes above the kernel, an `@`, and its body. A `$` keeps names apart when all are built as one."""
    expected: object
    is_safe: bool = True


SPACE, LOCAL, DOUBLE = "address-space-mismatch", "misplaced-local", "double-literal"
MIRROR = "tile[i] = x; barrier(CLK_LOCAL_MEM_FENCE); "
CASES = [
    Case(SPACE, "static float f$(const float *p) { return p[0]; } @ r = f$(v + i);", V),
    Case(SPACE, "static float f$(const float p[]) { return p[1]; } @ r = f$(c);", 2),
    Case(
        SPACE,
        """static float f$(const float *, int); static float g$(const float *q) { return f$(q, 2); }
        static float f$(const float *p, int n) { const float *at = p + n; return *at; } @ r = g$(v);""",
        3,
    ),
    Case(SPACE, "@ const float *a = v, *b = v + 1; r = a[i] + *b;", V + 2),
    Case(SPACE, "@ const float *p; p = v + i; r = *p;", V),
    Case(SPACE, "@ const float *p[2]; p[0] = v; p[1] = v + 2; r = *p[i & 1];", 1 + 2 * (I & 1)),
    Case(SPACE, "static const float *f$(global const float *p) { return p + 1; } @ r = *f$(v);", 2),
    Case(
        SPACE,
        "#define T$ float\nstatic T$ f$(const T$ *p) { return *p; }\n#define F$(p) f$(p)\n@ r = F$(v);",
        1,
    ),
    Case(SPACE, "#define DEF$(T) static T f$(const T *p) { return *p; }\nDEF$(float)\n@ r = f$(v);", 1),
    Case(SPACE, "typedef struct { const float *p; } S$; @ S$ s; s.p = v; r = s.p[i];", V),
    Case(SPACE, "static void f$(float *p) { *p = 4; } @ local float t[8]; f$(t + i); r = t[i];", 4),
    Case("pointer-cast", "#define T$ float\n#define AT$(p) (*(const T$ *)(p))\n@ r = AT$(v + 1);", 2),
    Case(
        "address-space-on-value",
        "static float f$(__constant float a, global const int n) { return a + n; } @ r = f$(x, 1);",
        V + 1,
    ),
    Case("address-space-on-value", "@ global float y = v[i]; r = y;", V),
    Case("rgba-component", "@ float4 p = (float4)(1, 2, 3, x); p.rg = p.ab; r = p.r * p.g;", 3 * V),
    Case("pointer-cast", "@ const float2 *p = (const float2 *)v; r = p[1].y;", 4),
    Case(
        "array-parameter",
        """static float f$(float m[2][2]); static float f$(float m[2][2]) { return m[1][0]; }
        static float g$(float (*m)[2]) { return f$(m); } @ float m[2][2] = {{1, 2}, {x, 4}}; r = g$(m);""",
        V,
    ),
    Case(
        "access-qualifier",
        "#define IN$ __read_only\nstatic float f$(IN$ global const float *p) { return *p; } @ r = f$(v);",
        1,
    ),
    Case(
        "program-scope-variable",
        """static const float t$[2] = {3, 5}; float gain$ = 2;
        static float f$(const float *p, int n) { return p[n]; } @ r = gain$ * f$(t$, i & 1);""",
        6 + 4 * (I & 1),
    ),
    Case("program-scope-variable", "const int n$ = 2; @ float a[n$] = {x, 1}; r = a[0] + a[1];", V + 1),
    Case(
        "static-variable",
        "static float f$(int n) { static const float t[2] = {3, 5}; return t[n]; } @ r = f$(1);",
        5,
    ),
    Case(
        "constant-in-function",
        "static float f$(int n) { __constant float t[2] = {3, 5}; return t[n]; } @ r = f$(1);",
        5,
    ),
    Case("constant-in-function", "@ constant float twice = 2 * x; r = twice;", 2 * V),
    Case("constant-in-function", "@ if (x > 0) { constant const int n = 3; r = n; }", 3),
    Case(LOCAL, f"@ {{ local float tile[8]; {MIRROR} r = tile[7 - i]; }}", V[::-1]),
    Case(
        LOCAL,
        f"@ float tile = 1; {{ local float tile[8]; {MIRROR} r = tile[7 - i]; }} r += tile;",
        V[::-1] + 1,
    ),
    Case(
        LOCAL,
        f"""#define N$ 8
        static float f$(float x, int i) {{ local float tile[N$], other[2][N$]; other[1][i] = 1; {MIRROR}
            return tile[7 - i] + other[1][0]; }}
        static float g$(float x, int i) {{ float tile = 2; return f$(x, i) * tile; }} @ r = g$(x, i);""",
        2 * V[::-1] + 2,
    ),
    Case(
        LOCAL,
        """static float f$(void) { local float one; if (get_local_id(0) == 0) one = 5;
        barrier(CLK_LOCAL_MEM_FENCE); return one; } @ r = f$();""",
        5,
    ),
    Case(DOUBLE, "@ r = pow(2.0, x) + fmax(x, 1.0 / 4.0);", 2**V + V),
    Case(DOUBLE, "@ r = clamp(x * 0.5, 1.0f, 2.0f);", np.clip(V / 2, 1, 2)),
    Case(DOUBLE, "@ r = clamp(x, 2, 3.0);", np.clip(V, 2, 3)),
    Case(DOUBLE, "@ float2 z = x; z *= 0.5; z = z * sqrt(4.0) + -1.0; r = z.y;", V - 1),
    Case(DOUBLE, "@ float2 z = x; r = (z * M_PI).x;", V * np.pi),
    Case(DOUBLE, "@ float2 z = x; r = (z > 2.5 ? z : 0.0).x;", V * (V > 2.5)),
    Case(DOUBLE, "#define GAIN$(a) pow(2.0, a)\n@ r = GAIN$(x) + GAIN$(1.0f);", 2**V + 2),
    Case(DOUBLE, "#define K$ 0.1\n@ float2 z = x; r = (z * K$).x + (sizeof(K$) != 8);", V / 10),
    Case(DOUBLE, "#define MUL$(a, b) ((a) * (b))\n@ float2 z = x; r = MUL$(z, 0.5).x;", V / 2),
    Case(DOUBLE, "@ float2 z = x; r = (z * (1e300 / 1e299)).x;", 10 * V),
    Case(DOUBLE, "@ r = x * M_PI_2;", V * np.pi / 2, is_safe=False),
    Case(
        "mixed-arguments",
        "@ r = max(x - 3, 0) + min((uint)i, 2) + clamp(x, -1, 2);",
        np.maximum(V - 3, 0) + np.minimum(I, 2) + np.minimum(V, 2),
    ),
    Case("mixed-arguments", "@ r = sqrt(i * i) + pow(2, i);", I + 2**I, is_safe=False),
    Case("half-value", "#define STEP$ 2\n@ r = h[i / STEP$] * *h + *(h + 1);", V[I // 2] + 2),
    Case("half-value", "typedef struct { half d; } B$; @ global B$ *b = (global void *)h; r = b[i].d;", V),
    Case("half-value", "@ h[i] = h[i] * 2; h[i] = (int)vload_half(i, h) + 1; r = h[i];", 2 * V + 1),
    Case("missing-pragma", "@ local int n[8]; n[i] = i; atom_add(n + i, 2); r = n[i];", I + 2),
    Case(
        "long-long",
        "static long long int f$(long unsigned long a) { return a >> 60; } @ r = f$(i * (1ULL << 62) >> 1);",
        I % 4 * 2,
        is_safe=False,
    ),
    Case(
        "negative-to-unsigned",
        "@ float d = (x - 3.0f) * 2; uchar u = d; r = u;",
        np.maximum(V - 3, 0) * 2,
        False,
    ),
    Case(
        "negative-to-unsigned",
        "@ r = convert_uint2_rtn((float2)(x) - v[0] * 0 - 4.0f).x + (uint)-x;",
        np.maximum(V - 4, 0),
        False,
    ),
    Case(
        "negative-to-unsigned",
        "#define AS$(t, z) ((u##t)(z))\n@ r = AS$(int, -fabs(x)) + x;",
        V,
        False,
    ),
    Case(
        "vector-subscript",
        "@ float16 w = x; w[11] = 2; float2 a[2] = {x, x}; r = w[11] * a[1][0] + w.lo[3];",
        3 * V,
    ),
    Case("vector-subscript", "#define Y$(z) z[1]\nconstant int2 k$ = (int2)(3, 4); @ r = Y$(k$) + k$[0];", 7),
    Case(
        "vector-subscript",
        "static float f$(float2 *p, float2 q) { return (*p)[1] + q[0]; } @ float2 z = x; r = f$(&z, z);",
        2 * V,
    ),
    Case(
        "flat-initializer",
        "constant int2 t$[] = {1, -2, 3, 4}; @ r = t$[0].y + t$[1].x * x;",
        3 * V - 2,
        False,
    ),
    Case("flat-initializer", "@ uint2 t[2] = {1, 2, i, 4}; r = t[1].x + t[0].y;", I + 2, False),
    Case(
        "uninitialized-variable",
        "@ float sum[2]; float2 z; sum[1] += x; z.x += 1; r = sum[1] + z.x;",
        V + 1,
        False,
    ),
    Case("uninitialized-variable", "@ int bins[2]; bins[i & 1]++; r = bins[1];", I & 1, False),
    Case("comma-for-vector", "@ float2 z = (x, 2.0f); r = z.x;", V, False),
    Case(
        "inline-without-static",
        "inline float f$(float); float inline f$(float a) { return a + 1; } @ r = f$(x);",
        V + 1,
    ),
    Case(
        "inline-without-static",
        "#define DEF$(T) inline T f$(T a) { return a + 1; }\nDEF$(float)\n@ r = f$(x);",
        V + 1,
    ),
    Case(
        "builtin-redefined",
        "static int ctz(int); static int ctz(int a) { return a + 1; }\n"
        "#define Z$(a) ctz(a)\n@ r = Z$(i) + ctz(0);",
        I + 2,
    ),
    Case("uninitialized-variable", "@ float sum; if (x > 4) sum = x; r = sum;", V * (V > 4), is_safe=False),
    Case(
        "static-variable",
        "@ switch (i) { default: { static const int t[1][2] = {{3, 5}}; r = t[0][1]; } }",
        5,
    ),
    Case("static-variable", "@ static const float t[2] = {3, 5}; r = vload2(0, t).y;", 5),
    Case(
        "constant-in-function",
        """static __attribute__((overloadable)) float f$(float *p, float a) { return *p + a; }
        @ constant float t[2] = {3, 5}; r = f$(&x, t[1]);""",
        V + 5,
    ),
    Case("static-variable", "@ if (x > 0) { static const float t[2] = {3, 5}; r = t[1]; }", 5),
    Case(
        LOCAL,
        """#define TWICE$(a) (a + a)
        static float f$(float x, int i) { local float t[8]; t[i] = x; return t[i]; }
        @ r = TWICE$(f$(x, i));""",
        2 * V,
    ),
]


def program(number):
    above, _, body = CASES[number].text.replace("$", f"_{number}").rpartition("@")
    return f"""{above}
kernel void case_{number}(global float *out, global const float *v, constant float *c, global half *h)
{{
    int i = get_global_id(0);
    float x = v[i], r = 0;
    {body}
    out[i] = r;
}}
"""


@cache
def fixed(number):
    return clfixer.fix(program(number), unsafe=not CASES[number].is_safe, select=RULES)


@cache
def all_fixed():
    return "".join(fixed(number).source for number in range(len(CASES)))


@cache
def built():
    return build(all_fixed())


each_case = pytest.mark.parametrize("number", range(len(CASES)), ids=lambda n: f"{n}-{CASES[n].rule}")


@each_case
def test_the_fix_cures_the_fault_and_keeps_the_lines(number):
    case, result = CASES[number], fixed(number)
    assert result.findings == (), result.source
    assert {finding.fix.safe for finding in result.fixed if finding.rule == case.rule} == {case.is_safe}
    assert result.source.count("\n") == program(number).count("\n")


def assert_right_value(binary, number):
    arrays = [np.zeros(SIZE, np.float32), V.astype(np.float32), V.astype(np.float32), V.astype(np.float16)]
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(queue().context, flags, hostbuf=array) for array in arrays]
    cl.Kernel(binary, f"case_{number}")(queue(), (SIZE,), (SIZE,), *buffers)
    cl.enqueue_copy(queue(), arrays[0], buffers[0])
    np.testing.assert_allclose(arrays[0], CASES[number].expected, rtol=1e-5, err_msg=f"case {number}")


@each_case
def test_the_fixed_kernel_computes_the_right_value(number):
    assert_right_value(built(), number)


def test_the_fix_of_a_respelled_case_is_right_or_withheld():
    cured = {}
    for number, case in enumerate(CASES):
        way = WAYS[number % len(WAYS)]
        source = respelled(program(number), way, seed=number).source
        # All are built as one, so each needs its own names.
        source = re.sub("(?i)respelled_", rf"\g<0>{number}_", source)
        result = clfixer.fix(source, unsafe=not case.is_safe, select=RULES)
        if not result.findings:
            cured[number] = result.source
    assert len(cured) > len(CASES) // 2
    binary = build("".join(cured.values()))
    for number in cured:
        assert_right_value(binary, number)


@pytest.mark.parametrize("std", ["CL1.2", "CL3.0"])
def test_the_fixed_kernels_build_without_a_warning(std):
    command = ["clang-22", "-xcl", f"-cl-std={std}", "--target=spir64", "-Werror", "-fsyntax-only", "-"]
    result = subprocess.run(command, input=all_fixed(), text=True, capture_output=True, check=False)
    assert result.returncode == 0, result.stderr
