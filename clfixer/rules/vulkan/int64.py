"""64-bit integers fail late on a device that lacks them, and lose bits in implicit conversions elsewhere."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from clfixer.analysis.concurrency.lanes import Lanes
from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.obstacle import Obstacle
from clfixer.analysis.syntax.reachability import live_functions
from clfixer.analysis.syntax.type_layout import held, members
from clfixer.analysis.values import intervals
from clfixer.analysis.values.def_use_webs import Web, find_webs
from clfixer.analysis.values.demanded_bits import Observations, is_source, shrink, sites_of
from clfixer.analysis.values.ranges import INT, UINT
from clfixer.analysis.values.size_width import value_ranges
from clfixer.analysis.values.value_types import DECLARATIONS, is_wide, typed_by, typed_from
from clfixer.analysis.values.wide_functions import wide_functions
from clfixer.core.language import EVERY_LANGUAGE
from clfixer.edits.edit import Basis, Fix
from clfixer.edits.retyping import Retyper
from clfixer.frontend import Kind, Node, TypeKind, Unit, by_function
from clfixer.frontend.builtins.wavefronts import BALLOTS
from clfixer.lowering import WIDE_INTEGERS
from clfixer.rules.rule import Remark, Report, Rule, shown_at
from clfixer.targets import Target

_TRUNCATIONS = ("-Wshorten-64-to-32", "-Wconstant-conversion")
_ROUNDINGS = frozenset({"lrint", "lrintf", "lround", "lroundf"})


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if not target.int64 and unit.program.language == "opencl":
        yield from _unsupported(unit)
    elif unit.has_warning(*_TRUNCATIONS):
        yield from _lossy(unit, _truncations(unit))


def _truncations(unit: Unit) -> list[Node]:
    candidates = set(wide_functions(unit))
    places = [each.span for each in unit.warnings(*_TRUNCATIONS)] if candidates else []
    found = {node for place in places for node in unit.nodes_at(place, candidates) if _truncates(node)}
    conversions = [node for node in found if node.function in candidates]
    if unit.program.language != "opencl":
        # `truncated-ballot` reports those, and only where a wavefront has more than 32 lanes.
        conversions = [node for node in conversions if not unit.analysis(Lanes).comes_from(node, BALLOTS)]
    return sorted(conversions, key=lambda node: node.start)


def _truncates(node: Node) -> bool:
    """Whether a `long` is cut to 32 bits without a cast. Cutting a `size_t` is the idiom."""
    if node.kind != Kind.IMPLICIT or node.type.integer_bits != 32 or node.operand.type.integer_bits != 64:
        return False
    leaves = (part for part in typed_from(node.operand) if not typed_by(part))
    return any(is_wide(part.type) and not _is_wide_by_convention(part) for part in leaves)


def _is_wide_by_convention(node: Node) -> bool:
    """Whether it is a difference of pointers or a rounded float, where the program asked for no `long`."""
    is_difference = node.operator == "-" and node.children[0].type.kind == TypeKind.POINTER
    return is_difference or is_builtin(node, _ROUNDINGS)


def _lossy(unit: Unit, conversions: list[Node]) -> Iterator[Report]:
    observations = value_ranges(unit, by_function([node.operand for node in conversions]))
    for node in conversions:
        seen = [each.value.bounds for each in observations.get(node.operand, ())]
        # A change of sign alone loses no bit.
        if not all(intervals.within(bounds, (INT[0], UINT[1])) for bounds in seen):
            advice = Remark("write a cast if only the low 32 bits are wanted, or else widen what receives it")
            message = "this 64-bit value is converted to 32 bits, which may lose some of them"
            yield Report(node.span, "warning", message, (advice,))


def _unsupported(unit: Unit) -> Iterator[Report]:
    candidates = wide_functions(unit)
    live = set(unit.analysis(live_functions)) if candidates else set()
    webs = find_webs(unit, candidates) if live.intersection(candidates) else []
    webs = [web for web in webs if any((node.function or node) in live for node in web.members)]
    sites = by_function([site for web in webs for site in sites_of(web)])
    ranges = cache(partial(value_ranges, unit, sites))
    for web in webs:
        yield _report(unit, web, ranges)
    for parameter in (each for kernel in unit.kernels for each in kernel.parameters):
        if parameter.type.kind == TypeKind.POINTER and is_wide(parameter.type.element):
            message = "this buffer holds 64-bit integers, which the device lacks"
            yield Report(parameter.span, "error", message, lowering=WIDE_INTEGERS)
        elif wide := [each for each in members(held(parameter)) if is_wide(each.type.innermost)]:
            # Even if nothing reads it, unless the optimiser happens to do away with the struct.
            message = f"the member `{wide[0].name}` may need 64-bit integers, which the device lacks"
            yield Report(parameter.span, "warning", message, lowering=WIDE_INTEGERS)


def _report(unit: Unit, web: Web, ranges: Callable[..., Observations]) -> Report:
    first = next((node for node in web.members if is_source(web, node)), web.members[0])
    subject = f"`{first.name}`" if first.kind in DECLARATIONS else "this"
    verb = "returns" if first.kind == Kind.FUNCTION else "is"
    message = f"{subject} {verb} a 64-bit integer, which the device lacks"
    outcome = shrink(unit, web, ranges())
    if not isinstance(outcome, Obstacle):
        try:
            how = "mul_hi and " if web.high_halves else ""
            edits = list(Retyper(unit, web, outcome).edits())
            # No edit is near a `return`, so only the widest basis takes those in.
            has_returns = any(node.kind == Kind.FUNCTION for node in web.members)
            basis = Basis.VALUES if outcome.needs_ranges or has_returns else Basis.CONSTANTS
            fix = Fix.of_all(f"use {how}`{outcome.name}`, with the same results", edits, basis=basis)
            return Report(shown_at(first), "error", message, fix=fix, lowering=WIDE_INTEGERS)
        except Obstacle as obstacle:
            outcome = obstacle
    note = Remark(f"32 bits will not do: {outcome.reason}", outcome.span)
    return Report(shown_at(first), "error", message, (note,), lowering=WIDE_INTEGERS)


RULE = Rule("int64", check, fixable=True, warnings=_TRUNCATIONS, languages=EVERY_LANGUAGE)
