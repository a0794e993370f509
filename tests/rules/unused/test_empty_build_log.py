"""The rules that are off by default, together with the others, on clFFT's own kernels."""

import subprocess
import sys

import numpy as np
import pytest
from harvest_clfft import Plan, build_driver, harvest

import clfixer

RULES = (
    "missing-static,unused-function,unused-parameter,unused-variable,"
    "unused-macro,late-declaration,cpp-keyword"
)


@pytest.mark.parametrize(
    "plan", [Plan((8000,)), Plan((100, 60), "r2c", in_place=True)], ids=lambda plan: plan.name
)
def test_clfft_builds_on_a_pi_with_an_empty_log(plan, tmp_path):
    paths = harvest([plan], tmp_path)
    assert paths
    for path in paths:
        result = clfixer.fix(path.read_bytes(), target="clvk-v3d", extend_select=RULES, verify=True)
        assert {finding.rule for finding in result.findings} <= {"local-memory-limit"}
        assert [compilation.log for compilation in result.compilations] == [""]


def test_clfft_computes_the_same(tmp_path):
    program = [build_driver(tmp_path), "run", *Plan((8000,)).arguments]
    data = np.random.default_rng(3).uniform(-1, 1, 16000).astype("f4").tobytes()
    options = ["--target", "clvk-v3d", "--select", RULES, "--dump", tmp_path / "dump"]
    plain, hooked = (
        subprocess.run(command, input=data, capture_output=True, check=True).stdout
        for command in (program, [sys.executable, "-m", "clfixer", "run", *options, "--", *program])
    )
    assert any(plain)
    assert hooked == plain
    assert any("static __constant" in path.read_text() for path in (tmp_path / "dump" / "fixed").iterdir())
