"""Reports clang's errors that no other rule explains, since a program that does not parse must not pass."""

from collections.abc import Iterator

from clfixer.core.language import EVERY_LANGUAGE
from clfixer.frontend import Unit
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for error in unit.errors:
        notes = [Remark(message, span) for message, span in error.notes]
        if error.spelled and error.spelled != error.span:
            notes.insert(0, Remark("in this macro", error.spelled))
        yield Report(error.span, "error", error.message, tuple(notes), explains=error)


RULE = Rule("syntax-error", check, languages=EVERY_LANGUAGE)
