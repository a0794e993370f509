import numpy as np
import pytest
from barrier_cases import DIVERGENCE, expected, program
from running import run_kernel

import clfixer

RULE = ["barrier-divergence"]
OPENCL_ONLY = {
    "reduction": "if (l) data[g] = work_group_reduce_add(l); // error",
    "its result": "if (work_group_any(l)) SYNC;\n if (work_group_scan_inclusive_add(1) > 2) SYNC; // error",
    "broadcast": "work_group_broadcast(l, 0);\n work_group_broadcast(n, l); // error",
    "copy": """async_work_group_copy(tile, data + n, 64, 0);
        async_work_group_copy(tile, data + l, 1, 0); // error""",
    "sub-group": "if (get_sub_group_id()) { sub_group_barrier(CLK_LOCAL_MEM_FENCE);\n SYNC; // error\n }",
    "lane": "if (get_sub_group_local_id()) sub_group_reduce_add(1); // error",
    "vote": "if (sub_group_any(l == n)) { sub_group_all(l);\n SYNC; // error\n }",
    "some widths": "if (l < 32) sub_group_all(n); // warning",
    "all widths": "[256] if (l < 64) sub_group_all(n);",
    "required width": "__attribute__((intel_reqd_sub_group_size(16))) @ if (l / 16) sub_group_all(n);",
    "lanes": "int2 v = (int2)(l, n); if (v.y) SYNC;\n if (v.s0) SYNC; // error",
}
PRAGMA = "#pragma OPENCL EXTENSION cl_khr_subgroups : enable\n"


def found(source, **options):
    findings = clfixer.check(source, select=[*RULE, "syntax-error"], **options).findings
    assert {finding.rule for finding in findings} <= set(RULE), findings
    return [(finding.line, finding.severity) for finding in findings]


@pytest.mark.parametrize("name", DIVERGENCE)
def test_case(name):
    source = program(DIVERGENCE[name])
    assert found(source) == expected(source)


@pytest.mark.parametrize("name", OPENCL_ONLY)
def test_group_functions(name):
    source = PRAGMA + program(OPENCL_ONLY[name])
    assert found(source, options="-cl-std=CL2.0 -Dcl_khr_subgroups") == expected(source)


def test_notes_lead_from_the_barrier_to_the_id():
    source = program("void f(int x)\n{\n if (x > 2)\n return;\n SYNC;\n} @ int y = l + 1;\n f(y);")
    (finding,) = clfixer.check(source, select=RULE).findings
    lines = [note.location.source_line.strip() for note in finding.notes]
    assert lines[:4] == ["return;", "if (x > 2)", "void f(int x)", "f(y);"]
    assert "`get_local_id`" in finding.notes[-1].message


@pytest.mark.parametrize(
    ("body", "result"),
    [
        (
            "for (int s = 32; s; s /= 2) { if (l < s) { tile[l] += tile[l + s]; SYNC; } } data[g] = tile[0];",
            [2016] * 64,
        ),
        (
            "if (l < 32) { tile[l] += tile[l + 32]; SYNC; data[g] = tile[31 - l]; }",
            [*range(94, 30, -2), *range(32, 64)],
        ),
    ],
)
def test_fix_gives_what_was_meant(body, result):
    source = program(f"tile[l] = data[g]; SYNC;\n {body}")
    assert not clfixer.fix(source, select=RULE).changed
    fixed = clfixer.fix(source, select=RULE, unsafe=True)
    assert fixed.findings == ()
    (data,) = run_kernel(fixed.source, "k", [np.arange(64, dtype=np.int32), np.int32(0)], 64, 64)
    assert data.tolist() == result


@pytest.mark.parametrize(
    "body",
    [
        "if (l < 8) { SYNC; } else { data[g] = 0; }",
        "if (l < 8) { l += 8; SYNC; data[g] = l; }",
        "if (tile[l]) { tile[l] = 0; SYNC; data[g] = 1; }",
        "if (l < 8) { int x = data[g]; SYNC; data[g + 1] = x; }",
        "if (l < 8) { if (n) return; SYNC; }",
        "for (int i = 0; i < l; i++) { if (l < 8) { SYNC; } }",
        "if (n) if (l < 8) { SYNC; }",
    ],
)
def test_no_fix_where_the_intent_is_unclear(body):
    result = clfixer.fix(program(body), select=RULE, unsafe=True)
    assert result.findings
    assert not result.changed
