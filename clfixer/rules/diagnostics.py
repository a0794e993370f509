"""Finds what clang's errors and warnings are about, and builds the reports of the rules that start there."""

from collections.abc import Iterator

from clfixer.core.findings import Severity
from clfixer.frontend import Diagnostic, Kind, Node, Span, Unit
from clfixer.rules.rule import Cure, Remark, Report, report
from clfixer.targets import Target


def errors_with(unit: Unit, *fragments: str) -> list[Diagnostic]:
    return [error for error in unit.errors if any(fragment in error.message for fragment in fragments)]


def declared_at(unit: Unit, name: Span) -> Node | None:
    """The variable or parameter that clang points at; None if one macro declares several there."""
    declarations = (node for node in unit.nodes_at(name) if node.kind in (Kind.VARIABLE, Kind.PARAMETER))
    found = {node for node in declarations if node.name_span == name}
    return found.pop() if len(found) == 1 else None


def device_severity(target: Target) -> Severity:
    """For a fault on some devices only: an error if the target is one device, and not a range of them."""
    return "warning" if target.varies else "error"


def limit_severity(target: Target) -> Severity:
    """For a limit or an extension. A clvk device may have more than its target says."""
    return "warning" if target.compiler == "clspv" else device_severity(target)


def explained(error: Diagnostic, message: str, cure: Cure, *notes: Remark, at: Span | None = None) -> Report:
    """The report that takes the place of an error of clang's."""
    return report(at or error.span, "error", message, cure, *notes)._replace(explains=error)


def noted(diagnostic: Diagnostic, fragment: str) -> Span | None:
    """Where the note with these words points. The first notes may be about `#include`s and macros."""
    return next((span for message, span in diagnostic.notes if fragment in message), None)


def receiving_parameter(unit: Unit, error: Diagnostic) -> Node | None:
    name = noted(error, "passing argument to parameter")
    return declared_at(unit, name) if name else None


def driver_severity(unit: Unit) -> Severity:
    """For a warning that drivers give by default, so that `-Werror` fails the build."""
    flags = unit.program.options.flags
    return "error" if "-Werror" in flags and "-w" not in flags else "warning"


def quoted_name(diagnostic: Diagnostic) -> str:
    return diagnostic.message.split("'")[1]


def warned_declarations(unit: Unit, kinds: tuple[str, ...], *options: str) -> Iterator[Node]:
    """The declarations that these warnings name."""
    for diagnostic in unit.warnings(*options):
        name, span = quoted_name(diagnostic), diagnostic.span
        # Program scope comes first, to spare a descent into a table's initialiser.
        found = [node for node in unit.declarations if node.kind in kinds and node.name_span == span]
        for node in found or unit.nodes_at(span):
            if node.kind in kinds and node.name == name and node.name_span == span:
                yield node
