"""What lifting reads from text: a spelling gives the same program as the plain one, or is refused."""

import pytest
from same_ir import reprinted

from clfixer.core.options import BuildOptions
from clfixer.frontend.program import Program
from clfixer.lowering.ir.nodes import Unsupported
from clfixer.targets import load_target

KERNEL = "kernel void k(global float *p) { p[0] = p[1] * p[2] + p[3]; }"
CONTRACTION = '_Pragma("OPENCL FP_CONTRACT OFF")'
EXTENSION = "cl_khr_byte_addressable_store"


def printed(source, options=""):
    program = Program(source.encode(), options=BuildOptions.parse(options))
    return " ".join(reprinted(program, load_target("clvk-v3d")).decode().split())


@pytest.mark.parametrize(
    ("pragma", "kept"),
    [
        ("#pragma OPENCL FP_CONTRACT OFF", CONTRACTION),
        ("# /**/ pragma  OPENCL /* no */ FP_CONTRACT\tOFF // why", CONTRACTION),
        ("#pragma OPENCL \\\n FP_CON\\\nTRACT OFF", CONTRACTION),
        ("%:pragma OPENCL FP_CONTRACT OFF", CONTRACTION),
        ("#pragma clang \\\n fp contract(off)", '_Pragma("clang fp contract(off)")'),
    ],
)
def test_a_floating_point_pragma_is_kept(pragma, kept):
    assert kept in printed(f"{pragma}\n{KERNEL}")


@pytest.mark.parametrize(
    "text",
    [
        "// #pragma OPENCL FP_CONTRACT OFF",
        f"/* {CONTRACTION} */",
        "#if 0\n#pragma OPENCL FP_CONTRACT OFF\n#endif",
    ],
)
def test_a_pragma_that_the_compiler_never_sees_changes_nothing(text):
    assert printed(f"{text}\n{KERNEL}") == printed(KERNEL)


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (f"{CONTRACTION}\n{KERNEL}", ""),
        (f'_Pragma(\n"OPENCL FP_CONTRACT OFF")\n{KERNEL}', ""),
        (f"#define DO(x) _Pragma(#x)\nDO(OPENCL FP_CONTRACT OFF)\n{KERNEL}", ""),
        (f"#define DO(x) _Pragma(#x)\nDO(clang\nfp contract(off))\n{KERNEL}", ""),
        (
            f"#define DO(x) _Pragma(#x)\n#define OFF(a, b) DO(OPENCL a##b OFF)\nOFF(FP_, CONTRACT)\n{KERNEL}",
            "",
        ),
        (
            f"#define DO(x) _Pragma(#x)\n#define OFF(a) DO(OPENCL a OFF)\nOFF(WHAT)\n{KERNEL}",
            "-DWHAT=FP_CONTRACT",
        ),
        ("#define BEGIN {\n" + KERNEL.replace("{", "BEGIN\n#pragma OPENCL FP_CONTRACT OFF\n"), ""),
    ],
)
def test_a_floating_point_pragma_that_cannot_be_placed_is_refused(source, options):
    with pytest.raises(Unsupported, match="floating-point pragma"):
        printed(source, options)


def test_another_pragma_operator_beside_a_floating_point_pragma_is_fine():
    body = '{ _Pragma("unroll") for (int reciprocal = 0; reciprocal < 2; reciprocal++)'
    assert CONTRACTION in printed("#pragma OPENCL FP_CONTRACT OFF\n" + KERNEL.replace("{", body))


@pytest.mark.parametrize(
    ("text", "is_enabled"),
    [
        (f"#pragma OPENCL EXTENSION {EXTENSION}:enable", True),
        (f"#pragma OPENCL /**/ EXTENSION \\\n {EXTENSION} /**/ : enable", True),
        (f'_Pragma("OPENCL EXTENSION {EXTENSION} : enable")', True),
        (f"#define DO(x) _Pragma(#x)\nDO(OPENCL EXTENSION {EXTENSION} : enable)", True),
        (f"//#pragma OPENCL EXTENSION {EXTENSION} : enable", False),
    ],
)
def test_extensions(text, is_enabled):
    assert (f"EXTENSION {EXTENSION} : enable" in printed(f"{text}\n{KERNEL}")) == is_enabled


def test_a_name_in_a_hint_means_what_it_means_in_its_scope():
    result = printed("""
        enum { n = 8 };
        kernel __attribute__((reqd_work_group_size(n, 1, 1))) void k(global int *p) {
            const int n = 2, loop = 3;
            { const int n = 4; p[0] = n; }
            #pragma unroll n
            for (int i = 0; i < 4; i++) p[i]++;
            #pragma clang loop unroll_count(loop)
            for (int i = 0; i < 4; i++) p[i]++;
        }""")
    assert "reqd_work_group_size(8, 1, 1)" in result
    assert '_Pragma("unroll (2)")' in result and '_Pragma("clang loop unroll_count(3)")' in result


def test_strings_and_numbers_give_no_hints():
    body = """printf("for (;;) a.b \\" c->d (unnamed ?\\?/"); for (; p->x < 1.e3f + '.';) p->yx = p[1].xy;"""
    assert "for (; (*p).x < 1000.0f + 46;) { (*p).yx = p[1].xy; }" in printed(
        f"kernel void k(global float2 *p) {{ {body} }}"
    )


@pytest.mark.parametrize(
    ("cast", "plain"),
    [
        ("( int4 /**/ ) \\\n b", "(int4)b"),
        ("(const int4)\n( /* ) */ b)", "(int4)(b)"),
        ("(int4)((b))", "(int4)(b)"),
    ],
)
def test_the_splat_of_a_bool(cast, plain):
    def splat(text):
        return printed(f"kernel void k(global int4 *p) {{ bool b = p[0].x; *p = {text}; }}")

    assert splat(cast) == splat(plain)
    assert splat("(int4)b") != splat("(int4)(b)")
