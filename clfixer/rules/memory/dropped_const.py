"""Finds pointers to const that lose the qualifier, which draws a warning or an error from every compiler."""

import re
from collections.abc import Iterator

from clfixer.analysis.pointers.const_flow import has_void_side
from clfixer.analysis.syntax.pointer_types import conversions_at, drops_const, is_pointer, keeps_pointee
from clfixer.core.language import EVERY_LANGUAGE
from clfixer.edits.adding_const import add_const
from clfixer.frontend import Diagnostic, Kind, Node, Unit
from clfixer.frontend.hip.errors import loses_const
from clfixer.rules.diagnostics import driver_severity, explained
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

_OPTION = "-Wincompatible-pointer-types-discards-qualifiers"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    yield from _refused(unit) if unit.program.language != "opencl" else ()
    conversions: list[Node] = []
    for warning in unit.warnings(_OPTION):
        dropping = [each for each in conversions_at(unit, warning) if _drops_only_const(each)]
        conversions += dropping
        if not dropping:  # `volatile`, or a qualifier behind a second pointer.
            note = "not fixed: only a `const` on what the pointer itself points to can be carried along"
            yield report(warning.span, driver_severity(unit), warning.message, note)
    for conversion in dict.fromkeys(conversions):
        message = f"this points to `const`, which is lost by {_receiver(conversion)}"
        yield report(conversion.span, driver_severity(unit), message, add_const(unit, conversion.operand))


def _refused(unit: Unit) -> Iterator[Report]:
    """C++ refuses what C warns of. There is then no conversion in the tree, only the value."""
    for error in filter(loses_const, unit.errors):
        value = _refused_value(unit, error)
        cure = add_const(unit, value) if value and value.function in unit.functions else None
        message = f"this points to `const`, which is lost by {_receiver(value)}" if value else error.message
        yield explained(error, message, cure, at=value.span if value else None)


def _refused_value(unit: Unit, error: Diagnostic) -> Node | None:
    for node in reversed(unit.nodes_at(error.span)):
        if node.kind == Kind.CALL and error.notes and node.span.start == error.span.start:
            place = re.search(r"(\d+)\w\w argument", error.notes[0][0])
            return next(iter(node.children[int(place[1]) :]), None) if place else None
        if node.kind in (Kind.VARIABLE, Kind.ASSIGN, Kind.RETURN) and node.children and not error.notes:
            value = node.children[-1]
            return value if is_pointer(value.written.type) else None
    return None


def _drops_only_const(conversion: Node) -> bool:
    return drops_const(conversion) and (keeps_pointee(conversion) or has_void_side(conversion))


def _receiver(conversion: Node) -> str:
    parent = conversion.user
    if parent and parent.kind == Kind.CALL:
        return f"passing it to `{parent.name}`"
    if parent and parent.kind == Kind.RETURN:
        return "returning it"
    named = parent.children[0].bare if parent and parent.kind == Kind.ASSIGN else parent
    return f"storing it in `{named.name}`" if named and named.name else "storing it"


RULE = Rule("dropped-const", check, fixable=True, languages=EVERY_LANGUAGE)
