"""Guards against fixes that hold for the text in hand, and may not once it is included, joined or linked."""

from contextlib import closing

from clfixer.analysis.syntax.declarations import is_shared_text
from clfixer.core.language import HEADER_SUFFIXES, HOST_SUFFIXES
from clfixer.core.lazy import lazy
from clfixer.driver.inspection import Inspection
from clfixer.driver.settings import Settings
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend import Kind, Span, Unit
from clfixer.rules.rule import Report

NO_OTHER_USERS = "no other source text uses this file's functions and types"

_RETYPING_RULES = frozenset({"int64", "struct-padding"})
"""Rules whose fixes change a type. Code that uses it unseen would still build, but compute something else."""


def without_harm_to_includers(report: Report) -> Report:
    """Withholds a fix that may break the programs of which this text is known to be a part."""
    fix, unit, program = report.fix, report.unit, report.unit.program
    if fix is None or fix.is_local:
        return report
    if program.shared_as == "header":
        return report.without_fix("another file includes this one; --output-dir fixes a copy")
    is_linked = not program.is_whole and program.shared_as is None
    # What clang rejects here, it rejects in every includer.
    if report.explains or is_linked or not is_shared_text(unit) or not _changes_definitions(unit, fix):
        return report
    return report.without_fix("it changes a macro, type or table that other parts of the program may use")


def _changes_definitions(unit: Unit, fix: Fix) -> bool:
    """Whether it edits a macro, or a type or variable at program scope."""
    shared = [node.span for node in unit.declarations if node.kind != Kind.FUNCTION]
    return any(
        ((directive := span.file.directive_at(span.start)) is not None and directive.name == b"define")
        or any(each.file is span.file and each.start <= span.start < each.end for each in shared)
        for span, _ in fix.edits
    )


class UnseenUsers:
    """A file with kernels looks whole, but others may include it, which matters to an edit in place."""

    def __init__(self, inspection: Inspection, settings: Settings) -> None:
        self._inspection = inspection
        self._settings = settings

    def with_safe_fix(self, report: Report) -> Report:
        """Swaps in a fix that holds for unseen users too, or else marks the fix as unsafe."""
        fix, unit = report.fix, report.unit
        if fix is None or fix.assumption or report.rule not in _RETYPING_RULES:
            return report
        path = unit.program.path
        # Nothing includes host source, and a literal that the host joins to others is marked as shared.
        is_host_source = path.endswith(HOST_SUFFIXES) and not path.endswith(HEADER_SUFFIXES)
        in_kernels = (any(kernel.span.encloses(span) for kernel in unit.kernels) for span, _ in fix.edits)
        if is_host_source or is_shared_text(unit) or all(in_kernels):
            return report
        cautious = self._fixes_when_shared.get((report.identity, report.targets))
        if cautious is None or _changes_definitions(unit, fix):
            return report._replace(fix=fix._replace(assumption=NO_OTHER_USERS))
        files = {file.path: file for file in unit.files}
        edits = (Edit(Span(files[span.file.path], *span[1:]), text) for span, text in cautious.edits)
        return report._replace(fix=cautious._replace(edits=tuple(edits)))

    @lazy
    def _fixes_when_shared(self) -> dict[tuple[object, ...], Fix]:
        rules = tuple(rule for rule in self._settings.rules if rule in _RETYPING_RULES)
        program = self._inspection.program.shared("prelude")
        with closing(Inspection(program, self._settings._replace(rules=rules))) as part:
            return {(each.identity, each.targets): each.fix for each in part.reports if each.fix}
