"""The printer: with no pass applied, the same LLVM IR; and a refusal for what it cannot print."""

from pathlib import Path

import pytest
from same_ir import llvm_ir, reprinted

from clfixer.core.options import BuildOptions
from clfixer.frontend.program import Program
from clfixer.lowering.ir.nodes import Unsupported
from clfixer.project.inputs import read_program
from clfixer.targets import load_target

TARGET = load_target("clvk-v3d")
CORPUS = Path(__file__).parents[2] / "corpus"

PROGRAMS = {
    "brackets": """
        kernel void k(global int *p, int a, int b, int c) {
            p[0] = a - (b - c) * -(-a) + - --b + (a << (b & c)) / (a, b) + (a ? b : c ? a : b) +
                ((a ? b : c) ? 1 : 2);
            p[1] = (a = b) + (a == (b < c)) + (a & b == c) + (a || b && c) + ((a || b) && c) +
                !(a > b) + sizeof(p[0]);
            *p++ = (*p)++ + (-2147483647 - 1) + 0xffffffffu + 'a' + (char)300 + (1L << 40) + 2[p] +
                ({ a += 2; a * b; });
        }""",
    "vectors in macros": """
        #define SPLAT(x) (float4)(x * 2)
        #define BACK(v) (v).wzyx
        #define LITERAL ((float4)(1, 2, p->xy))
        #define ARROW(q) q->zw
        kernel void k(global float4 *p, float s, int4 m) {
            float4 braced = {1, s, p[3].lo};
            p[0] = SPLAT(s + 1) + BACK(p[1]) + LITERAL + BACK(LITERAL) +
                braced + (float4)(ARROW(p), sizeof(p->xy), 0.1);
            float16 w = (float16)(p[0], p[1], p[2].even, p[2].odd, as_float4(m));
            p[1].s30 = w.sfA + w.hi.lo.hi;
            p[2] = m > 0 ? p[0] : (float4)(1e-40f, -0.0f, 3.4028235e38f, INFINITY);
        }""",
    "records and initialisers": """
        enum { N = 3 };
        typedef struct { int a[N]; struct { char x, y; }; union { float f; uint u; } v; } S;
        #pragma pack(push, 2)
        struct Packed { char c; int i; };
        #pragma pack(pop)
        struct Wide { char c; int i __attribute__((aligned(32))); };
        constant S table[] = {1, 2, 3, {4, 5}, {.u = 6}, [1].a[2] = 8, [1].y = 7, {1.5f * 2}};
        constant char text[8] = "a\\n\\"\\x80";
        kernel void k(global S *s, global struct Packed *p, global struct Wide *w) {
            union { int i; short h[2]; } u = {.h = {1, 2}};
            int grid[2][2] = {1, 2, 3};
            s[0] = table[u.i];
            s[1] = (S){.y = p[1].i, .a[1] = w[1].i};
            s->x = text[grid[1][s->y]];
        }""",
    "statements": """
        #define FOREVER for (;;)
        #define STEP(i) for (; i < 9;)
        static inline __attribute__((noinline)) int f(const int a[2], int (*row)[2]);
        kernel __attribute__((reqd_work_group_size(2 * 4, 1, 1)))
            void k(global int *restrict p, volatile local int *l) {
            const int n = 2;
            local int shared[4] __attribute__((aligned(16)));
            int own[2] = {0, 1};
            #pragma unroll n
            for (int i = 0, *q = own; i < 4; i++) shared[i] = *q;
            #pragma nounroll
            while (*l) if (p[0]) if (p[1]) continue; else break;
            __attribute__((opencl_unroll_hint(2))) do { int p = 1; *l = p; } while (*l);
            STEP(p[2]) FOREVER { if (p[3]) goto out; }
            switch (p[4]) { case 1 + 1: case 3: p[5] = f(own, &own); default: ; }
            out: printf("%d %s\\n", shared[1], "a.b");
        }
        static inline int f(const int a[2], int (*row)[2]) { return a[1] + (*row)[0]; }""",
    "contraction": """
        float before(float a) { return a * a + 1; }
        #pragma OPENCL FP_CONTRACT OFF
        float after(float a) { return a * a + 1; }
        kernel void k(global float *p) {
            {
                #pragma OPENCL FP_CONTRACT ON
                p[0] = p[1] * p[2] + p[3];
            }
            p[1] = before(p[1]) * after(p[2]) + p[3];
        }""",
    "images": """
        constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_FILTER_NEAREST;
        kernel void k(read_only image2d_t in, write_only image2d_t out, sampler_t given) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(out, at, read_imagef(in, nearest, at) + read_imagef(in, given, at));
        }""",
}


def assert_same_ir(program):
    assert llvm_ir(reprinted(program, TARGET), program, TARGET) == llvm_ir(program.source, program, TARGET)


@pytest.mark.parametrize("name", PROGRAMS)
def test_same_ir(name):
    assert_same_ir(Program(PROGRAMS[name].encode()))


def test_same_ir_for_the_examples():
    paths = sorted((CORPUS.parent / "benchmarks" / "passes").glob("*.cl"))
    assert paths
    for path in paths:
        assert_same_ir(read_program(str(path), BuildOptions()))


def test_the_options_cannot_change_the_printed_text():
    source = b"#undef n\nkernel void k(global int *p, int n) { p[0] = n * SCALE; }"
    assert_same_ir(Program(source, options=BuildOptions.parse("-Dn=3 -DSCALE=2")))


def test_statements_keep_their_lines_and_the_line_endings():
    source = b"// one\r\n#define TWO 2\r\nkernel void k(global int *p)\r\n{\r\n\r\n  p[0] = TWO;\r\n}\r\n"
    lines = reprinted(Program(source), TARGET).split(b"\r\n")
    assert lines[5].strip() == b"p[0] = 2;"


@pytest.mark.parametrize(
    "body",
    [
        "switch (*p) { case 1 ... 999: *p = 0; }",
        "*p = _Generic(*p, int: p[1], float: p[2]);",
        "*p = __builtin_convertvector(vload2(0, p), float2).x;",
        "int t[2] = {[0 ... 1] = p[1]++}; *p = t[*p];",
    ],
)
def test_what_it_does_not_know_is_refused(body):
    with pytest.raises(Unsupported):
        reprinted(Program(f"kernel void k(global int *p) {{ {body} }}".encode()), TARGET)
