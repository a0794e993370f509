"""Odd files, accidents and limits. Modes, links, full disks and hangs are tested with the commands."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from command import COMMAND, HEADER, INCLUDER, NARROWED, PI, SOUND, clfixer, findings, put, snapshot

import clfixer as api

pytestmark = pytest.mark.usefixtures("project")
PLAIN = NARROWED.replace(b"{\n", b"{ /*note*/\n").replace(b"/ 5u;", b"/ 5u; //note")
FORMS = {
    "bom.cl": lambda data: b"\xef\xbb\xbf" + data,
    "crlf.cl": lambda data: data.replace(b"\n", b"\r\n"),
    "latin.cl": lambda data: data.replace(b"note", "café ÿ".encode("latin-1")),
    "gbk.cl": lambda data: data.replace(b"note", "除以五".encode("gbk")),
    "tabs.cl": lambda data: data.replace(b"    ", b"\t\t\t\t"),
    "unended.cl": bytes.rstrip,
    "my kernels/é ü.cl": bytes,
    os.fsdecode(b"caf\xe9.cl"): bytes,
}
DOUBLING = "#define A0 *p\n" + "".join(f"#define A{n + 1} A{n} + A{n}\n" for n in range(40))
PAST_LIMITS = [
    (DOUBLING + "kernel void k(global int *p) { *p = A40; }", "macros expand"),
    (
        f"#define D(x) x + x\nkernel void k(global int *p) {{ *p = {'D(' * 40}*p{')' * 40}; }}",
        "macros expand",
    ),
    (f"kernel void k(global int *p) {{ *p = {'!' * 50_000}*p; }}", "nested too deeply"),
    (f"kernel void k(global int *p) {{ {'if (*p) *p = 1; else ' * 20_000}; }}", "nested too deeply"),
    (f"#define N {'!' * 500}\nkernel void k(global int *p) {{ *p = {'N ' * 100}*p; }}", "nested too deeply"),
]


def without_helper_names(data):
    name = b"clfixer_zero_" + data.partition(b"clfixer_zero_")[2][:6]
    return data.replace(name, b"helper")


def test_form_of_a_file_changes_no_finding_and_no_byte_outside_the_fix():
    put("plain.cl", PLAIN)
    for name, form in FORMS.items():
        put(name, form(PLAIN))
    found = {os.path.normpath(each.pop("path")): each for each in findings("check", *PI, ".")}
    seen = {name: (each["line"], each["column"], each["message"]) for name, each in found.items()}
    assert seen == dict.fromkeys([*FORMS, "plain.cl"], seen["plain.cl"])
    assert clfixer("fix", *PI, ".").returncode == 0
    fixed = {name: without_helper_names(data) for name, data in snapshot().items()}
    assert fixed == {name: form(fixed["plain.cl"]) for name, form in (FORMS | {"plain.cl": bytes}).items()}


@pytest.mark.parametrize("moment", ["open", "os.chmod", "os.rename"])
def test_kill_in_mid_fix_leaves_each_file_old_or_new(moment):
    files = [put(name, NARROWED) for name in ("a.cl", "b.cl")]
    script = f"""
import os, sys
from clfixer.cli import main
events = []
def kill_at_the_second_file(event, arguments):
    if event == {moment!r} and (event == "os.chmod" or ".clfixer-" in str(arguments[0])):
        events.append(event)
        if len(events) == 2:
            os.kill(os.getpid(), 9)
sys.addaudithook(kill_at_the_second_file)
main(["fix", "--target=clvk-v3d", "."])
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    fixed = api.fix(NARROWED, target="clvk-v3d").data
    assert {file.read_bytes() for file in files} <= {NARROWED, fixed}
    assert clfixer("fix", *PI, ".").returncode == 0 and {file.read_bytes() for file in files} == {fixed}


def test_file_edited_during_the_fix_is_not_overwritten():
    kernel = put("k.cl", NARROWED)
    os.mkfifo("k.options")
    with subprocess.Popen([*COMMAND, "fix", *PI, "k.cl"], stderr=subprocess.PIPE) as run:
        # Opening the pipe returns once clfixer has read the kernel and wants its options.
        with open("k.options", "wb"):
            kernel.write_bytes(b"the user's edit")
        assert b"k.cl: changed while clfixer worked" in run.stderr.read()
    assert run.returncode == 2 and kernel.read_bytes() == b"the user's edit"


def test_prelude_outside_the_given_paths_is_not_edited():
    put("clfixer.toml", b'prelude = ["common.h"]')
    put("common.h", b"static uint fifth(uint x) { return x % 25u / 5u; }\n")
    put("src/k.cl", b"kernel void k(global uint *out) { out[1] = fifth(out[0]); }\n")
    before = snapshot()
    assert clfixer("fix", *PI, "src").returncode == 1 and snapshot() == before


def test_command_refuses_each_file_past_a_limit_and_does_the_rest():
    for number, (source, _) in enumerate(PAST_LIMITS[1:3]):
        put(f"{number}.cl", source.encode())
    put("k.cl", NARROWED)
    done = clfixer("fix", *PI, ".")
    macros, nesting = done.stderr.decode().splitlines()
    assert "0.cl: its macros expand" in macros and "1.cl: nested too deeply" in nesting
    assert done.returncode == 2 and Path("k.cl").read_bytes() != NARROWED


