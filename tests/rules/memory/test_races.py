"""The rules `missing-barrier` and `missing-fence`."""

import numpy as np
import pytest
from barrier_cases import LOCK_STEP, expected, program
from running import run_kernel

import clfixer

RULES = ["missing-barrier", "missing-fence"]
LOCAL, GLOBAL = "CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"
FENCES = {
    "none": "tile[l] = g;\n barrier(0); // warning\n data[g] = tile[l ^ 1];",
    "the other": f"tile[l] = g;\n barrier({GLOBAL}); // warning\n data[g] = tile[l ^ 1];",
    "both": f"tile[l] = g; barrier({GLOBAL} | {LOCAL}); data[g] = tile[l ^ 1];",
    "loaded index": "tile[l] = g;\n barrier(0); // warning\n data[g] = tile[data[g]];",
    "own element": "tile[l] = g; barrier(0); data[g] = tile[l];",
    "a later one has it": "tile[l] = g; barrier(0); SYNC; data[g] = tile[l ^ 1];",
    "host's flags": "tile[l] = g; barrier(n); data[g] = tile[l ^ 1];",
    "two stores": "[32] tile[l] = g;\n barrier(0); // warning\n tile[l + 1] = g;",
    "buffer": "data[g] = l;\n SYNC; // warning\n tile[l] = data[g ^ 1];",
    "own part of a buffer": "data[g] = l; SYNC; tile[l] = data[g];",
    "in place": "tile[l] = data[g]; SYNC; data[g ^ 1] = tile[l];",
    "in a helper": "void wait(int f) { barrier(f); // warning\n } @ tile[l] = g; wait(0); data[g] = tile[0];",
}


def found(source, rule):
    findings = clfixer.check(source, select=[*RULES, "syntax-error"]).findings
    assert {finding.rule for finding in findings} <= {rule}, findings
    return [(finding.line, finding.severity) for finding in findings]


def run(source):
    return run_kernel(source, "k", [np.arange(64, dtype=np.int32), np.int32(3)], 64, 64)[0].tolist()


@pytest.mark.parametrize("name", LOCK_STEP)
def test_lock_step(name):
    source = program(LOCK_STEP[name])
    assert found(source, "missing-barrier") == expected(source)


@pytest.mark.parametrize("name", FENCES)
def test_fence(name):
    source = program(FENCES[name])
    assert found(source, "missing-fence") == expected(source)


@pytest.mark.parametrize(
    "body",
    [
        "tile[l] = 0; SYNC; atomic_inc(&tile[data[g]]); SYNC; data[g] = tile[l];",
        "tile[l] = 0;\n atomic_inc(&tile[data[g]]); // warning\n SYNC; data[g] = tile[l];",
        "tile[l] = 0; SYNC; atomic_inc(tile + data[g]);\n data[g] = tile[l]; // warning\n",
    ],
)
def test_histogram(body):
    source = program(body)
    assert found(source, "missing-barrier") == expected(source)


def test_notes_name_two_work_items():
    (finding,) = clfixer.check(program("tile[l] = g;\n data[g] = tile[l ^ 4];"), select=RULES).findings
    assert [note.message for note in finding.notes] == [
        "work-item 0 writes `tile` here",
        "then work-item 4 reads the same element here",
    ]


@pytest.mark.parametrize(
    ("above", "barrier", "fixed"),
    [
        ("", "barrier(0)", f"barrier({LOCAL})"),
        ("", f"barrier({GLOBAL})", f"barrier({GLOBAL} | {LOCAL})"),
        ("#define BAR() barrier(0)\n", "BAR()", f"#define BAR() barrier({LOCAL})"),
        ("", "barrier(1 ? 0 : 2)", f"barrier((1 ? 0 : 2) | {LOCAL})"),
    ],
)
def test_fence_fix_is_safe(above, barrier, fixed):
    source = program(f"{above}@ tile[l] = g; {barrier}; data[g] = tile[63 - l];")
    result = clfixer.fix(source, select=RULES)
    assert fixed in result.source
    assert result.findings == ()
    assert run(result.source) == list(range(63, -1, -1))


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("tile[l] = g;\n data[g] = tile[63 - l];", list(range(63, -1, -1))),
        (
            "tile[l] = g; SYNC; for (int s = 32; s; s /= 2) {\n if (l < s) tile[l] += tile[l + s];\n }\n"
            "data[g] = tile[0];",
            [2016] * 64,
        ),
        (
            "for (int i = 0; i < n; i++) {\n tile[l] = l + i; SYNC; data[g] += tile[63 - l];\n }",
            [i + 3 * (63 - i) + 3 for i in range(64)],
        ),
        (
            "for (int i = 0; i < n; i++) {\n tile[l] = l + i; SYNC; data[g] += tile[63 - l];\n"
            "if (n > 2) continue;\n data[g]++; }",
            [i + 3 * (63 - i) + 3 for i in range(64)],
        ),
        (
            "for (int j = 0; j < n; j++) for (int i = 0; i < 2; i++) {\n"
            "tile[l] = l + i; SYNC; data[g] += tile[63 - l];\n }",
            [i + 6 * (63 - i) + 3 for i in range(64)],
        ),
    ],
)
def test_barrier_fix_gives_what_was_meant(body, result):
    source = program(body)
    assert not clfixer.fix(source, select=RULES).changed
    fixed = clfixer.fix(source, select=[*RULES, "barrier-divergence"], unsafe=True)
    assert fixed.findings == ()
    assert fixed.source.count("\n") == source.count("\n")
    assert run(fixed.source) == result


