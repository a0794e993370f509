import os
import shutil
import stat
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from command import SOUND, findings, put

from clfixer.core.options import BuildOptions
from clfixer.core.results import CheckResult, Include
from clfixer.driver import cache
from clfixer.driver.cache import Entry
from clfixer.driver.program_cache import cached
from clfixer.frontend import includes
from clfixer.frontend.program import Program

PROGRAM = Program(b'#include "a.h"\n', "src/k.cl", BuildOptions(include_dirs=("first", "second")))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    for name in ("src", "first", "second"):
        Path(name).mkdir()
    return tmp_path / "cache" / "clfixer"


def is_hit(program=PROGRAM, key="key", includes=()):
    computed = []
    cached(lambda _: key, lambda _: computed.append(1) or CheckResult((), includes), program)
    return not computed


@pytest.mark.parametrize(
    "change",
    [
        {"program": PROGRAM._replace(source=PROGRAM.source + b" ")},
        {"program": PROGRAM._replace(path="src/other.cl")},
        {"program": PROGRAM._replace(options=PROGRAM.options._replace(macros=("-DN=1",)))},
        {"program": PROGRAM._replace(headers=(("a.h", b""),))},
        {"program": PROGRAM._replace(is_whole=False)},
        {"key": "other"},
    ],
)
def test_each_input_is_in_the_key(change):
    assert [is_hit(), is_hit(), is_hit(**change), is_hit(**change)] == [False, True, False, True]


@pytest.mark.parametrize(
    "path", ["second/a.h", "first/a.h", "src/a.h", "second/nested.h", "first/missing.h", "first/optional.h"]
)
def test_a_header_that_changes_or_appears_is_a_miss(path):
    Path("second/a.h").write_text(
        '# /**/ inc\\\nlude "nested.h"\n#include <missing.h>\n#if __has_include("optional.h")\n#endif\n'
    )
    Path("second/nested.h").write_text('#include "../second/a.h"\n')
    assert [is_hit(), is_hit()] == [False, True]
    Path(path).write_text("// new\n")
    assert not is_hit()


def test_the_same_relative_path_in_another_folder_is_another_header(monkeypatch):
    for project in ("one", "two"):
        Path(project, "src").mkdir(parents=True)
        Path(project, "src/a.h").write_text(f"// {project}\n")
    monkeypatch.chdir("one")
    is_hit()
    monkeypatch.chdir("../two")
    assert not is_hit()


def test_a_header_named_by_a_macro_is_never_cached():
    program = Program(b"#include HEADER\n")
    assert [is_hit(program), is_hit(program)] == [False, False]


def test_a_header_edited_during_the_analysis_is_not_cached():
    Path("src/a.h").write_text("before")
    is_hit(includes=(Include("src/a.h", b"after"),))
    assert not is_hit(includes=(Include("src/a.h", b"before"),))
    assert is_hit()


def test_editing_clfixer_changes_every_key():
    shutil.copytree(Path(cache.__file__).parents[1], "clfixer")
    command = [sys.executable, "-c", "from clfixer.driver.cache import Entry; print(Entry('key').path)"]
    before = subprocess.check_output(command)
    assert subprocess.check_output(command) == before
    Path("clfixer/version.py").touch()
    assert subprocess.check_output(command) != before


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-3], lambda data: data.replace(b"value", b"vblue")]
)
def test_a_damaged_entry_is_a_miss_and_is_replaced(damage):
    entry = Entry("key")
    entry.store("value")
    Path(entry.path).write_bytes(damage(Path(entry.path).read_bytes()))
    assert entry.load() is None
    entry.store("value")
    assert entry.load() == "value"


def test_a_cache_that_cannot_be_written_is_a_miss():
    Path("cache").write_text("a file in the folder's place")
    assert [is_hit(), is_hit()] == [False, False]


def test_only_the_user_can_read_it(folder):
    is_hit()
    assert {stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.rglob("*")]} == {0o700, 0o600}


def test_the_size_is_bounded_and_entries_in_use_stay(folder, monkeypatch):
    monkeypatch.setattr(cache, "LIMIT_BYTES", 400_000)
    monkeypatch.setattr(cache, "SHARDS", 2)
    Entry("in use").store(b"value")
    for number in range(100):
        entry = Entry(number)
        entry.store(bytes(10_000))
        os.utime(entry.path, (number, number))
        os.utime(Entry("in use").path, (0, 0))
        assert Entry("in use").load() == b"value"
    Entry("too large").store(bytes(300_000))
    assert 100_000 < sum(path.stat().st_size for path in folder.glob("*/*")) <= 200_000


