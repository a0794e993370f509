import json

import pytest

from clfixer.core.findings import Finding, FixSummary, Location, Note
from clfixer.report import FORMATS, Listing, render
from clfixer.report.snippet import snippet

SAFE = FixSummary("multiply instead")


def finding(line=3, *, path="k.cl", source="x = a / b;", **fields):
    return Finding("int64", "error", "it breaks", Location(path, line, 5, 5, source))._replace(**fields)


def test_text_of_one_finding():
    notes = (Note("from here", Location("k.h", 12, 1, 1, "a = 1;")), Note("plain"))
    fix = FixSummary("use int", "indices stay below 2^31")
    assert render(Listing([finding(notes=notes, fix=fix, targets=("pi",))]), "text") == (
        "k.cl:3:5: error: it breaks [int64] on pi\n"
        "     3 | x = a / b;\n"
        "       |     ^^^^^\n"
        "  note: k.h:12:1: from here\n"
        "    12 | a = 1;\n"
        "       | ^\n"
        "  note: plain\n"
        "  fix with --unsafe: use int\n"
        "  assumes: indices stay below 2^31\n\n"
    )


@pytest.mark.parametrize(
    ("before", "shown", "cells"),
    [
        ("\t\tx\t= ", "x    = ", 7),
        ("/*漢字*/", "/*漢字*/", 8),
        ("/*e\u0301*/", "/*e\u0301*/", 5),
        ("/*\x1b\u202e*/", r"/*\x1b\u202e*/", 14),
    ],
)
def test_caret_stands_under_its_text(before, shown, cells):
    assert snippet(Location("k.cl", 1, len(before) + 1, 3, before + "a/b;")) == (shown + "a/b;", cells, 3)


@pytest.mark.parametrize(("before", "after"), [(0, 5000), (5000, 5000), (5000, 0), (100, 100)])
def test_long_line_is_cut_around_the_mark(before, after):
    text, offset, width = snippet(Location("k.cl", 1, before + 1, 3, "x" * before + "a/b" + "y" * after))
    assert len(text) <= 116 and text[offset : offset + width] == "a/b"


def test_many_findings_fit_on_a_screen_and_errors_come_last():
    many = [finding(line, fix=SAFE) for line in range(1, 280, 2)]
    report = Listing([*many, finding(500, message="needs a person"), finding(600, severity="warning")])
    text = render(report, "text")
    assert len(text.splitlines()) <= 20
    assert "k.cl: 139 more errors of [int64], all fixable\n  on lines 3, 5, 7," in text
    assert text.index("warning") < text.index("error") < text.index("needs a person")
    assert render(report._replace(show_all=True), "text").count("[int64]") == 142
    assert len(json.loads(render(report, "json"))) == 142


@pytest.mark.parametrize("format_name", FORMATS)
def test_control_characters_stay_text(format_name):
    odd = "a\x1b[2J\r\n::error::\x9b\x7f\u202e\udce9"
    notes = (Note(odd, Location(odd, 1, 1, 1, odd)),)
    report = Listing([finding(path=odd, source=odd, message=odd, notes=notes, fix=FixSummary(odd, odd))])
    text = render(report, format_name)
    assert text.replace("\n", "").isprintable() and "\n::error::" not in text


def test_github_annotation():
    report = Listing([finding(path="./a,b:c.cl", message="x % y", notes=(Note("why"),))])
    assert render(report, "github") == (
        "::error title=clfixer (int64),file=a%2Cb%3Ac.cl,line=3,col=5,endColumn=10"
        "::./a,b:c.cl:3:5: x %25 y%0Anote: why\n"
    )


def test_sarif_names_rules_places_and_failures():
    log = json.loads(render(Listing([finding(path="./my é.cl")], ["b.cl: crashed"]), "sarif"))
    [run] = log["runs"]
    [result] = run["results"]
    assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "int64"
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20%C3%A9.cl"},
        "region": {"startLine": 3, "startColumn": 5, "endColumn": 10},
    }
    assert run["invocations"][0]["executionSuccessful"] is False
