"""The examples on the rules' pages are tests."""

import pytest
from rule_pages import CHECKED, PAGES, example

import clfixer
from clfixer.driver.repair import rendering
from clfixer.lowering.ir.printer.programs import BANNER
from clfixer.rules import all_rules, subject_of

FIXABLE = [name for name in CHECKED if all_rules()[name].fixable]


def test_every_rule_has_a_page_and_every_page_a_rule():
    assert {page.stem for page in PAGES.glob("*.md")} == set(all_rules())
    for name, rule in all_rules().items():
        assert rule.page().startswith(f"# {name}\n\n")


@pytest.mark.parametrize("rule", CHECKED)
def test_bad_example_draws_the_rule(rule):
    source, keywords = example(rule, "Bad")
    assert rule in {finding.rule for finding in clfixer.check(source, **keywords).findings}


@pytest.mark.parametrize("rule", CHECKED)
def test_good_example_draws_nothing(rule):
    source, keywords = example(rule, "Good")
    assert clfixer.check(source, **keywords).findings == ()
    assert not clfixer.fix(source, unsafe=True, **keywords).changed


@pytest.mark.parametrize("rule", FIXABLE)
def test_fix_cures_the_bad_example_and_settles(rule):
    assert_fix_cures(rule)


def assert_fix_cures(rule):
    source, keywords = example(rule, "Bad")
    result = clfixer.fix(source, unsafe=True, **keywords)
    assert result.changed
    assert result.findings == ()
    assert clfixer.check(result.source, **keywords).findings == ()
    assert not clfixer.fix(result.source, unsafe=True, **keywords).changed


def fixed_example(rule):
    source, keywords = example(rule, "Bad")
    return clfixer.fix(source, unsafe=True, **keywords)


def test_printing_without_the_passes_cures_nothing(monkeypatch):
    on_vulkan = [rule for rule in FIXABLE if subject_of(rule) == "vulkan"]
    lowered = [rule for rule in on_vulkan if BANNER in fixed_example(rule).data]
    assert len(lowered) >= 13
    monkeypatch.setattr(rendering, "lower", lambda *arguments, **keywords: None)
    for rule in lowered:
        result = fixed_example(rule)
        assert (rule, result.changed, result.fixed) == (rule, False, ())
        assert {finding.rule for finding in result.findings} == {rule}
        with pytest.raises(AssertionError):
            assert_fix_cures(rule)
