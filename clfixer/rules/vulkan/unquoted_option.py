"""Finds a build option that breaks in the shell through which clvk runs clspv."""

from collections.abc import Iterator

from clfixer.core import clvk_shell
from clfixer.frontend import Span, Unit
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for word in unit.program.options.unquoted:
        yield report(Span(unit.main, 0, 0), "error", clvk_shell.complaint(word), clvk_shell.ADVICE)


RULE = Rule("unquoted-option", check, compiler="clspv")
