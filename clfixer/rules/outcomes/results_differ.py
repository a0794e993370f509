"""Flags a fixed program that computes other results than its original; `clfixer.replay` reports it."""

from clfixer.rules.rule import Rule

RULE = Rule("results-differ", lambda unit, target: ())
