"""The rules. In the folders here, each module whose name has no leading underscore holds one `RULE`."""

import os
from functools import cache
from importlib import import_module

from clfixer.core.wording import did_you_mean
from clfixer.rules.rule import Rule


@cache
def _modules() -> dict[str, str]:
    """The module of each rule, found without importing any."""
    with os.scandir(os.path.dirname(__file__)) as entries:
        subjects = [entry for entry in entries if entry.is_dir()]
    return {
        file[:-3].replace("_", "-"): f"{__name__}.{subject.name}.{file[:-3]}"
        for subject in subjects
        for file in os.listdir(subject.path)
        if file.endswith(".py") and file[0] != "_"
    }


@cache
def rule_names() -> list[str]:
    return sorted(_modules())


def subject_of(name: str) -> str:
    """The folder that a rule is in, such as `vulkan`."""
    return _modules()[name].split(".")[-2]


def unknown_rule(name: str) -> str:
    return f"unknown rule {name!r}; {did_you_mean(name, rule_names(), '`clfixer rules` lists them')}"


@cache
def load_rule(name: str) -> Rule:
    rule: Rule = import_module(_modules()[name]).RULE
    return rule


def all_rules() -> dict[str, Rule]:
    return {name: load_rule(name) for name in rule_names()}
