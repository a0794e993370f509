"""The targets, rules and allowed assumptions of one run, resolved from the names that the user gave."""

from collections.abc import Iterable
from typing import NamedTuple

from clfixer.core.errors import ClfixerError
from clfixer.rules import load_rule, rule_names, unknown_rule
from clfixer.targets import Target, load_target

# Choosing other rules must not make source that does not parse look clean.
_ALWAYS_SELECTED = {"syntax-error", "unanalysed-code"}

Names = str | Iterable[str]


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


class Settings(NamedTuple):
    targets: tuple[Target, ...]
    rules: tuple[str, ...]
    unsafe: bool = False
    guarantees: tuple[str, ...] = ()
    """Assumptions that the caller makes true, such as `lowering.PADDED_BUFFERS`: their fixes are safe."""
    spells_out_fixes: bool = False
    """Whether findings carry their fixes' replacements, which takes time."""

    def allows(self, assumption: str | None) -> bool:
        return assumption is None or self.unsafe or assumption in self.guarantees

    @classmethod
    def create(
        cls,
        targets: Iterable[str | Target] = (),
        select: Iterable[str] | None = None,
        extend_select: Iterable[str] = (),
        ignore: Iterable[str] = (),
        unsafe: bool = False,
    ) -> "Settings":
        loaded = [
            target
            for given in targets
            for target in ([given] if isinstance(given, Target) else map(load_target, _split([given])))
        ]
        known = rule_names()
        chosen = (
            {name for name in known if load_rule(name).default} if select is None else _rules(select, known)
        )
        chosen = (chosen | _rules(extend_select, known) | _ALWAYS_SELECTED) - _rules(ignore, known)
        return cls(tuple(dict.fromkeys(loaded)) or (load_target("portable"),), tuple(sorted(chosen)), unsafe)


def _split(lists: Iterable[str]) -> list[str]:
    return [name.strip() for names in lists for name in names.split(",")]


def _rules(lists: Iterable[str], known: list[str]) -> set[str]:
    names = _split(lists)
    for name in names:
        if name not in known:
            raise ClfixerError(unknown_rule(name))
    return set(names)
