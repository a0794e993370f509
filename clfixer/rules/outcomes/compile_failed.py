"""Gives a name and a page to the errors of real compilers, which `clfixer.compilers` reports."""

from clfixer.core.language import EVERY_LANGUAGE
from clfixer.rules.rule import Rule

RULE = Rule("compile-failed", lambda unit, target: (), languages=EVERY_LANGUAGE)
