"""The targets, rules and allowed assumptions of one run, resolved from the names that the user gave."""

from collections.abc import Iterable
from typing import NamedTuple

from clfixer.core.errors import ClfixerError
from clfixer.driver.cache import Entry
from clfixer.rules import load_rule, rule_names, unknown_rule
from clfixer.targets import Target, load_target

# Choosing other rules must not make source that does not parse look clean.
_ALWAYS_SELECTED = {"syntax-error", "unanalysed-code"}

SAME_OPTIONS = "the result is built with these options only"
"""A guarantee of the hook's, which sees each build."""

Names = str | Iterable[str]
Targets = str | Target | Iterable[str | Target]


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


class Settings(NamedTuple):
    targets: tuple[Target, ...]
    rules: tuple[str, ...]
    unsafe: bool = False
    guarantees: tuple[str, ...] = ()
    """Assumptions that the caller makes true, such as `lowering.PADDED_BUFFERS`: their fixes are safe."""
    checked: tuple[str, ...] = ()
    """Assumptions that the caller looks for in the result, which it does not use where they are false."""
    spells_out_fixes: bool = False
    """Whether findings carry their fixes' replacements, which takes time."""

    def allows(self, assumption: str | None) -> bool:
        return assumption is None or self.unsafe or assumption in (*self.guarantees, *self.checked)

    @classmethod
    def create(
        cls,
        targets: Targets = (),
        select: Names | None = None,
        extend_select: Names = (),
        ignore: Names = (),
        unsafe: bool = False,
    ) -> "Settings":
        loaded = [
            target
            for given in ([targets] if isinstance(targets, str | Target) else targets)
            for target in ([given] if isinstance(given, Target) else map(load_target, split_names(given)))
        ]
        chosen = {n for n in rule_names() if load_rule(n).default} if select is None else _rules(select)
        chosen = (chosen | _rules(extend_select) | _ALWAYS_SELECTED) - _rules(ignore)
        return cls(tuple(dict.fromkeys(loaded)) or (load_target("portable"),), tuple(sorted(chosen)), unsafe)


def default_settings() -> Settings:
    """From the cache: to ask the rules imports them all, and libclang, which cached results do not need."""
    return Entry[Settings]("default settings").load_or(Settings.create)


def split_names(lists: Names) -> tuple[str, ...]:
    return tuple(name.strip() for names in listed(lists) for name in names.split(","))


def _rules(lists: Names) -> set[str]:
    return set(map(known_rule, split_names(lists)))


def known_rule(name: str) -> str:
    if name not in rule_names():
        raise ClfixerError(unknown_rule(name))
    return name
