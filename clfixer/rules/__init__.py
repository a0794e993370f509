"""The rules. Each module here whose name has no leading underscore is one, and holds a `RULE`."""

import os
from functools import cache
from importlib import import_module

from clfixer.rules._rule import Rule
from clfixer.spelling_hint import did_you_mean


@cache
def rule_names() -> list[str]:
    files = sorted(os.listdir(os.path.dirname(__file__)))
    return [name[:-3].replace("_", "-") for name in files if name.endswith(".py") and name[0] != "_"]


def unknown_rule(name: str) -> str:
    return f"unknown rule {name!r}; {did_you_mean(name, rule_names(), '`clfixer rules` lists them')}"


@cache
def load_rule(name: str) -> Rule:
    rule: Rule = import_module(f"{__name__}.{name.replace('-', '_')}").RULE
    return rule


@cache
def all_rules() -> dict[str, Rule]:
    return {name: load_rule(name) for name in rule_names()}
