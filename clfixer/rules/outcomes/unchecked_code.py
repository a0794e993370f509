"""Shows where `#if` hides code from the check, since faults there go unseen."""

from collections.abc import Iterator

from clfixer.analysis.syntax.inactive_code import unchecked_code
from clfixer.core.language import EVERY_LANGUAGE
from clfixer.core.wording import counted
from clfixer.frontend import Unit
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for directive, lines in unit.analysis(unchecked_code):
        message = f"this hides {counted(lines, 'line')} of code from the check"
        yield report(directive, "warning", message, "check again with `-D` options that turn it on")


RULE = Rule("unchecked-code", check, default=False, languages=EVERY_LANGUAGE)
