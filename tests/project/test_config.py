import re
from pathlib import Path

import pytest
from command import NARROWED, PI, REJECTED, ROOT, SOUND, WARNED, clfixer, findings, places, put

from clfixer import ClfixerError
from clfixer.project.config import Configuration
from clfixer.project.config.patterns import matches

pytestmark = pytest.mark.usefixtures("project")
FOR_PI = b'targets = ["clvk-v3d"]\n'


def test_each_file_takes_the_nearest_configuration_wherever_the_command_runs():
    put("pyproject.toml", b"\xef\xbb\xbf[tool.clfixer]\r\n" + FOR_PI)
    put("a/pyproject.toml", b"[tool.other\n")
    put("b/clfixer.toml", b"")
    for folder in "ab":
        put(f"{folder}/deep/k.cl", NARROWED)
    assert places("check", ".") == [("a/deep/k.cl", 4, "narrowed-division")]
    assert places("check", "../../a", cwd="b/deep") == [("../../a/deep/k.cl", 4, "narrowed-division")]
    assert places("check", ".", "--no-config") == []
    assert len(places("check", ".", "--config", "pyproject.toml")) == 2


def test_command_line_wins_and_the_cache_notices_a_change():
    put("clfixer.toml", FOR_PI + b'ignore = ["narrowed-division"]\ndefines = ["N=4u"]\ninclude-dirs = ["a"]')
    put("a/n.h", b"")
    put("b/n.h", b"#error\n")
    put("k.cl", NARROWED.replace(b"/ 5u", b"/ N") + b"#include <n.h>\n")
    wanted = [("k.cl", 4, "narrowed-division")]
    assert places("check", "k.cl", "-DN=5u") == []
    assert places("check", "k.cl", "-DN=5u", "--extend-select=narrowed-division") == wanted
    assert places("check", "k.cl", "--select=narrowed-division") == []
    assert ("b/n.h", 1, "syntax-error") in places("check", "k.cl", "-Ib")
    put("clfixer.toml", FOR_PI + b'defines = ["N=5u"]\ninclude-dirs = ["a"]')
    assert places("check", "k.cl") == wanted
    assert places("check", "k.cl", "--target=clvk") == []


def test_fail_on_holds_by_path():
    put("clfixer.toml", b'[[overrides]]\npaths = ["old"]\nfail-on = "error"\n')
    put("old/k.cl", WARNED)
    assert clfixer("check", ".").returncode == 0
    assert clfixer("check", ".", "--fail-on=warning").returncode == 1
    put("new.cl", WARNED)
    assert clfixer("check", ".").returncode == 1


def test_what_is_excluded_is_read_only_when_named():
    put("clfixer.toml", b'exclude = ["vendor"]')
    put("vendor/k.cl", REJECTED)
    put("vendor/own/clfixer.toml", b"not read")
    put("k.cl", SOUND)
    put("setup.py", b"print()")
    assert places("check", ".") == []
    assert places("check", "vendor/k.cl") != []
    done = clfixer("check", "--force-exclude", "vendor/k.cl", "setup.py")
    assert (done.returncode, done.stdout) == (0, b"Checked 0 files for portable: no findings.\n")
    assert clfixer("check", "--force-exclude", "gone.cl").returncode == 2


@pytest.mark.parametrize(
    ("pattern", "matched", "other"),
    [
        ("b", "a/b/c.cl", "a/bb/c.cl"),
        ("b/", "a/b/c.cl", "a/c.cl"),
        ("./b", "b/c.cl", "a/b/c.cl"),
        ("a/*.cl", "a/c.cl", "a/b/c.cl"),
        ("a/**/c.cl", "a/c.cl", "b/a/c.cl"),
        ("*_[0-9].cl", "a/k_1.cl", "a/k_x.cl"),
    ],
)
def test_patterns(pattern, matched, other):
    assert matches([pattern], matched, "") and not matches([pattern], other, "")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("include_dirs = []", "unknown key 'include_dirs'; did you mean 'include-dirs'?"),
        ("[[overrides]]\npaths = ['a']\ndefine = []", "overrides: unknown key 'define'"),
        ("[[overrides]]\npaths = ['a']\nexclude = []", "'exclude' belongs at the top level"),
        ("[[overrides]]\nstd = 'CL2.0'", "needs `paths`"),
        ("targets = 'clvk'", "targets: expected a list"),
        ("targets = ['pi']", "targets: unknown target 'pi'"),
        ("ignore = ['int46']", "ignore: unknown rule 'int46'; did you mean 'int64'?"),
        ("defines = ['-DN']", "defines: expected NAME or NAME=VALUE"),
        ("define-sets = ['N=1']", "define-sets: expected a list"),
        ("build-options = ['-Ia']", "`include-dirs`"),
        ("std = 1.2", "std: expected some text"),
        ("exclude = ['!a']", "negated"),
        ("[tool.clfixer]", "the keys go at the top level"),
        ("[per-file-ignores]", "use `[[overrides]]`"),
        ("targets = [", "not valid TOML"),
    ],
)
def test_mistake_is_named(text, cause):
    put("clfixer.toml", text.encode())
    with pytest.raises(ClfixerError, match=f"^clfixer.toml.*{re.escape(cause)}"):
        Configuration().profile("k.cl")


