import re

import pytest
from command import NARROWED, ROOT

import clfixer

SOURCE = NARROWED.decode()


def check(source, **keywords):
    return [(f.line, f.rule) for f in clfixer.check(source, target="clvk-v3d", **keywords).findings]


def commented(comment):
    return SOURCE.replace("me / 5u;", f"me / 5u; {comment}")


@pytest.mark.parametrize(
    "source",
    [
        commented("// clfixer: ignore[narrowed-division]"),
        commented("/*clfixer:ignore [ narrowed-division ] the Pi never runs this */"),
        commented("// NOLINT // clfixer: ignore[int64, narrowed-division, unused-suppression]"),
        SOURCE.replace("25u;", "25u; /* clfixer: ignore-next-line[narrowed-division]\n why */"),
        SOURCE + "// clfixer: ignore-file[narrowed-division]",
        commented("// clfixer: ignore[narrowed-division]").replace("\n", "\r\n"),
    ],
)
def test_suppressed_finding_is_neither_shown_nor_fixed(source):
    assert check(source) == []
    assert not clfixer.fix(source, target="clvk-v3d", unsafe=True).changed


def test_neighbour_is_still_fixed():
    source = commented("// clfixer: ignore[narrowed-division]\n    out[2] = me / 3u;")
    result = clfixer.fix(source, target="clvk-v3d")
    assert "me / 5u;" in result.source and "me / 3u;" not in result.source and not result.findings


@pytest.mark.parametrize(
    ("comment", "complaint"),
    [
        ("// clfixer: ignore[int64]", "no int64 finding"),
        ("// clfixer: ignore-next-line[narrowed-division]", "no narrowed-division finding"),
        ("// clfixer: ignore[narowed-division]", "did you mean 'narrowed-division'"),
        ("/** clfixer: noqa */", "write `ignore[RULE]`"),
        ("// clfixer: disable=narrowed-division", "write `ignore[RULE]`"),
        ("// clfixer: ignore", "write `ignore[RULE]`"),
        ("// clfixer: ignore-line[narrowed-division]", "write `ignore[RULE]`"),
    ],
)
def test_comment_that_suppresses_nothing_is_a_finding(comment, complaint):
    division, unused = clfixer.check(commented(comment), target="clvk-v3d").findings
    assert (division.rule, unused.rule) == ("narrowed-division", "unused-suppression")
    assert complaint in unused.message


def test_text_in_a_string_is_no_comment():
    source = commented('printf("// clfixer: ignore[narrowed-division]");')
    assert (4, "narrowed-division") in check(source)


def test_comment_is_not_called_unused_where_the_check_did_not_look():
    assert check("#ifdef WIDE\ntypedef long T; // clfixer: ignore[int64]\n#endif\n") == []
    assert check(commented("// clfixer: ignore[narrowed-division]"), ignore="narrowed-division") == []


def test_documented_example():
    [source] = re.findall(r"```c\n(.*?)```", (ROOT / "docs/adopting.md").read_text(), re.DOTALL)
    assert check(source) == []
    assert len(check(source.replace("clfixer:", ""))) == 3
