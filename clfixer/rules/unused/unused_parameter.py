"""Finds a parameter that is never read, which draws a warning and may hide a mistake."""

from collections.abc import Iterator

from clfixer.analysis.syntax.call_graph import CallGraph, arguments_for
from clfixer.analysis.syntax.declarations import is_overloaded, redeclarations, written_start
from clfixer.analysis.syntax.source_text import listed_after
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.removal import item_removals
from clfixer.frontend import Kind, Node, Span, Unit, by_function
from clfixer.rules.diagnostics import warned_declarations
from clfixer.rules.rule import Report, Rule
from clfixer.rules.unused._removing import must_stay, report_unused
from clfixer.targets import Target

_OPTIONS = ("-Wunused-parameter", "-Wunused-but-set-parameter")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    unread = warned_declarations(unit, (Kind.PARAMETER,), *_OPTIONS)
    for function, parameters in by_function(unread).items():
        obstacles = {parameter: _obstacle(unit, function, parameter) for parameter in parameters}
        # One fix for them all, since the edits for neighbours would touch the same comma.
        gone = {function.parameters.index(each) for each in parameters if not obstacles[each]}
        fix = _removal(unit, function, gone) if gone else None
        for parameter, obstacle in obstacles.items():
            yield report_unused(unit, parameter, obstacle or fix or "a macro hides part of a call")


def _obstacle(unit: Unit, function: Node, parameter: Node) -> str | None:
    if function.is_kernel:
        return "the host sets it"
    if unit.analysis(CallGraph).has_unseen_callers(function):
        return "code that is not seen may need it"
    if is_overloaded(function):
        return "it tells overloads apart"
    if any(unit.uses(parameter)):
        return "it is written to"
    arguments = arguments_for(unit, parameter)
    return "an argument for it has a side effect" if any(map(must_stay, arguments)) else None


def _removal(unit: Unit, function: Node, gone: set[int]) -> Fix | None:
    edits: list[Edit] = []
    for node in (*redeclarations(unit, function), *unit.analysis(CallGraph).calls_to[function]):
        items = _items(node)
        if items is None or len(items) != len(function.parameters):
            return None
        if len(gone) < len(items):
            edits += item_removals(items, gone)
        else:
            nothing = b"" if node.kind == Kind.CALL else b"void"
            edits.append(Edit(items[0]._replace(end=items[-1].end), nothing))
    return Fix("remove it, and the argument for it in every call", tuple(edits), basis=Basis.USES)


def _items(node: Node) -> list[Span] | None:
    """The text of each parameter or argument, if no macro hides the list or one of its commas."""
    is_call = node.kind == Kind.CALL
    if node.from_macro if is_call else not written_start(node):
        return None
    items = listed_after(node.children[0].span if is_call else node.name_span)
    parts = node.arguments if is_call else node.parameters
    if not items or len(items) != len(parts):
        return None
    is_aligned = all(item.start <= part.start < item.end for item, part in zip(items, parts, strict=True))
    return items if is_aligned else None


RULE = Rule("unused-parameter", check, fixable=True, default=False, warnings=_OPTIONS)
