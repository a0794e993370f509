"""How code is spelled does not change a finding, and neither do the prefilters."""

import re

import pytest
from respelling import WAYS, differences, respelled
from rule_checks import kernel, results
from rule_pages import CHECKED, example

import clfixer
from clfixer.frontend.prefilter import prefilters_off
from clfixer.rules import rule_names


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("rule", CHECKED)
def test_respelled_examples_draw_the_same_findings(rule, way):
    for heading, rate in (("Bad", 0.8), ("Good", 0.8)):
        source, keywords = example(rule, heading)
        changes, text = differences(source, way, seed=rule, rate=rate, **keywords)
        assert not changes, f"{changes}\n{text}"


@pytest.mark.parametrize("rule", CHECKED)
def test_prefilters_change_no_finding(rule):
    source, keywords = example(rule, "Bad")
    texts = [source, example(rule, "Good")[0]]
    texts += [respelled(source, way, seed=rule, **keywords).source for way in WAYS[-4:]]
    keywords["select"] = rule_names()
    for text in texts:
        found = clfixer.check(text, **keywords).findings
        with prefilters_off():
            assert clfixer.check(text, **keywords).findings == found, text


SAMPLE = kernel("float x = in[i]; out[i] = x * n + BIAS;", "#define BIAS 1")


@pytest.mark.parametrize("way", WAYS)
def test_respelling_changes_the_text_and_keeps_the_meaning(way):
    text = respelled(SAMPLE, way, rate=1).source
    assert text != SAMPLE
    assert results(text) == results(SAMPLE)


@pytest.mark.parametrize("way", ["spaces", "line_breaks", "comments"])
def test_directives_are_respelled_too(way):
    assert "#define BIAS 1" not in respelled(SAMPLE, way, rate=1).source


@pytest.mark.parametrize("way", ["brackets", "macros_around_expressions"])
def test_host_code_is_respelled_too(way):
    source, keywords = example("oversized-copy", "Bad")
    call = re.search(r"hipMemcpy\(.*\)", source)[0]
    assert call not in respelled(source, way, rate=1, **keywords).source


@pytest.mark.parametrize("way", WAYS)
def test_a_rule_that_trusts_the_text_is_caught(way, monkeypatch):
    def check_by_text(text, **keywords):
        result = real_check(text, **keywords)
        return result if " uint spare = n * 2;" in text else result._replace(findings=())

    source = kernel("uint spare = n * 2;")
    assert not differences(source, way, rate=1, select="unused-variable")[0]
    real_check = clfixer.check
    monkeypatch.setattr(clfixer, "check", check_by_text)
    changes, _ = differences(source, way, rate=1, select="unused-variable")
    assert ("lost", "unused-variable", "warning", 5) in changes
