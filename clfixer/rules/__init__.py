"""The rules. In the folders here, each module whose name has no leading underscore holds one `RULE`."""

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from clfixer.core.wording import did_you_mean

# `run` needs only the rules' names, and starts faster without the front end.
if TYPE_CHECKING:
    from clfixer.rules.rule import Rule


@cache
def _modules() -> dict[str, str]:
    """The module of each rule, found without importing any."""
    files = Path(__file__).parent.glob("*/[!_]*.py")
    return {file.stem.replace("_", "-"): f"{__name__}.{file.parent.name}.{file.stem}" for file in files}


@cache
def rule_names() -> list[str]:
    return sorted(_modules())


def subject_of(name: str) -> str:
    """The folder that a rule is in, such as `vulkan`."""
    return _modules()[name].split(".")[-2]


def is_cured_by_lowering(name: str) -> bool:
    return name == "long-long" or (subject_of(name) == "vulkan" and load_rule(name).fixable)


def unknown_rule(name: str) -> str:
    return f"unknown rule {name!r}; {did_you_mean(name, rule_names(), '`clfixer rules` lists them')}"


@cache
def load_rule(name: str) -> "Rule":
    rule: Rule = import_module(_modules()[name]).RULE
    return rule


def all_rules() -> dict[str, "Rule"]:
    return {name: load_rule(name) for name in rule_names()}
