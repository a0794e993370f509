"""Each prediction is held against a run on lavapipe."""

import pytest
from tiles import compiled, module_runs_right, program, runs_right

import clfixer

RULE = {"target": "clvk-v3d", "select": ["dropped-index-term"]}
UNROLL = '_Pragma("unroll")'
COLUMNS = f"for (int k = 0; k < 4; k++) {UNROLL} for (int r = 0; r < 2; r++) s = s * 2 + %s;"
ROWS = f"""for (int p = 0; p < n; p += 2) {UNROLL} for (int j = 0; j < 2; j++)
    {UNROLL} for (int c = 0; c < 2; c++) s += %s;"""

# With the lowest level at which each is wrong.
WRONG = {
    "unrolled columns": (2, program("(r + t * 2) * 17 + k", COLUMNS % "at(a, r, k)")),
    "mad24": (2, program("mad24(r + t, 16, k)", COLUMNS % "at(a, r, k)")),
    "a buffer": (2, program("k + 17 * r", COLUMNS % "at(in, r + t * 2, k)", "global")),
    "a difference": (1, program("(t * 2 + 1 - r) * 17 + k", COLUMNS % "at(a, r, k)")),
    "two tiles": (1, program("r * 17 + k + t * 2", ROWS % "at(a, p + j, c) * at(b, p + j, c)")),
    "a stride in a variable": (2, program("(r + t * 2) * width + k", COLUMNS % "at(a, r, k)")),
    "a function for the index": (2, program("place(r + t * 2, k, 17)", COLUMNS % "at(a, r, k)")),
    "a field that two calls pass": (
        1,
        program("r * 16 + k", "int r = t >> 2; s = at(a, r, t & 3) * at(b, r, n);"),
    ),
    "a field of bits": (1, program("row * 16 + t] * m[row * 16 + k", "s = at(a, n, n);")),
}
ALWAYS_WRONG = {
    "a field that is passed": program("r * 16 + k", "s = at(a, t >> 2, n);"),
    "a field for mad24": program("mad24(r, 16, k)", "s = at(a, t & 3, n);"),
    "one of two buffers": program("r * 289 + t * 17 + k", "s = at(a, t & 1, n);"),
}
RIGHT = {
    "a field that is added last": program("k + r * 16", "s = at(a, t >> 2, n);"),
    "a field with another use": program("r * 16 + k", "int r = t >> 2; s = at(a, r, n) + r;"),
    "a field and an odd stride": program("r * 17 + k", "s = at(a, t >> 2, n);"),
    "a named array": program("0", COLUMNS % "a[(r + t * 2) * 17 + k]"),
    "low bits": program("(r + t * 2) * 16 + k", COLUMNS % "at(a, r, k)"),
    "one tile": program("r * 17 + k + t * 2", ROWS % "at(a, p + j, c)"),
    "an offset in elements": program("r * 17 + k + t", ROWS % "at(a, p + j, c) * at(b, p + j, c)"),
}


@pytest.mark.parametrize("name", WRONG)
def test_the_finding_its_note_and_its_fix_are_true(name):
    level, source = WRONG[name]
    at_level, below = f"-O{level}", f"-O{level - 1}"
    finding = clfixer.check(source, options=at_level, **RULE).findings[0]
    assert finding.notes[-1].message.startswith(below)
    assert not module_runs_right(source, at_level)
    assert not compiled(source, at_level)[0].passed
    assert not clfixer.check(source, options=below, **RULE).findings
    assert runs_right(source, source, below)
    fixed = clfixer.fix(source, **RULE)
    assert not fixed.printing
    assert runs_right(source, fixed.source)


@pytest.mark.parametrize("name", ALWAYS_WRONG)
def test_no_level_is_named_where_none_cures(name):
    source = ALWAYS_WRONG[name]
    [finding] = clfixer.check(source, options="-O0", **RULE).findings
    assert not any("-O" in note.message for note in finding.notes)
    assert not module_runs_right(source, "-O0")
    assert not compiled(source, "-O0")[0].passed
    assert runs_right(source, clfixer.fix(source, **RULE).source)


@pytest.mark.parametrize("name", RIGHT)
def test_similar_indices_are_left_alone(name):
    assert not clfixer.check(RIGHT[name], **RULE).findings
    assert runs_right(RIGHT[name], RIGHT[name])


def test_a_row_that_a_recursive_call_passes():
    source = """float at(local float *tile, int row, int n) {
        return n ? at(tile, row + 1, n - 1) : tile[row * 17 + n];
    }
    kernel void k(global float *out) {
        local float tile[400];
        for (int i = 0; i < 4; i++) out[i] = at(tile, i, get_local_id(0));
    }"""
    found = clfixer.check(source, target="clvk-v3d", select=["dropped-index-term", "recursion"]).findings
    assert [each.rule for each in found] == ["recursion"]
