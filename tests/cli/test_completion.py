"""Completion in the real shells, set up as docs/cli.md says."""

import os
import pty
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from command import put

COMPLETIONS = {
    "ch": "check",
    "fix --output": "--output-dir",
    "check --format sa": "sarif",
    "check -DN=8 --target clvk-v3d-": "clvk-v3d-pi5",
    "check --target my": "my.toml",
    "run --ignore narrowed-d": "narrowed-division",
    "rules narrowed-d": "narrowed-division",
    "targets gfx": "gfx900",
    "fix --diff src/ker": "src/kernel.cl",
}
WHOLE_LINES = [f"clfixer {start.rpartition(' ')[0]} {word}".split() for start, word in COMPLETIONS.items()]


@pytest.fixture(autouse=True)
def home(project, monkeypatch):
    monkeypatch.setenv("HOME", os.getcwd())
    monkeypatch.setenv("TERM", "xterm")
    put("src/kernel.cl", b"")
    put("my.toml", b"")


@pytest.mark.parametrize(
    ("shell", "setup"),
    [
        ("bash --norc -i", 'eval "$(clfixer completion bash)"'),
        ("zsh -fi", 'bindkey -e; autoload compinit; compinit -Du; eval "$(clfixer completion zsh)"'),
    ],
)
def test_tab_completes(shell, setup):
    # After each Tab, Ctrl-A goes to the start of the line, to make it write itself to a file.
    typed = "".join(f"clfixer {start}\t\x01echo >>lines \n" for start in COMPLETIONS)
    keyboard, terminal = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(shell.split(), start_new_session=True, **streams):
        os.close(terminal)
        os.write(keyboard, f"{setup}\n{typed}exit\n".encode())
        with suppress(OSError):  # Linux ends a terminal with EIO.
            while os.read(keyboard, 65536):
                pass
    os.close(keyboard)
    assert [line.split() for line in Path("lines").read_text().splitlines()] == WHOLE_LINES


def test_fish_completes():
    script = 'clfixer completion fish | source; for line in $argv; complete -C "clfixer $line" | cut -f1; end'
    done = subprocess.run(["fish", "-c", script, *COMPLETIONS], capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (list(COMPLETIONS.values()), "")
