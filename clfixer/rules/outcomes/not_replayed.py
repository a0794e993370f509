"""Keeps a launch that could not be run from passing as proved; `clfixer.replay` reports it."""

from clfixer.rules.rule import Rule

RULE = Rule("not-replayed", lambda unit, target: ())
