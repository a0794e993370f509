"""What every adapter promises."""

import os
import pickle
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from clfixer.compilers import find_compiler
from clfixer.compilers.process import run
from clfixer.core.errors import ClfixerError
from clfixer.core.options import BuildOptions
from clfixer.frontend.program import Program
from clfixer.targets import load_target

USES_VALUE = b"kernel void k(global int *out) { out[0] = VALUE; }\n"


@pytest.fixture(scope="module", params=["clvk-v3d", "portable"])
def compiler(request):
    return pickle.loads(pickle.dumps(find_compiler(load_target(request.param))))


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def places(compilation):
    return [(finding.path, finding.line) for finding in compilation.findings]


def test_an_error_is_a_finding_at_its_place(compiler):
    source = "\ufeffkernel void k(global int *out) {\r\n  /* é */ out[0] = nowhere;\r\n}"
    result = compiler.compile(Program(source.encode(), 'my "odd": name.cl'))
    (finding,) = result.findings
    assert (finding.rule, finding.severity) == ("compile-failed", "error")
    assert finding.targets == (compiler.target.name,)
    assert finding.location[:3] == ('my "odd": name.cl', 2, 20)
    assert "nowhere" in finding.message
    assert 'my "odd": name.cl:2:' in result.log
    assert "clfixer-" not in repr(result)
    assert tempfile.gettempdir() not in repr(result)
    assert result.compiler == compiler.name
    assert re.search(r"\d\.\d", compiler.name)


def test_a_warning_is_logged_and_passes(compiler):
    result = compiler.compile(Program(b"kernel void k(global int *out) { out[0] = 1.5f; }"))
    assert result.passed
    assert "warning" in result.log


def test_macros_and_the_language_version_reach_the_compiler(compiler):
    source = b"#if __OPENCL_C_VERSION__ != 110 || ON != 1\n#error\n#endif\nconstant char s[] = TEXT;\n"
    options = BuildOptions.parse("""-cl-std=CL1.1 -DON '-DVALUE=F(1 + 2)' '-DF(x)=x' '-DTEXT="a b"' """)
    assert compiler.compile(Program(source + USES_VALUE, options=options)).passed
    assert not compiler.compile(Program(USES_VALUE)).passed


def test_an_unknown_option_fails(compiler):
    result = compiler.compile(Program(b"kernel void k() {}", options=BuildOptions.parse("-cl-nonsense")))
    assert "-cl-nonsense" in result.findings[0].message


def test_includes_resolve_from_the_file_then_from_the_working_directory(compiler):
    write("src dir/a.h", "#pragma once\n#include <b.h>\nconstant int once = 1;\n")
    write("inc dir/b.h", '#include "../shared/c.h"\n#include "../src dir/a.h"\n')
    write("inc dir/a.h", "#error the wrong one\n")
    write("shared/c.h", "#define VALUE 3\n")
    program = Program(
        b'#include "a.h"\n' + USES_VALUE, "src dir/k.cl", BuildOptions(include_dirs=("inc dir",))
    )
    assert compiler.compile(program).findings == ()
    assert places(compiler.compile(program._replace(options=BuildOptions()))) == [
        ("src dir/a.h", 2),
        ("src dir/k.cl", 1),
    ]


def test_an_error_in_a_header_also_marks_the_include(compiler):
    write("a.h", '#include "sub/b.h"\n')
    write("sub/b.h", "\n\nconstant int x = nowhere;\n")
    source = b'/*\n#include "a.h"\n*/\n#include "a.h"\nkernel void k() {}\n'
    assert places(compiler.compile(Program(source, "k.cl"))) == [("sub/b.h", 3), ("k.cl", 4)]


@pytest.mark.parametrize("include", ['"a.h"', '"{cwd}/sub/b.h"', "NAMED"])
def test_a_stand_in_replaces_the_header_on_disk(compiler, include):
    write("a.h", '#include "sub/b.h"\n')
    write("sub/b.h", "#error stale\n")
    source = f'#define NAMED "sub/b.h"\n#include {include.format(cwd=Path.cwd())}\n'.encode() + USES_VALUE
    program = Program(source, "k.cl")
    assert [Path(path).name for path, _ in places(compiler.compile(program))][:2] == ["b.h", "k.cl"]
    assert compiler.compile(program._replace(headers=(("./sub/b.h", b"#define VALUE 1\n"),))).passed
    assert Path("sub/b.h").read_text() == "#error stale\n"


def test_a_directive_is_followed_however_it_is_spelled(compiler):
    write("a.h", "constant int a = VALUE;\n")
    source = b'%:/* c */ inc\\\nlude "a\\\n.h"\n# /**/ line 70 "x"\n' + USES_VALUE
    found = {(each.path, each.line) for each in compiler.compile(Program(source, "k.cl")).findings}
    plain = compiler.compile(Program(USES_VALUE, "k.cl")).findings[0].line
    assert found == {("a.h", 1), ("k.cl", 2), ("k.cl", plain + 4)}


def test_line_marks_do_not_move_a_finding(compiler):
    result = compiler.compile(Program(b"// a\n// b\n#line 1\n" + USES_VALUE, "k.cl"))
    assert places(result) == [("k.cl", 4)]
    assert "VALUE" in result.findings[0].location.source_line


def test_a_time_out_is_a_finding(compiler):
    result = compiler._replace(time_limit=0.001).compile(Program(b"kernel void k() {}"))
    assert "did not finish" in result.findings[0].message


def test_a_time_out_kills_the_compilers_children():
    outcome = run(["sh", "-c", "(sleep 1; touch survived) & wait"], Path.cwd(), 0.2)
    time.sleep(1.2)
    assert "did not finish" in outcome.breakdown
    assert not Path("survived").exists()


def test_a_bad_time_limit_is_refused(monkeypatch):
    monkeypatch.setenv("CLFIXER_COMPILE_TIMEOUT", "soon")
    with pytest.raises(ClfixerError, match="must be a number of seconds"):
        find_compiler(load_target("clvk"))


def test_a_missing_clspv_is_no_pass(monkeypatch):
    for name in ("PATH", "OCL_ICD_VENDORS", "LD_LIBRARY_PATH"):
        monkeypatch.setenv(name, os.getcwd())
    monkeypatch.delenv("CLVK_CLSPV_PATH", raising=False)
    with pytest.raises(ClfixerError, match=r"needs clspv on PATH.*--platform"):
        find_compiler(load_target("clvk-v3d"))


def test_a_platform_stands_in_for_the_targets_compiler():
    compiler = find_compiler(load_target("clvk-v3d"), "pOcL")
    assert compiler.name.startswith("Portable Computing Language")
    result = compiler.compile(Program(b"int f(int);\nkernel void k(global int *out) { out[0] = f(1); }"))
    assert "Cannot find symbol f" in result.findings[0].message
    assert result.findings[0].targets == ("clvk-v3d",)


def test_an_unknown_platform_lists_the_installed_ones():
    with pytest.raises(ClfixerError, match=r"'abacus' \(installed: .*Portable Computing Language"):
        find_compiler(load_target("portable"), "abacus")


def test_without_pyopencl_the_extra_is_named():
    script = (
        "from clfixer import compilers, targets; compilers.find_compiler(targets.load_target('portable'))"
    )
    # -S leaves out site-packages.
    child = subprocess.run(
        [sys.executable, "-S", "-c", script], cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert "pip install pyopencl" in child.stderr