@pytest.mark.parametrize(("source", "reason"), PAST_LIMITS, ids=range(len(PAST_LIMITS)))
def test_api_refuses_and_its_caller_lives(source, reason):
    with pytest.raises(api.ClfixerError, match=reason):
        api.check(source)


def test_stated_nesting_is_analysed():
    source = NARROWED.replace(b"me / 5u", b"(uint)(" * 400 + b"me / 5u" + b")" * 400)
    assert api.fix(source, target="clvk-v3d").changed


def put_doubling_headers(guard):
    for n in range(40):
        put(
            f"h{n}.h",
            (guard.format(n) + f'#include "h{n + 1}.h"\n' * 2 + "#endif\n" * ("#if" in guard)).encode(),
        )
    put("h40.h", b"")
    return b'#include "h0.h"\n' + SOUND


def test_headers_that_double_at_each_level_are_refused():
    put("k.cl", put_doubling_headers(""))
    done = clfixer("check", "k.cl")
    assert done.returncode == 2 and b"k.cl: its headers are included over 100,000 times" in done.stderr


@pytest.mark.parametrize(
    "guard", ["#pragma once\n", "#ifndef H{0}\n#define H{0}\n", "#if !H{0}\n#define H{0} 1\n"]
)
def test_guarded_headers_may_be_reached_by_any_number_of_routes(guard):
    result = api.check(put_doubling_headers(guard), path="k.cl")
    assert (result.findings, len(result.includes)) == ((), 41)


def test_included_device_costs_only_its_file():
    put("a.cl", b'#include "/dev/zero"\n' + SOUND)
    put("b.cl", b'#include "/dev/null"\n' + SOUND)
    done = clfixer("check", "a.cl", "b.cl")
    assert done.stderr == b"clfixer: error: a.cl: it includes /dev/zero, which is a device and not a file\n"
    assert (done.returncode, done.stdout) == (2, b"Checked 1 of 2 files for portable: no findings.\n")


@pytest.mark.parametrize(
    "words", [["check"], ["check", "--no-cache"], ["fix", "--no-cache"], ["verify", *PI]], ids=" ".join
)
def test_pipe_or_device_is_refused_however_it_is_included(words):
    os.mkfifo("pipe.h")
    os.mkfifo(put("lib/notes", b"").with_name("given.h"))
    os.symlink("/dev/zero", "link.h")
    put("a.cl", b'#include "pipe.h"\n')
    put("b.cl", b'#define NAME OTHER\n#define OTHER "pipe.h"\n#include NAME\n')
    put("c.cl", b'#include UNKNOWN\n%:include "link.h"\n')
    put("d.py", b"pyopencl.Program(c, '#include <given.h>\\nkernel void k() {}').build('-Ilib')")
    done = clfixer(*words, ".", timeout=30)
    assert done.returncode == 2
    assert done.stderr.decode().replace("./", "").splitlines() == [
        f"clfixer: error: {name}: it includes {header}, which is a {kind} and not a file"
        for name, header, kind in (
            ("a.cl", "pipe.h", "pipe"),
            ("b.cl", "pipe.h", "pipe"),
            ("c.cl", "link.h", "device"),
            ("d.py", "lib/given.h", "pipe"),
        )
    ]


@pytest.mark.parametrize("has_own_configuration", [False, True])
def test_excluded_header_is_edited_only_when_named(has_own_configuration):
    header = put("vendor/common.h", HEADER)
    put("k.cl", INCLUDER)
    if has_own_configuration:
        put("vendor/clfixer.toml", b"")
    assert b"+++ b/vendor/common.h" in clfixer("fix", *PI, "-Ivendor", "--diff", ".").stdout
    put("clfixer.toml", b'exclude = ["vendor"]')
    done = clfixer("fix", *PI, "-Ivendor", ".")
    assert (done.returncode, header.read_bytes()) == (1, HEADER)
    assert b"vendor/common.h, which is not among the files to fix" in done.stdout
    assert clfixer("fix", *PI, "-Ivendor", ".", "vendor/common.h").returncode == 0
    assert b"clfixer_zero" in header.read_bytes()


def test_hook_leaves_alone_an_excluded_folder_with_its_own_configuration():
    put("clfixer.toml", b'exclude = ["vendor"]')
    put("vendor/clfixer.toml", b"")
    kernel = put("vendor/k.cl", NARROWED)
    done = clfixer("fix", *PI, "--force-exclude", "vendor/k.cl")
    assert (done.returncode, kernel.read_bytes()) == (0, NARROWED)


def test_kernel_in_a_bytes_literal_is_checked_and_fixed():
    host = put("h.py", b'pyopencl.Program(context, b"""' + NARROWED + b'""")\n')
    assert [(each["line"], each["rule"]) for each in findings("check", *PI, "h.py")] == [
        (4, "narrowed-division")
    ]
    assert clfixer("fix", *PI, "h.py").returncode == 0
    assert b"out[1] = (me - " in host.read_bytes()