@pytest.mark.parametrize(
    "body",
    [
        "if (l < 32) { tile[l] = g; data[g] = tile[l ^ 1]; }",
        "if (g >= n) return; tile[l] = g; data[g] = tile[l ^ 1];",
        "void f(local int *t, int l) { t[l] = 1; t[l + 32] = t[l ^ 1]; } @ if (l < 32) f(tile, l);",
        "for (int i = 0; i < n; i++) { tile[l] = tile[l ^ 1]; SYNC; }",
    ],
)
def test_no_barrier_is_added_that_would_diverge_or_not_help(body):
    result = clfixer.fix(program(body), select=RULES, unsafe=True)
    assert result.findings
    assert not result.changed


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("tile[63 - l] = 0;\n tile[l] = g; SYNC;", range(64)),
        ("tile[l] = g; if (n == 1) SYNC;\n g = tile[63 - l]; SYNC; tile[l] = g; SYNC;", range(63, -1, -1)),
        ("tile[l] = g; g = tile[63 - data[l]]; SYNC; tile[l] = g; SYNC;", range(63, -1, -1)),
    ],
    ids=["two stores", "barrier under a test of an argument", "loaded index"],
)
def test_the_fix_also_parts_races_that_draw_no_finding(body, result):
    assert not found(program(body), "missing-barrier")
    source = program(body + " g = tile[l];\n tile[l ^ 1] = 0; data[l] = g;")
    fixed = clfixer.fix(source, select=RULES, unsafe=True)
    assert fixed.findings == ()
    assert run(fixed.source) == list(result)


@pytest.mark.parametrize(
    "reported", ["SYNC; tile[l] = g;\n data[g] = tile[l ^ 1];", "if (l < 8) { data[g] = 0; SYNC; }"]
)
def test_a_finding_stays_beside_a_race_that_cannot_be_mended(reported):
    source = program("if (l < 32) { tile[l ^ 5] = 1; tile[l] = 2; }\n" + reported)
    result = clfixer.fix(source, select=[*RULES, "barrier-divergence"], unsafe=True)
    assert result.findings
    assert not result.changed


@pytest.mark.parametrize(
    "body",
    [
        "if (n > 2) tile[l] = g; else tile[63 - l] = g;",
        "tile[l] = g;\n data[g] = tile[l ^ 2];\n data[g] += tile[l ^ 4];",
        "for (int i = 0; i < 4; i++) tile[i * 16 + l] = g;",
        "int k = data[g]; if (l < n) { g = tile[k]; tile[k] = g + 1; }\n SYNC; tile[l] = g;",
    ],
    ids=["exclusive branches", "several loads", "a small group", "its own element"],
)
def test_one_barrier_is_enough(body):
    source = program(body + "\n data[g] += tile[l ^ 1];")
    fixed = clfixer.fix(source, select=RULES, unsafe=True)
    assert fixed.findings == ()
    assert fixed.source.count("barrier(") == source.count("barrier(") + 1


def test_the_added_flag_stays_out_of_an_assignment():
    source = program("int flags = 0; tile[l] = g; barrier(flags |= 2); data[g] = tile[l ^ 1] + flags;")
    assert "barrier((flags |= 2) | CLK_LOCAL_MEM_FENCE)" in clfixer.fix(source, select=RULES).source
