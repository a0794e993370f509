import re

import pytest
from command import HEADER, INCLUDER, NARROWED, REJECTED, ROOT, SOUND, put

import clfixer
from clfixer.targets import load_target


@pytest.mark.parametrize("target", ["clvk-v3d", ["clvk", "clvk-v3d"], load_target("clvk-v3d")])
def test_check_returns_findings_and_prints_nothing(target, capfd):
    [finding] = clfixer.check(NARROWED.decode(), target=target, path="k.cl").findings
    assert (finding.path, finding.line, finding.rule) == ("k.cl", 4, "narrowed-division")
    assert capfd.readouterr() == ("", "")


def test_rules_are_selected_by_name():
    assert not clfixer.check(NARROWED, target="clvk-v3d", ignore="narrowed-division").findings
    assert not clfixer.check(NARROWED, target="clvk-v3d", select=["int64"]).findings
    assert clfixer.check(
        NARROWED, target="clvk-v3d", select="int64", extend_select="narrowed-division"
    ).findings


@pytest.mark.parametrize(
    "build",
    [
        {"options": "-D N=1 -DFAST -cl-std=CL2.0"},
        {"options": ["-DN=1", "-DFAST"], "std": "CL2.0"},
        {"defines": {"N": True, "FAST": None}, "std": "2.0"},
        {"defines": ["N=1", "FAST"], "options": "-cl-std=CL1.1", "std": "CL2.0"},
    ],
)
def test_ways_to_give_build_options(build, tmp_path):
    put(tmp_path / "n.h", b"#if N != 1 || !FAST || __OPENCL_C_VERSION__ != 200\n#error\n#endif\n")
    assert not clfixer.check("#include <n.h>\n", include_dirs=tmp_path, **build).findings
    assert clfixer.check("#include <n.h>\n", include_dirs=[tmp_path]).findings


def test_options_that_change_what_is_read_are_not_passed_over(tmp_path):
    put(tmp_path / "n.h", b"")
    assert not clfixer.check("#include <n.h>\n", options=["-isystem", str(tmp_path)]).findings
    with pytest.raises(clfixer.ClfixerError, match="prelude"):
        clfixer.check("", options="-include n.h")


def test_fix_verifies_and_settles(capfd):
    assert not clfixer.verify(NARROWED, target="clvk-v3d").passed
    result = clfixer.fix(NARROWED, target="clvk-v3d", verify=True)
    assert result.changed and not result.findings and [c.passed for c in result.compilations] == [True]
    assert clfixer.fix(result.source, target="clvk-v3d").data == result.data
    assert capfd.readouterr() == ("", "")


def test_fix_inlines_a_header_and_writes_nothing(tmp_path):
    header = put(tmp_path / "common.h", HEADER)
    result = clfixer.fix(INCLUDER, target="clvk-v3d", path=tmp_path / "k.cl")
    assert header.read_bytes() == HEADER
    assert not clfixer.check(result.data, target="clvk-v3d").findings
    assert clfixer.fix(INCLUDER, target="clvk", path=tmp_path / "k.cl").data == INCLUDER


def test_verify_uses_the_embedded_device_by_default(capfd):
    assert clfixer.verify(SOUND).passed
    assert {finding.rule for finding in clfixer.verify(REJECTED).findings} == {"compile-failed"}
    assert capfd.readouterr() == ("", "")


def test_refusals():
    with pytest.raises(clfixer.ClfixerError, match="unknown target"):
        clfixer.check(SOUND, target="pi")
    with pytest.raises(clfixer.ClfixerError, match="binary"):
        clfixer.fix(b"\0\1\2")
    with pytest.raises(TypeError, match="kernel's text"):
        clfixer.check(ROOT)
    with pytest.raises(TypeError, match=r"^unexpected keyword argument 'targets'"):
        clfixer.check(SOUND, targets="clvk")


def test_documented_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python-api.md").read_text(), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
