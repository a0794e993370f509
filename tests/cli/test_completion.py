import subprocess

import pytest

CALL = 'COMP_WORDS=($LINE); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _clfixer; echo "${COMPREPLY[@]}"'
SHELLS = {
    "bash": f'eval "$(clfixer completion bash)"; {CALL}',
    # As bashcompinit calls the function.
    "zsh": f'autoload compinit; compinit -Du; eval "$(clfixer completion zsh)"; emulate -L sh; {CALL}',
    "fish": "clfixer completion fish | source; complete -C $LINE | cut -f1",
}
LINES = {
    "clfixer ch": "check",
    "clfixer fix --output": "--output-dir",
    "clfixer check --format sa": "sarif",
    "clfixer check --target clvk-v3d-": "clvk-v3d-pi5",
    "clfixer rules narrowed-d": "narrowed-division",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_shell_completes(shell, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for line, word in LINES.items():
        monkeypatch.setenv("LINE", line)
        done = subprocess.run([shell, "-c", SHELLS[shell]], capture_output=True, text=True)
        assert word in done.stdout.split() and not done.stderr
