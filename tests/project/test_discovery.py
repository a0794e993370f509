"""Which files a folder means, and which depend on a file that is named."""

import os
import re
from pathlib import Path

import pytest
from command import HEADER, INCLUDER, NARROWED, PI, REJECTED, ROOT, SOUND, clfixer, git, places, put, snapshot
from pre_commit.clientlib import load_manifest

from clfixer.core.language import CPP_SUFFIXES, HEADER_SUFFIXES, HOST_SUFFIXES
from clfixer.project.discovery import SOURCE_SUFFIXES

pytestmark = pytest.mark.usefixtures("project")
HOOKS = {hook["id"]: hook for hook in load_manifest(str(ROOT / ".pre-commit-hooks.yaml"))}
CHECK, FIX = ([*HOOKS[f"clfixer-{name}"]["entry"].split()[1:], *PI] for name in ("check", "fix"))


def files(*words, **options):
    return sorted({path for path, _, _ in places(*words, **options)})


@pytest.mark.parametrize("in_a_hook", [False, True])
def test_each_repository_says_what_is_ignored_in_it(in_a_hook):
    put(".gitignore", b"*_outer.cl\n/vendor\n")
    for folder in ("nested", "src/module", "vendor"):
        put(f"{folder}/.gitignore", b"*_inner.cl\nbuild/\n")
        for name in ("a_outer.cl", "a_inner.cl", "build/a.cl", "tracked_inner.cl"):
            put(f"{folder}/{name}", REJECTED)
        git("init", cwd=folder)
        git("add", "-f", "tracked_inner.cl", cwd=folder)
        git("commit", "-m", "Start", cwd=folder)
    put("src/a_outer.cl", REJECTED)
    put("src/a_inner.cl", REJECTED)
    git("init")
    git("submodule", "add", "./src/module", "src/module")
    git("submodule", "absorbgitdirs")
    env = {"GIT_DIR": os.path.abspath(".git"), "GIT_INDEX_FILE": os.path.abspath(".git/index")}
    in_src = ["src/a_inner.cl", "src/module/a_outer.cl", "src/module/tracked_inner.cl"]
    options = {"env": env if in_a_hook else {}}
    assert files("check", ".", **options) == ["nested/a_outer.cl", "nested/tracked_inner.cl", *in_src]
    assert files("check", "src/", **options) == in_src


def test_a_repository_that_git_refuses_is_said_to_be_searched_in_full():
    git("init")
    put(".gitignore", b"b.cl")
    put("a.cl", SOUND)
    put("b.cl", SOUND)
    done = clfixer("check", ".", env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1", "HOME": os.getcwd()})
    assert b"2 files" in done.stdout and b"ignored files are taken too" in done.stderr


@pytest.mark.parametrize("folder", ["build", ".deps", "env/include"])
def test_header_that_the_search_leaves_out_is_edited_only_when_named(folder):
    git("init")
    put(".gitignore", b"build")
    put("env/pyvenv.cfg", b"")
    put("k.cl", INCLUDER)
    header = put(f"{folder}/common.h", HEADER)
    assert clfixer("fix", *PI, "-I", folder, ".").returncode == 1 and header.read_bytes() == HEADER
    assert clfixer("fix", *PI, "-I", folder, ".", folder).returncode == 2
    assert clfixer("fix", *PI, "-I", folder, ".", header).returncode == 0 and header.read_bytes() != HEADER


def test_an_ignored_dump_is_fixed_with_its_headers():
    git("init")
    put(".gitignore", b"*.cl\n*.h\n")
    put("dump/k.cl", INCLUDER)
    header = put("dump/common.h", HEADER)
    assert clfixer("fix", *PI, "dump").returncode == 0 and header.read_bytes() != HEADER


@pytest.mark.parametrize("hook", HOOKS.values(), ids=HOOKS)
def test_hooks_start_for_each_kind_of_file_that_matters(hook):
    suffixes = (*SOURCE_SUFFIXES, *HOST_SUFFIXES, *CPP_SUFFIXES, *HEADER_SUFFIXES, ".options", ".CL")
    wanted = [*(f"a/k{suffix}" for suffix in suffixes), "clfixer.toml", "a/pyproject.toml"]
    assert [name for name in (*wanted, "a.md", "a.c", "a.toml") if re.search(hook["files"], name)] == wanted


@pytest.mark.parametrize(
    ("changed", "checked"),
    [
        ("lib/inner.h", ["a.cl", "macro.cl"]),
        ("lib/first.h", ["parts/b.cl"]),
        ("c.options", ["c.cl"]),
        ("own/clfixer.toml", ["own/d.cl"]),
        ("raw.hpp", ["raw.hpp"]),
        ("host.h", []),
        ("pyproject.toml", []),
    ],
)
def test_hook_checks_what_depends_on_a_changed_file_and_nothing_else(changed, checked):
    put(
        "clfixer.toml", b'include-dirs = ["lib"]\n[[overrides]]\npaths = ["parts"]\nprelude = ["lib/first.h"]'
    )
    put("lib/outer.h", b'#include "inner.h"\n')
    put("a.cl", b"#include <outer.h>\n" + NARROWED)
    put("macro.cl", b"#define TEXT(x) #x\n#include TEXT(inner.h)\n" + NARROWED)
    for name in ("parts/b.cl", "c.cl", "own/d.cl"):
        put(name, NARROWED)
    for name in ("lib/inner.h", "lib/first.h", "c.options", "own/clfixer.toml", "pyproject.toml"):
        put(name, b"")
    put("raw.hpp", b'auto source = R"(' + NARROWED + b')";')
    put("host.h", b"class Window { public: virtual ~Window(); };")
    put("binary.cl", b"\0\0")
    assert files(*CHECK, changed) == checked


def test_fix_hook_edits_a_changed_header_but_no_file_that_it_was_not_given():
    header, includer = put("common.h", HEADER), put("k.cl", INCLUDER)
    assert clfixer(*FIX, "common.h").returncode == 0
    assert header.read_bytes() != HEADER and includer.read_bytes() == INCLUDER
    put("other.cl", b'#include "common.h"\n' + NARROWED)
    before = snapshot()
    done = clfixer(*FIX, "common.h")
    assert (done.returncode, snapshot()) == (1, before) and b"other.cl: only checked" in done.stderr


def test_fix_hook_leaves_an_excluded_header_alone():
    put("clfixer.toml", b'exclude = ["vendor"]\ninclude-dirs = ["vendor"]')
    put("vendor/common.h", HEADER)
    put("k.cl", INCLUDER)
    assert clfixer(*FIX, "vendor/common.h").returncode == 1
    assert Path("vendor/common.h").read_bytes() == HEADER
