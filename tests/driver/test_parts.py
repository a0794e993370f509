"""Kernels that are not whole programs."""

from pathlib import Path

import pytest
from command import NARROWED, PI, clfixer, findings, places, put, snapshot

import clfixer as api

pytestmark = pytest.mark.usefixtures("project")
FOR_PI = b'targets = ["clvk-v3d"]\n'
WIDE = b"""kernel void k(global uint *out)
{
    ulong sum = out[0] % LIMIT;
    out[1] = (sum * sum) >> 4;
}
"""


def errors(source):
    return [
        (f.line, f.message, " ".join(note.message for note in f.notes)) for f in api.check(source).findings
    ]


def test_missing_define_is_said_once():
    [(line, message, notes)] = errors("kernel void k(global int *p)\n{\n" + "p[0] += GAIN;\n" * 100 + "}")
    assert line == 3 and "GAIN" in message and "-D GAIN=VALUE" in notes and "99 errors" in notes


def test_what_a_missing_type_declares_is_not_missing_too_and_other_errors_stay():
    source = "kernel void k(global int *p)\n{\nreal a, b;\na = 1;\nb = a;\np = 1.5f;\n}"
    assert [line for line, *_ in errors(source)] == [3, 6]


def test_many_missing_names_are_one_finding():
    [(_, _, notes)] = errors("kernel void k(global int *p) { *p = A; *p = B; *p = C; *p = D; }")
    assert "also missing: B, C, D" in notes


def test_missing_header_is_said_once():
    [(line, message, notes)] = errors('#include "types.h"\nreal twice(real x) { return TWO * x; }\n')
    assert line == 1 and "types.h" in message and "-I DIR" in notes


def test_summary_counts_what_many_files_lack():
    for number in range(5):
        put(f"n{number}.cl", b"kernel void k(global T *p) { int a = A, b = B, c = C%d; }" % number)
        put(f"h{number}.cl", b'#include "%s.h"\n' % (b"types" if number else b"rare"))
    summary = clfixer("check", ".").stdout.decode()
    assert "for `include-dirs` in clfixer.toml: types.h (4).\n" in summary
    assert "for `defines` or `prelude` in clfixer.toml: A (5), B (5), T (5).\n" in summary


def test_parts_are_checked_fixed_and_compiled_behind_their_prelude():
    put("clfixer.toml", FOR_PI + b'prelude = ["types.h", "part.cl"]\n')
    put("types.h", b"typedef uint index;")
    put("part.cl", b"static index small(index x)\n{\n    return x % 25u;\n}\n")
    put("k.cl", b"kernel void k(global index *out)\n{\n    out[1] = small(out[0]) / 5u;\n}\n")
    before = snapshot()
    assert places("check", ".") == [("k.cl", 3, "narrowed-division")]
    assert places("check", "../k.cl", cwd=put("sub/notes", b"").parent) == [
        ("../k.cl", 3, "narrowed-division")
    ]
    Path("sub/notes").unlink()
    assert places("verify", "k.cl") == [("k.cl", 3, "compile-failed")]
    assert places("fix", ".", "--verify") == []
    assert [name for name, data in snapshot().items() if data != before[name]] == ["k.cl"]
    assert b"typedef" not in Path("k.cl").read_bytes()
    put("types.h", b"typedef uint index;\nint broken = ;")
    assert ("types.h", 2, "syntax-error") in places("check", "k.cl")


def test_fix_must_hold_for_every_set_of_defines():
    kernel = put("k.cl", WIDE)
    put("clfixer.toml", FOR_PI + b'define-sets = [["LIMIT=1000u"], ["LIMIT=4000000000u"]]\n')
    left = findings("fix", "k.cl", "--unsafe", "--output-dir", "out")
    assert left and b"ulong" in Path("out/k.cl").read_bytes() and b"LIMIT" in Path("out/k.cl").read_bytes()
    put("clfixer.toml", FOR_PI + b'define-sets = [["LIMIT=1000u"], ["LIMIT=2000u"]]\n')
    assert findings("fix", "k.cl", "--output-dir", "out") == []
    assert b"ulong" not in Path("out/k.cl").read_bytes() and kernel.read_bytes() == WIDE


def test_finding_names_its_set_and_each_set_is_fixed():
    put("clfixer.toml", b'define-sets = [[], ["SPLIT"]]\n')
    put("k.cl", NARROWED.replace(b"    out[1]", b"#ifdef SPLIT\n    out[1]").replace(b"}", b"#endif\n}"))
    [finding] = findings("check", *PI, "k.cl")
    assert finding["notes"][0]["message"] == "only when built with `-DSPLIT`"
    done = clfixer("fix", *PI, "k.cl", "--verify")
    assert done.returncode == 0 and b"2 passed" in done.stdout


def test_included_part_is_seen_through_its_includer_but_a_cycle_is_no_pass():
    put("part.cl", b"static T one(void) { return 1; }\n")
    put("k.cl", b'typedef int T;\n#include "part.cl"\nkernel void k(global T *p) { *p = one(); }\n')
    assert places("check", ".") == []
    put("loop/a.cl", b'#pragma once\n#include "b.cl"\nint broken = ;\n')
    put("loop/b.cl", b'#pragma once\n#include "a.cl"\n')
    assert places("check", "loop") != []


THIRDS = b"static int third(long x) { return x / 3; }\nkernel void k(global int *p) { *p = third(*p & 3); }\n"
WIDE_CALLER = b"kernel void wide(global int *p) { *p = third(5000000000L * *p); }\n"


@pytest.mark.parametrize(
    ("configuration", "head"), [(b"", b'#include "a.cl"\n'), (b'prelude = ["a.cl", "b.cl"]', b"")]
)
def test_function_that_another_input_calls_is_not_narrowed(configuration, head):
    put("alone/a.cl", THIRDS)
    put("parts/clfixer.toml", configuration)
    put("parts/a.cl", THIRDS)
    put("parts/b.cl", head + WIDE_CALLER)
    before = snapshot("parts")
    assert clfixer("fix", *PI, ".").returncode == 1
    assert Path("alone/a.cl").read_bytes() == THIRDS
    clfixer("fix", *PI, "--unsafe", "alone")
    assert b"third(int x)" in Path("alone/a.cl").read_bytes()
    assert snapshot("parts") == before


def test_included_kernel_gets_only_the_fixes_that_hold_for_any_includer():
    kernel = b"__attribute__((max_constant_size(8))) kernel void k(global T *p) { *p *= 0.1; }\n"
    included = put("a.cl", b"#ifndef T\n#define T float\n#endif\n" + kernel)
    put("nv/b.cl", b'#define T double\n#include "../a.cl"\n')
    put("clfixer.toml", b'targets = ["apple"]\n[[overrides]]\npaths = ["nv"]\ntargets = ["nvidia"]')
    clfixer("fix", ".")
    assert included.read_bytes().endswith(b"\nkernel void k(global T *p) { *p *= 0.1; }\n")
