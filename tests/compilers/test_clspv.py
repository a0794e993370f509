"""The first four steps of the compile test for clvk."""

from array import array

import pytest

from clfixer.compilers import find_compiler, module_checks
from clfixer.compilers.llvm_ir import LlvmIr
from clfixer.compilers.process import Outcome
from clfixer.compilers.spirv import Module
from clfixer.core.options import BuildOptions
from clfixer.frontend.program import Program
from clfixer.targets import load_target


def compile_for(target, source, options=""):
    program = Program(source.encode(), "k.cl", BuildOptions.parse(options))
    return find_compiler(load_target(target)).compile(program)


def kernel(parameters, statement):
    """The statement is on line 5, in the second of two kernels."""
    return (
        "kernel void sound(global float *x) { x[0] = 1; }\n"
        f"kernel void suspect({parameters})\n{{\n    uint i = get_global_id(0);\n    {statement}\n}}\n"
    )


WORDS = "global uint *v"


@pytest.mark.parametrize(
    ("parameters", "statement", "complaint"),
    [
        (WORDS, "v[i] = i % 25 / 5;", "UConvert"),
        (WORDS, "v[i] = i % 1000 / 7;", "Int16"),
        ("global short *v", "v[i] = 3;", "Int16"),
        (WORDS, "v[i] = (v[i] * 0x123456789ul) >> 33;", "Int64"),
        ("global uchar *v", "v[i] = 3;", "addressed by bytes"),
        ("global float *v, uint at", "*(global float *)((global char *)v + at) = 2;", "addressed by bytes"),
        (WORDS, "if (max((char)v[0], (char)v[1]) == 3) v[i] = 1;", "8-bit arithmetic"),
        (WORDS, "if (rotate((uchar)v[0], (uchar)v[1]) == 9) v[i] = 1;", "8-bit arithmetic"),
        ("global uchar4 *v", "v[i] += v[0];", "8-bit arithmetic"),
        (WORDS, "v[i] = as_uint((uchar4)(v[0], v[1], 200, v[2]));", "8-bit arithmetic"),
        ("global uchar4 *v", "v[i] ^= (uchar4)(1, 2, 3, 4);", "8-bit arithmetic"),
        ("global float *v, int n", "v[i] = (char)(n + i);", "8-bit arithmetic"),
        ("write_only image2d_t o", "write_imagei(o, (int2)(i), (int4)(1));", "ImageWriteWithoutFormat"),
        (WORDS, "v[i] = sub_group_reduce_add(v[i]);", "GroupNonUniformArithmetic"),
        (WORDS, "v[i] = sub_group_shuffle(v[i], 1);", "GroupNonUniformShuffle"),
    ],
)
def test_what_only_a_pi_lacks_is_traced_to_kernel_and_line(parameters, statement, complaint):
    source = kernel(parameters, statement)
    (finding,) = compile_for("clvk-v3d", source).findings
    assert complaint in finding.message
    assert "kernel `suspect`" in finding.message
    assert (finding.line, finding.location.source_line.strip()) == (5, statement)
    assert compile_for("clvk", source).findings == ()


@pytest.mark.parametrize(
    ("parameters", "statement"),
    [
        (WORDS, "v[i] = i % 32 / 4;"),
        (WORDS, "if ((v[0] & 255) % 7 == 0) v[i] = 1;"),
        (WORDS, "uint i8 = v[i]; v[i] = i8 * i8 + 3;"),
        (WORDS, 'printf("%u is not add i8\\n", v[i]);'),
        ("global uchar4 *v", "v[i] ^= v[0];"),
        ("global uchar4 *v", "v[i] ^= (uchar4)(1, 2, 2, 1);"),
        ("global float *v, uint n", "v[i] = (uchar)(n + i);"),
        (WORDS, "v[i] = arm_dot(as_uchar4(v[0]), as_uchar4(v[1]));"),
    ],
)
def test_sound_8_bit_leftovers_pass(parameters, statement):
    assert compile_for("clvk-v3d", kernel(parameters, statement)).findings == ()


def test_a_table_of_bytes_is_a_buffer_too():
    source = "constant uchar table[] = {1, 9, 4, 7};\n" + kernel(WORDS, "if (table[v[0]] == 9) v[i] = 1;")
    assert "addressed by bytes" in compile_for("clvk-v3d", source).findings[0].message


