"""What `fix` says when the printed program still has a fault, or has a new one."""

import re

import pytest

import clfixer
from clfixer.driver.repair import rendering

FIRST = "kernel void first(global uint *p, ulong seed)\n{\n    p[0] = (p[0] * seed) >> 29;\n%s\n}\n"
SECOND = FIRST.replace("first", "second") % ""
MARK = "if (p[1] == 12345) return;"
NULL_TEST = "if (p != 0) p[2] = 1;"
NARROWED = "p[3] = p[2] % 25 / 5;"


def fix(source, **keywords):
    return clfixer.fix(source, target="clvk-v3d", unsafe=True, **keywords)


def places(findings):
    return [(each.rule, each.line) for each in findings]


@pytest.fixture
def misprint(monkeypatch):
    """Makes the printer add a statement on the line of `MARK`, as a faulty pass might."""
    print_program = rendering.print_program

    def install(statement):
        def faulty(*arguments):
            printed = print_program(*arguments)
            return printed._replace(
                source=re.sub(rb"12345u?\)", rb"\g<0> {} " + statement.encode(), printed.source)
            )

        monkeypatch.setattr(rendering, "print_program", faulty)

    return install


def test_a_fault_that_is_still_there_is_left_on_its_headers_line(tmp_path, monkeypatch):
    header = tmp_path / "high.h"
    header.write_text("\n\nuint high(uint a, uint b)\n{\n    return (ulong)a * b >> 29;\n}\n")
    source = f'#include "{header}"\nkernel void k(global uint *p) {{ p[0] = high(p[1], p[2]); }}\n'
    assert fix(source).findings == ()
    monkeypatch.setattr(rendering, "lower", lambda *arguments, **keywords: None)
    result = fix(source)
    assert not result.changed and not result.fixed
    [left] = [each for each in result.findings if each.path == str(header)]
    assert (left.rule, left.line, left.fix) == ("int64", 5, None)
    assert left.notes[-1].message == "not fixed: the printed program still has this fault"


def test_a_fault_that_has_moved_is_left_in_its_own_kernel_only(misprint):
    misprint("p[2] = (ulong)p[3] * p[4] >> 29;")
    result = fix(FIRST % MARK + SECOND)
    assert {each.rule for each in result.findings} == {"int64"}
    assert all(each.line <= 5 for each in result.findings)
    assert result.fixed and all(each.line > 5 for each in result.fixed)


def test_a_new_fault_is_reported_on_the_line_that_it_came_from(misprint):
    misprint(NARROWED)
    result = fix(FIRST % MARK, options="-Dp=p")  # Printing then puts an `#undef` in front.
    [new] = result.findings
    assert (new.rule, new.line, new.location.source_line, new.fix) == ("narrowed-division", 4, MARK, None)
    assert new.notes[-1].message == "only the printed program has this fault"
    assert (
        fix(FIRST % f"{MARK} // clfixer: ignore[narrowed-division]", ignore="unused-suppression").findings
        == ()
    )


def test_a_fault_that_printing_does_not_cure_is_reported_once_or_stays_suppressed():
    assert places(fix(FIRST % NULL_TEST).findings) == [("null-buffer-test", 4)]
    result = fix(FIRST % f"{NULL_TEST} // clfixer: ignore[null-buffer-test]")
    assert result.fixed and not result.findings


def test_a_warning_is_not_traded_for_an_error(misprint):
    source = "typedef struct { uint low; ulong unread; } S;\n"
    source += f"kernel void k(global uint *p, global S *s)\n{{\n    {MARK} p[0] = s->low;\n}}\n"
    assert [each.severity for each in fix(source, select="int64").fixed] == ["warning"]
    misprint(NARROWED)
    result = fix(source, select="int64,narrowed-division")
    assert not result.changed
    assert "the result would draw narrowed-division" in result.findings[0].notes[-1].message


def test_a_limit_of_some_devices_stays_one_warning(tmp_path):
    board = tmp_path / "board.toml"
    board.write_text('extends = "clvk-v3d"\nwork_group_size = 512\nwork_item_sizes = [512, 1, 1]\n')
    source = "__attribute__((reqd_work_group_size(512, 1, 1))) " + FIRST % ""
    result = clfixer.fix(source, target=[str(board), "portable"], select="int64,group-size-limit")
    assert result.changed
    assert [each.severity for each in result.findings if each.rule == "group-size-limit"] == ["warning"]
