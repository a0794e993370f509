"""The expected verdicts are those of a real clvk."""

import pytest
from rule_checks import findings

import clfixer
from clfixer.compilers.opencl import OpenCl, Platform
from clfixer.core.errors import ClfixerError
from clfixer.core.options import BuildOptions
from clfixer.frontend import Program
from clfixer.project.inputs import read_program
from clfixer.targets import load_target

SOURCE = "kernel void k(global int *v) { *v = N; }"


@pytest.mark.parametrize("options", ["-DN=(1<<4)", '-D N="(1<<4)"', "-DN=1|2", ["-w", "-DN=(16)"]])
def test_what_the_shell_misreads(options):
    assert len(findings("unquoted-option", SOURCE, target="clvk", options=options)) == 1
    assert not findings("unquoted-option", SOURCE, target="nvidia", options=options)


@pytest.mark.parametrize("options", ["-D N=(1<<4)", '-DN="(1<<4)"', "-DN='(16)'", "-DN=4*4", ["-D", "N=(1)"]])
def test_what_it_leaves_alone(options):
    assert not findings("unquoted-option", SOURCE, target="clvk", options=options)


def test_the_compile_test_says_it_too_but_not_of_our_own_defines():
    (finding,) = clfixer.verify(SOURCE, target="clvk", options="-DN=(1<<4)").findings
    assert "`-DN=(1<<4)` to a shell" in finding.message
    assert clfixer.verify(SOURCE, target="clvk", defines=["N=(1<<4)"]).passed
    assert not findings("unquoted-option", SOURCE, target="clvk", defines=["N=(1<<4)"])


def test_an_options_file_is_the_hosts_text(tmp_path):
    (tmp_path / "k.cl").write_text(SOURCE)
    (tmp_path / "k.options").write_text("-DA=1\n-DN=(1<<4)\n-D B=(2)\n")
    program = read_program(str(tmp_path / "k.cl"), BuildOptions.of(["C=(3)"]))
    assert program.options.unquoted == ("-DN=(1<<4)",)


def test_no_shell_syntax_is_passed_to_a_clvk_platform():
    clvk = OpenCl(load_target("clvk"), Platform("clvk", "", 0, False), 10)
    with pytest.raises(ClfixerError, match="clvk gives it to a shell"):
        clvk.compile(Program(SOURCE.encode(), options=BuildOptions.parse("-w;true")))


def test_a_verified_fix_says_it_once():
    result = clfixer.fix(SOURCE, target="clvk", options="-DN=(1<<4)", verify=True)
    assert [each.rule for each in result.findings] == ["unquoted-option"]
