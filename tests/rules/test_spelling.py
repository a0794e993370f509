"""How code is spelled does not change a finding, and neither do the prefilters."""

import pytest
from respelling import WAYS, differences, respelled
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