def test_a_switch_on_a_byte_compares_it_with_a_sign():
    cases = "case 200: v[1] = 1; break; case 3: v[2] = 5; break; case 77: v[7] = 1;"
    (finding,) = compile_for("clvk-v3d", kernel(WORDS, f"switch ((uchar)v[0]) {{ {cases} }}")).findings
    assert "8-bit arithmetic" in finding.message


def test_tracing_counts_real_lines_despite_line_marks():
    result = compile_for("clvk-v3d", '// generated\n#line 70 "a.tpl"\n' + kernel(WORDS, "v[i] = i % 25 / 5;"))
    assert [(finding.path, finding.line) for finding in result.findings] == [("k.cl", 7)]


def test_a_narrowed_division_is_blamed_rather_than_its_use():
    source = """static uint row(uint lane) {
        return lane / 5;
    }
    kernel void k(global uint *v) {
        uint r = row(get_global_id(0) % 25);
        v[r * 4] = 1;
    }"""
    result = compile_for("clvk-v3d", source)
    assert [finding.line for finding in result.findings] == [2]
    assert "OpUConvert" in result.log
    assert "IR Dump" not in result.log


def test_a_helper_in_a_header_names_the_kernels_that_call_it(tmp_path):
    (tmp_path / "h.h").write_text(
        "__attribute__((noinline)) uint mix(uint x) {\n  return (x * 0x123456789ul) >> 33;\n}\n"
    )
    source = '\n#include "h.h"\n' + "".join(
        f"kernel void {name}(global uint *v) {{ v[0] = mix(v[1]); }}\n" for name in "ab"
    )
    in_header, at_include = compile_for("clvk-v3d", source, f"-I{tmp_path}").findings
    assert (in_header.path, in_header.line) == (str(tmp_path / "h.h"), 2)
    assert "kernels `a`, `b`" in in_header.message
    assert (at_include.path, at_include.line) == ("k.cl", 2)


def test_a_pointer_chosen_in_local_memory_needs_variable_pointers():
    statement = (
        "local uint *p = i & 1 ? a : b; p[i] = i; barrier(CLK_LOCAL_MEM_FENCE); v[i] = p[0] + a[1] + b[1];"
    )
    (finding,) = compile_for(
        "clvk-v3d-pi5", kernel(f"{WORDS}, local uint *a, local uint *b", statement)
    ).findings
    assert "VariablePointers" in finding.message
    assert finding.line == 5


def test_a_crash_is_a_finding():
    source = "constant int a = 1, b = 2;\nconstant int *constant both[] = {&a, &b};\n"
    result = compile_for("clvk", source + kernel(WORDS, "v[i] = *both[v[i]];"))
    assert "clspv crashed" in result.findings[0].message


@pytest.mark.parametrize("source", ["", "int helper(int x) { return x; }"])
def test_a_program_with_no_kernel_fails(source):
    assert "no kernel" in compile_for("clvk", source).findings[0].message


@pytest.mark.parametrize(
    "options",
    [
        "-cl-std=CL2.0",
        "-cl-std=CL3.0",
        "-cl-strict-aliasing",
        "-cl-kernel-arg-info",
        "-uniform-workgroup-size",
    ],
)
@pytest.mark.parametrize("target", ["clvk", "clvk-v3d-pi5"])
def test_options_that_clvk_adapts_are_adapted(target, options):
    assert compile_for(target, kernel(WORDS, "v[i] = 1;"), options).findings == ()


def test_capabilities_decide_and_names_do_not(tmp_path):
    (tmp_path / "clvk-v3d.toml").write_text('extends = "clvk-v3d"\nint8 = true\n')
    assert compile_for(str(tmp_path / "clvk-v3d.toml"), kernel(WORDS, "v[i] = i % 25 / 5;")).passed


@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_the_8_bit_step_reads_modules_of_every_level(level):
    signed, unsigned = (f"v[i] = as_{type}4(n + i).y;" for type in ("char", "uchar"))
    (finding,) = compile_for("clvk-v3d", kernel("global float *v, uint n", signed), level).findings
    assert "8-bit arithmetic" in finding.message
    assert compile_for("clvk-v3d", kernel("global float *v, uint n", unsigned), level).passed


def test_a_capability_that_clvk_does_not_know_is_refused():
    int64_atomics = Module(array("I", [0] * 5 + [2 << 16 | 17, 12]).tobytes())
    (problem,) = module_checks.problems(load_target("clvk"), int64_atomics, LlvmIr(""), Outcome(0, ""))
    assert "capability 12" in problem.message


def test_the_compiler_is_named_by_its_age():
    assert "July 2025 to January 2026" in find_compiler(load_target("clvk")).name
