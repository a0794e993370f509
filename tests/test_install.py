"""The project as it reaches users: a wheel, a git URL, pre-commit hooks, the demo."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from command import EXAMPLE, HEADER, INCLUDER, NARROWED, PI, ROOT, SOUND, findings, git, put
from packaging.requirements import Requirement

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


def run(*words, **options):
    return subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


def succeed(*words, **options):
    done = run(*words, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """The working tree, committed to a repository of its own. The test runs in an empty folder."""
    folder = tmp_path / "clone"
    leave_out = shutil.ignore_patterns(".git", ".venv", ".*_cache", "__pycache__", "build", "harvested")
    shutil.copytree(ROOT, folder, ignore=leave_out)
    for words in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        git(*words, cwd=folder)
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    return folder


def wheel_from_sdist(clone):
    succeed(sys.executable, "-m", "build", clone)
    [wheel] = clone.glob("dist/*.whl")
    tracked = git("ls-files", "clfixer", "rules", cwd=clone).decode().splitlines()
    wanted = {
        name if name.startswith("clfixer/") else f"clfixer/rules/pages/{Path(name).name}" for name in tracked
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if name.startswith("clfixer/")} == wanted
    return wheel


def git_url(clone):
    return f"git+{clone.as_uri()}"


@pytest.mark.parametrize("package", [wheel_from_sdist, git_url])
def test_main_job_works_outside_the_checkout(package, clone, tmp_path):
    venv = tmp_path / "venv"
    succeed(sys.executable, "-m", "venv", "--without-pip", venv)
    succeed(*PIP, "--python", venv / "bin/python", "install", "--no-compile", package(clone))
    shutil.rmtree(clone)
    command = venv / "bin/clfixer"
    shutil.copy(EXAMPLE, "k.cl")
    assert run(command, "check", *PI, "k.cl").returncode == 1
    assert "1 passed" in succeed(command, "fix", *PI, "--verify", "k.cl")
    assert "1 passed" in succeed(command, "verify", "k.cl")
    page = succeed(command, "rules", "narrowed-division")
    assert page == (ROOT / "rules/narrowed-division.md").read_text()


def test_demo_succeeds_and_changes_no_tracked_file(clone, tmp_path):
    env = os.environ | {
        "PYTHON": sys.executable,
        "CLFIXER_VENV": str(tmp_path / "venv"),
        "PIP_NO_COMPILE": "0",
    }
    output = succeed(clone / "scripts/demo", env=env)
    assert "[narrowed-division]" in output and "\n+++ b/" in output and "1 passed" in output
    assert git("status", "--porcelain", cwd=clone) == b""
    assert succeed(tmp_path / "venv/bin/clfixer", "rules", "syntax-error").startswith("# syntax-error")


def test_every_dependency_has_a_wheel_for_a_pi(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    # pip's --platform picks wheels, but still evaluates markers for the machine that it runs on.
    pi = {"sys_platform": "linux", "platform_machine": "aarch64", "python_version": "3.11"}
    needed = [
        f"{need.name}[{','.join(need.extras)}]{need.specifier}"
        for need in map(Requirement, project["dependencies"] + project["optional-dependencies"]["verify"])
        if not need.marker or need.marker.evaluate(pi)
    ]
    # Raspberry Pi OS 12 has glibc 2.36.
    platforms = [f"--platform=manylinux_2_{minor}_aarch64" for minor in range(17, 37)]
    report = tmp_path / "report.json"
    succeed(
        *PIP,
        "install",
        "--dry-run",
        "--ignore-installed",
        "--only-binary=:all:",
        "--python-version=3.11",
        *platforms,
        f"--target={tmp_path}",
        f"--report={report}",
        *needed,
    )
    wheels = [entry["download_info"]["url"] for entry in json.loads(report.read_text())["install"]]
    assert any("libclang_ng" in wheel and "aarch64" in wheel for wheel in wheels)


def test_pre_commit_hooks(clone, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.setenv("PIP_NO_COMPILE", "0")
    hooks = [{"id": name, "args": PI} for name in ("clfixer-check", "clfixer-fix")]
    revision = git("rev-parse", "HEAD", cwd=clone).decode().strip()
    config = {"repos": [{"repo": str(clone), "rev": revision, "hooks": hooks}]}
    put(".pre-commit-config.yaml", json.dumps(config).encode())
    put("src/broken kernel.cl", NARROWED)
    put("src/sound.cl", SOUND)
    put("host.c", b"not a kernel")
    git("init")
    git("add", ".")
    pre_commit = [sys.executable, "-m", "pre_commit", "run"]

    checked = run(*pre_commit, "clfixer-check")
    assert checked.returncode == 1 and "src/broken kernel.cl:4:" in checked.stdout, checked.stdout
    assert "host.c" not in checked.stdout and Path("src/broken kernel.cl").read_bytes() == NARROWED

    fixed = run(*pre_commit, "clfixer-fix")
    assert fixed.returncode == 1 and "files were modified" in fixed.stdout
    assert findings("check", *PI, "src") == []
    git("add", ".")
    assert succeed(*pre_commit).count("Passed") == 2

    put("src/user.cl", INCLUDER)
    put("src/common.h", HEADER.replace(b"/ 5u", b"* 5u"))
    git("add", ".")
    git("commit", "-m", "Start")
    put("src/common.h", HEADER)
    git("add", ".")
    checked = run(*pre_commit, "clfixer-check")
    assert checked.returncode == 1 and "src/common.h:3:" in checked.stdout, checked.stdout
