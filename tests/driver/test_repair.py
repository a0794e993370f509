"""Lowering as a step of `fix`, and the repair loop."""

import subprocess
import sys

import pytest

from clfixer.compilers import find_compiler
from clfixer.core.options import BuildOptions
from clfixer.driver import pipeline
from clfixer.driver.settings import Settings
from clfixer.frontend.program import Program
from clfixer.lowering import PADDED_BUFFERS

WIDE = """kernel void wide(global uint *p, ulong seed)
{
    p[get_global_id(0)] = (p[0] * seed) >> 29;
}
"""
BYTES = """kernel void bytes(global uchar *p, uchar add)
{
    p[get_global_id(0)] += add;
}
"""
INCURABLE = {
    "double": "kernel void bad(global double *p)\n{\n    p[0] *= p[1];\n}\n",
    "stored pointer": "struct S { global int *p; };\nkernel void bad(global struct S *s) { *s->p = 1; }\n",
}


def fix(source, target="clvk-v3d", *, verify=False, copy=True, select=None, **changes):
    settings = Settings.create([target], select)._replace(**changes)
    compilers = [find_compiler(each) for each in settings.targets] if verify else []
    return pipeline.fix(Program(source.encode(), "k.cl"), settings, compilers=compilers, inline_headers=copy)


def passes(result):
    return find_compiler(Settings.create(["clvk-v3d"]).targets[0]).compile(Program(result.data)).passed


@pytest.mark.parametrize("source", [WIDE, BYTES + WIDE])
def test_a_lowered_program_passes_and_settles(source):
    result = fix(source, unsafe=True)
    assert result.fixed and not result.findings and passes(result)
    again = fix(result.source, unsafe=True)
    assert not again.changed and not again.findings


def test_a_printed_copy_passes_with_its_own_macros_only():
    source = b"kernel void k(global uchar *p) { T value = p[1]; p[0] = value * SCALE; }"
    settings = Settings.create(["clvk-v3d"], unsafe=True)
    program = Program(source, options=BuildOptions.parse("-DT=short -DSCALE=3"))
    copy = program._replace(source=pipeline.fix(program, settings, inline_headers=True).data)
    compiler = find_compiler(settings.targets[0])
    assert compiler.compile(copy).passed
    for name, options in {"T": "-DT=char -DSCALE=3", "SCALE": "-DT=short -DSCALE=4"}.items():
        refused = compiler.compile(copy._replace(options=BuildOptions.parse(options)))
        assert any(f" {name}" in finding.message for finding in refused.findings)


@pytest.mark.parametrize("target", ["portable", "clvk"])
def test_a_target_with_the_feature_gets_the_same_bytes(target):
    assert not fix(BYTES + WIDE, target, unsafe=True).changed


def test_in_place_it_needs_unsafe():
    result = fix(WIDE, copy=False)
    assert not result.changed
    assert any("--output-dir" in note.message for note in result.findings[0].notes)
    assert fix(WIDE, copy=False, unsafe=True).changed


def test_an_assumption_must_be_allowed_or_guaranteed():
    refused = fix(BYTES)
    assert not refused.changed
    assert {finding.fix.assumption for finding in refused.findings} == {PADDED_BUFFERS}
    assert passes(fix(BYTES, guarantees=(PADDED_BUFFERS,)))


def test_whole_words_through_a_byte_pointer_assume_nothing():
    result = fix("kernel void k(global uchar *p, int at) { *(global float *)(p + at) = 2; }")
    assert passes(result) and all(finding.fix.safe for finding in result.fixed)


def test_a_kernel_that_needs_an_assumption_does_not_stop_the_others():
    result = fix(BYTES + WIDE, verify=True)
    assert {finding.rule for finding in result.fixed} == {"int64"}
    assert result.compilations[0].failed_kernels == {"bytes"}
    assert all(finding.line <= 4 for finding in result.findings)


@pytest.mark.parametrize("name", INCURABLE)
def test_a_kernel_with_no_cure_does_not_stop_the_others(name):
    result = fix(WIDE + INCURABLE[name], unsafe=True, verify=True)
    assert "ulong" not in result.source and "void bad(" in result.source
    assert result.findings and all(finding.line > 4 for finding in result.findings)


def test_the_loop_repairs_what_no_rule_reports():
    assert not fix(WIDE, select=["compile-failed"]).changed
    result = fix(WIDE, select=["compile-failed"], verify=True)
    assert {finding.rule for finding in result.fixed} == {"compile-failed"}
    assert not result.findings and passes(result)


def test_the_loop_adds_the_pass_that_a_failure_asks_for():
    source = """kernel void k(global uint *p, ulong seed) {
        uint x = p[0] + (uint)(seed >> 40);
        p[1] = x % 256 * 256 | x % 65536 >> 8;
    }"""
    assert not passes(fix(source))
    assert passes(fix(source, verify=True))


@pytest.mark.parametrize("copy", [True, False])
def test_a_passed_compile_test_takes_nothing_from_a_fix(copy):
    source = "kernel void k(global uint *p) { ulong x = p[0]; p[1] = (x << 32 | p[2]) >> 32; }"
    assert passes(fix(source, select=["syntax-error"]))
    plain, verified = fix(source, copy=copy), fix(source, copy=copy, verify=True)
    assert plain.fixed or plain.findings
    assert (verified.data, verified.fixed, verified.findings) == (plain.data, plain.fixed, plain.findings)


def test_what_cannot_be_printed_is_said_and_left_alone():
    result = fix(WIDE.replace("p[0] * seed", "_Generic(1, int: p[0], float: p[1]) * seed"), unsafe=True)
    assert not result.changed
    assert any("cannot lower" in note.message for note in result.findings[0].notes)


def test_check_does_not_load_the_passes():
    script = (
        f"import clfixer, sys; assert clfixer.check({WIDE!r}, target='clvk-v3d').findings; "
        "assert not [each for each in sys.modules if each.startswith('clfixer.lowering.passes.')]"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_failure_in_printed_code_is_on_the_headers_line(tmp_path):
    header = tmp_path / "helper.h"
    header.write_text("\n\nuchar next(global uchar *p)\n{\n    return ++p[get_global_id(0)];\n}\n")
    source = f'#include "{header}"\nkernel void bytes(global uchar *p) {{ next(p); }}\n{WIDE}'
    result = fix(source, verify=True)
    failures = {(each.path, each.line) for each in result.findings if each.rule == "compile-failed"}
    assert result.changed and (str(header), 5) in failures
