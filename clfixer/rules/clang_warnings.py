"""Finds what clang's warnings are about, for the rules that start from them."""

from collections.abc import Iterator

from clfixer.core.findings import Severity
from clfixer.frontend.tree import Node
from clfixer.frontend.unit import Diagnostic, Unit


def driver_severity(unit: Unit) -> Severity:
    """For a warning that drivers give by default, so that `-Werror` fails the build."""
    flags = unit.program.options.flags
    return "error" if "-Werror" in flags and "-w" not in flags else "warning"


def quoted_name(diagnostic: Diagnostic) -> str:
    return diagnostic.message.split("'")[1]


def warned_declarations(unit: Unit, kinds: tuple[str, ...], *options: str) -> Iterator[Node]:
    """The declarations that these warnings name."""
    for diagnostic in unit.warnings(*options):
        name = quoted_name(diagnostic)
        # Program scope comes first, to spare a descent into a table's initialiser.
        found = [
            node for node in unit.declarations if node.kind in kinds and node.name_span == diagnostic.span
        ]
        for node in found or unit.nodes_at(diagnostic.span):
            if node.kind in kinds and node.name == name and node.name_span == diagnostic.span:
                yield node
