"""Fixes that are proved for the text in hand, and may not hold once it is included, joined or linked."""

from contextlib import closing

from clfixer.analysis.syntax.declarations import is_shared_text
from clfixer.core.language import HEADER_SUFFIXES, HOST_SUFFIXES
from clfixer.core.lazy import lazy
from clfixer.driver.inspection import Inspection
from clfixer.driver.settings import Settings
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend.tree import Kind, Span
from clfixer.frontend.unit import Unit
from clfixer.rules.rule import Report

NO_OTHER_USERS = "no other source text uses this file's functions and types"

_REST_ON_EVERY_USE = frozenset({"int64", "struct-padding"})
"""With these, a user that was not seen would still build, and compute something else."""


def without_harm_to_parts(report: Report) -> Report:
    """For text that is known to be part of other programs."""
    fix = report.fix
    if fix and report.unit.program.shared_as == "header" and not fix.is_local:
        return report.without_fix("another file includes this one; --output-dir fixes a copy")
    if fix and _may_break_includers(report, fix):
        return report.without_fix("it changes a macro, type or table that other parts of the program may use")
    return report


def _may_break_includers(report: Report, fix: Fix) -> bool:
    """Whether the text is known to be a part, and the fix changes a macro, type or table for all parts."""
    unit = report.unit
    is_linked = not unit.program.is_whole and unit.program.shared_as is None
    # What clang rejects here, it rejects in every includer.
    if fix.is_local or report.explains or is_linked or not is_shared_text(unit):
        return False
    return _changes_definitions(unit, fix)


def _changes_definitions(unit: Unit, fix: Fix) -> bool:
    shared = [node.span for node in unit.declarations if node.kind != Kind.FUNCTION]
    return any(
        ((directive := span.file.directive_at(span.start)) is not None and directive.name == b"define")
        or any(each.file is span.file and each.start <= span.start < each.end for each in shared)
        for span, _ in fix.edits
    )


class UnseenUsers:
    """For a file that is edited in place: it has kernels, and still other text may build on it."""

    def __init__(self, inspection: Inspection, settings: Settings) -> None:
        self._inspection = inspection
        self._settings = settings

    def weighed(self, report: Report) -> Report:
        """With a fix that holds for them too, or else with its own and that one's assumption."""
        fix = report.fix
        if fix is None or report.rule not in _REST_ON_EVERY_USE:
            return report
        return report._replace(fix=self._allowed(report, fix))

    def _allowed(self, report: Report, fix: Fix) -> Fix:
        unit = report.unit
        if fix.assumption or is_shared_text(unit):
            return fix
        if _is_in_host_source(unit.program.path):
            return fix  # Nothing includes that, and its reader has looked for joins.
        if all(any(kernel.span.encloses(span) for kernel in unit.kernels) for span, _ in fix.edits):
            return fix
        general = self._as_a_part.get((report.identity, report.targets))
        if general is None or _changes_definitions(unit, fix):
            return fix._replace(assumption=NO_OTHER_USERS)
        files = {file.path: file for file in unit.files}
        edits = (Edit(Span(files[span.file.path], *span[1:]), text) for span, text in general.edits)
        return general._replace(edits=tuple(edits))

    @lazy
    def _as_a_part(self) -> dict[tuple[object, ...], Fix]:
        rules = tuple(rule for rule in self._settings.rules if rule in _REST_ON_EVERY_USE)
        program = self._inspection.program.shared("prelude")
        with closing(Inspection(program, self._settings._replace(rules=rules))) as part:
            return {(each.identity, each.targets): each.fix for each in part.reports if each.fix}


def _is_in_host_source(path: str) -> bool:
    return path.endswith(HOST_SUFFIXES) and not path.endswith(HEADER_SUFFIXES)