def test_standard_input_goes_by_a_name():
    put("src/clfixer.toml", FOR_PI)
    put("src/n.h", b"#define N 5u\n")
    saved = put("src/k.cl", SOUND)
    buffer = NARROWED.replace(b"/ 5u", b"/ N").replace(b"{\n", b'{\n#include "n.h"\n')
    words = ("-", "--stdin-filename", "src/k.cl")
    assert places("check", *words, stdin=buffer) == [("src/k.cl", 5, "narrowed-division")]
    fixed = clfixer("fix", *words, stdin=buffer).stdout
    assert fixed != buffer and findings("check", *words, stdin=fixed) == []
    assert saved.read_bytes() == SOUND
    assert clfixer("check", "src/k.cl", *words).returncode == 2


def test_buffer_of_an_excluded_file_comes_back_as_it_is():
    put("clfixer.toml", FOR_PI + b'exclude = ["vendor"]')
    words = ("--force-exclude", "--stdin-filename", "vendor/k.cl", "-")
    assert places("check", *words, stdin=NARROWED) == []
    assert clfixer("fix", *words, stdin=NARROWED).stdout == NARROWED


def test_command_line_adds_exclusions():
    put("clfixer.toml", b'exclude = ["a.cl"]')
    for name in ("a.cl", "b.cl", "old/c.cl", "new/old/c.cl"):
        put(name, REJECTED)
    assert places("check", ".", "--exclude", "b.*", "--exclude=./old") == [
        ("new/old/c.cl", 3, "syntax-error")
    ]


def test_missing_prelude_is_called_one():
    put("clfixer.toml", b'prelude = ["gone.h"]')
    assert b"the prelude gone.h: No such file" in clfixer("check", put("k.cl", SOUND)).stderr


def test_documented_example():
    [example] = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.DOTALL)
    put("clfixer.toml", example.encode())
    put("include/tile.h", b"#if TILE != 16\n#error\n#endif\n")
    put("blas/common.h", b"#include <tile.h>\ntypedef uint index;\n")
    put("blas/k.cl", b"#ifdef FAST\n" + NARROWED.replace(b"uint", b"index") + b"#endif\n")
    put("third_party/k.cl", REJECTED)
    put("hinted.cl", WARNED)
    assert places("check", ".") == [("blas/k.cl", 5, "narrowed-division")]


def test_files_stored_by_release_0_1_still_mean_the_same():
    folder = Path(__file__).parent / "stored/0.1"
    known = [("hinted.cl", 4, "unknown-attribute"), ("blas/split.cl", 4, "narrowed-division")]
    assert set(places("check", ".", "--no-baseline", cwd=folder)) == set(known)
    assert places("check", ".", cwd=folder) == []


def test_intercept_layer_dump_works_as_it_is():
    source = NARROWED.replace(b"/ 5u", b"/ N")
    files = {
        "CLI_0003_1A2B3C4D_source.cl": source,
        "CLI_0003_1A2B3C4D_0000_00C0FFEE_options.txt": b"-D N=4u ",
        "CLI_0003_1A2B3C4D_0001_0BADF00D_options.txt": b"-D N=5u ",
        "CLI_0003_1A2B3C4D_0001_0BADF00D_GPU_build_log.txt": b"warning",
        "CLI_0000FACE_source.cl": source,
        "CLI_0000FACE_0000_00C0FFEE_compile_options.txt": b"-DN=2u",
        "clintercept_log.txt": b"CLIntercept is loading",
    }
    paths = [put(f"dump/{name}", data) for name, data in files.items()]
    assert places("check", *PI, *paths) == [("dump/CLI_0003_1A2B3C4D_source.cl", 4, "narrowed-division")]
    assert places("fix", *PI, "dump", "--output-dir", "out") == []
    assert clfixer("verify", *PI, "out").stdout.endswith(b"3 passed.\n")
