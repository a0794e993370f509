"""The rules about jumps, held against what clspv makes of each shape."""

import numpy as np
import pytest
from lowered import ITEMS, words
from rule_pages import example

import clfixer
from clfixer import replay

FOR = "for (uint i = 0; i < n; i++)"
NEST = "for (uint j = 0; j < n; j++) for (uint i = j; i < m; i++)"
HIT = "if (in[(i + g) & 63] & 8)"
WORK = "r = r * 3 + in[i];"
STORE = "out[64 + g] = r;"
FIND = f"int find(global const uint *in, uint n, uint g) {{ {FOR} {HIT} return i + 1; return %s; }}"
FAULTS = [
    ("loop-exit", f"{FOR} {{ {HIT} return; {WORK} }}"),
    ("loop-exit", f"{FOR} {{ {HIT} goto end; {WORK} }} {STORE} end: ;"),
    ("loop-exit", f"{NEST} {{ {HIT} goto end; {WORK} }} end: ;"),
    ("loop-exit", f"uint j = 0; do {{ {FOR} {{ if (++x & 16) goto next; }} r++; next: ; }} while (++j < m);"),
    ("loop-exit", f"uint i; for (i = 0; i < n; i++) {{ {HIT} break; {WORK} }} if (i == n) {STORE}"),
    ("loop-exit", f"int hit = 0; {FOR} {{ {HIT} {{ hit = 1; break; }} {WORK} }} if (!hit) {STORE}"),
    ("loop-exit", f"int at = -1; {FOR} {HIT} {{ at = i; break; }} r = at; if (at < 0) {STORE}"),
    ("loop-exit", f"bool hit = 0; {FOR} {HIT} {{ hit = 1; break; }} r = hit ? x : in[63 - g];"),
    ("loop-exit", f"uint i = 0; while (i < n && in[i] % 4 != g % 4) i++; if (i == n) {STORE}"),
    ("loop-exit", f"{FIND % '-1'} @ int at = find(in, n, g); if (at < 0) {STORE}"),
    ("loop-exit", f"{FIND % '0'} @ if (find(in, n, g)) return;"),
    ("loop-exit", f"{FIND % 'in[63 - g]'} @ r = find(in, n, g);"),
    (
        "jump-into-loop",
        "uint i = 0, j = 0; if (x & 64) goto in;"
        f" for (; j < n; j++) for (i = 0; i < m; i++) {{ {WORK} in: r += 5; }}",
    ),
    ("jump-into-loop", f"uint i = 0; if (x & 64) goto b; a: {WORK} b: r += 5; if (++i < n) goto a;"),
    (
        "jump-into-loop",
        "n++; switch (m % 3) { case 0: do { r++; case 1: r *= 3; case 2: r ^= x; } while (--n); }",
    ),
]
SOUND = [
    "if (x & 1) goto end; r *= x; if (x & 2) goto end; r += 9; end: ;",
    "if (x & 1) goto in; if (x & 2) { r *= x; in: r += 9; }",
    "if (x & 1) goto slow; back: r += 3; goto end; slow: r *= x; goto back; end: ;",
    f"{FOR} {{ {HIT} goto next; {WORK} next: r ^= 5; }}",
    f"{FOR} {{ {HIT} goto end; {WORK} }} r += 7; end: ;",
    f"for (uint i = 0; i < 60; i++) {{ {HIT} goto end; {WORK} }} {STORE} end: ;",
    "uint i = 0; again: out[64 + g] += in[i]; if (++i < n) goto again;",
    f"uint i = 0; goto in; for (; i < n; i++) {{ {WORK} in: r += 5; }}",
    f"{FOR} {{ {HIT} break; {WORK} }} if (x & 1) {STORE}",
    f"uint i; for (i = 0; i < n; i++) {HIT} break; if (i < n) {STORE}",
    f"uint i; for (i = 0; i < n; i++) {HIT} break; if (i == n) i = 99; r = i;",
    f"int hit = 0; {FOR} {HIT} {{ hit = 1; break; }} if (hit) {STORE}",
    f"int hit = 0; {FOR} {HIT} {{ hit = 1; break; }} {FOR} {WORK} if (!hit) {STORE}",
    f"{FIND % '-1'} @ r = find(in, n, g);",
    f"{FIND % '0'} @ if (find(in, n, g)) {STORE}",
]


def kernel(body):
    """Any helper comes before an `@`."""
    helper, _, body = body.rpartition("@")
    return f"""{helper} kernel void k(global const uint *in, global uint *out) {{
        uint g = get_global_id(0), x = in[g] + g, n = x % 7, m = x / 7 % 9, r = 1; {body} out[g] = r; }}"""


def is_right(source, fixed):
    verdict = replay.compare(
        source, fixed, "k", [words(ITEMS), np.zeros(2 * ITEMS, np.uint32)], ITEMS, target="clvk"
    )
    assert verdict.outcome.name != "NOT_COMPARED", verdict.reason
    return verdict.matches


@pytest.mark.parametrize(("rule", "body"), FAULTS)
def test_a_fault_is_reported_and_cured(rule, body):
    source = kernel(body)
    assert not is_right(source, source)
    result = clfixer.fix(source, target="clvk", select=["loop-exit", "jump-into-loop"])
    assert ([each.rule for each in result.fixed], result.findings) == ([rule], ())
    assert is_right(source, result.source)


@pytest.mark.parametrize("body", SOUND)
def test_a_jump_that_clspv_gets_right_is_not_reported(body):
    source = kernel(body)
    assert not clfixer.check(source, target="clvk", select=["loop-exit", "jump-into-loop"]).findings
    assert is_right(source, source)


def test_the_compile_test_finds_the_lost_branch():
    source, _ = example("loop-exit", "Bad")
    [finding] = clfixer.verify(source, target="clvk").findings
    assert "a loop has lost its branch back" in finding.message
    assert clfixer.verify(example("loop-exit", "Good")[0], target="clvk").passed


def test_a_loop_that_runs_once_has_lost_nothing():
    source = kernel("int more = 0; do { r += x; } while (more);")
    assert clfixer.verify(source, target="clvk", options="-O0").passed