def rewrite_and_read(writer):
    entry = Entry("shared")
    values = set()
    for _ in range(100):
        entry.store(bytes([writer]) * 100_000)
        values.add(entry.load())
    return values


def test_concurrent_writers_never_show_half_an_entry():
    with ProcessPoolExecutor(4, get_context("fork")) as pool:
        seen = set().union(*pool.map(rewrite_and_read, range(4)))
    assert seen <= {bytes([writer]) * 100_000 for writer in range(4)}


def test_a_header_that_appears_in_another_builds_folder_is_a_miss():
    program = PROGRAM._replace(options=BuildOptions(), variants=(PROGRAM.options,))
    assert [is_hit(program), is_hit(program)] == [False, True]
    Path("second/a.h").touch()
    assert not is_hit(program)


@pytest.mark.parametrize(
    "line",
    [
        b'%:include "a.h"',
        b'??=include "a.h"',
        b'#inc??/\nlude "a.h"',
        b'#inc\\\rlude "a.h"',
        b'#\f/* two\n * lines */include/**/"a.h"',
        b"#include_next <a.h>",
        b'#import "a.h"',
        b'constant char text[] = {\n#embed "a.h"\n};',
        b'#if !__has_include/**/("a.h")\n#error\n#endif',
        b'#if !__has_embed("a.h")\n#error\n#endif',
        b'#define HAS __has_include\n#if !HAS("a.h")\n#error\n#endif',
        b'#define NAME "a.h"\n#include NAME',
        b"#include GIVEN",
    ],
)
def test_clang_and_the_cache_agree_on_each_way_to_name_a_header(line):
    put("src/k.cl", line + b"\n" + SOUND)
    command = ("check", "--select=syntax-error", "-Ifirst", '-DGIVEN="a.h"', "src/k.cl")
    assert findings(*command)
    put("src/a.h" if b"embed" in line else "first/a.h", b"\n")
    assert not findings(*command)


def test_a_probe_in_a_define_of_the_command_line_is_never_cached():
    program = Program(b"#if HAS\n#endif\n", options=BuildOptions(('-DHAS=__has_include("a.h")',)))
    assert [is_hit(program), is_hit(program)] == [False, False]


@pytest.mark.parametrize("variable", ["CPATH", "C_INCLUDE_PATH"])
def test_a_header_found_through_the_environment_is_in_the_key(variable):
    put("k.cl", b"#include <a.h>\n" + SOUND)
    put("first/a.h", b"")
    assert findings("check", "k.cl")
    assert not findings("check", "k.cl", env={variable: "first"})


def test_a_system_header_that_is_installed_is_a_miss(monkeypatch):
    monkeypatch.setattr(includes, "_SYSTEM_FOLDERS", ("system",))
    assert [is_hit(), is_hit()] == [False, True]
    put("system/a.h", b"")
    assert not is_hit()


def test_a_header_that_the_key_lacks_is_not_taken_for_its_twin():
    put("src/a.h", b"same")
    read = (Include("src/a.h", b"same"), Include("elsewhere/b.h", b"same"))
    assert [is_hit(includes=read), is_hit(includes=read)] == [False, False]


def test_a_task_scans_each_text_once_and_the_next_task_reads_afresh(monkeypatch):
    scanned, scan = [], includes.mentions
    monkeypatch.setattr(includes, "mentions", lambda text: scanned.append(text) or scan(text))
    for text in (b"// one", b"// two"):
        put("src/a.h", text)
        cached(repr, lambda each: includes.refuse_endless_headers(each) or CheckResult((), ()), PROGRAM)
        assert scanned.count(text) == 1
        assert includes.reach(PROGRAM).headers == [("src/a.h", text)]


def test_large_entries_are_kept_and_bounded_too(folder, monkeypatch):
    monkeypatch.setattr(cache, "LIMIT_BYTES", 24 << 20)
    for number in range(4):
        Entry(number).store(b"small at first")
        Entry(number).store(bytes(5 << 20))
        assert Entry(number).load() == bytes(5 << 20)
    assert len(list(folder.glob("*/*"))) == 2
