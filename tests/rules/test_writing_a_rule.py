"""The example in the docs is a working rule, with no file but its own."""

import re
import shutil
import subprocess
import sys

from command import ROOT


def test_the_documented_rule_finds_and_fixes(tmp_path):
    package = shutil.copytree(ROOT / "clfixer", tmp_path / "clfixer")
    module = re.search(r"```python\n(.*?)```", (ROOT / "docs/writing-a-rule.md").read_text(), re.DOTALL)[1]
    (package / "rules/portable/native_divide.py").write_text(module)
    done = subprocess.run(
        [sys.executable, "-m", "clfixer", "fix", "--unsafe", "-"],
        input=b"kernel void k(global float *v) { v[0] = native_divide(v[1], v[2]); }\n",
        capture_output=True,
        cwd=tmp_path,
    )
    assert done.stdout == b"kernel void k(global float *v) { v[0] = half_divide(v[1], v[2]); }\n", done.stderr
