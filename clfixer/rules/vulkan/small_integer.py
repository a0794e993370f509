"""Finds 8- and 16-bit values outside buffers, which a device without such integers cannot build."""

from collections.abc import Iterator

from clfixer.analysis.clspv import small_data
from clfixer.analysis.clspv.constant_propagation import likeliest, moves
from clfixer.analysis.clspv.inlining import Certainty
from clfixer.analysis.clspv.small_values import SmallValue, lasting_values
from clfixer.analysis.dataflow.guards import tested_by
from clfixer.analysis.pointers.pointer_uses import Use, uses_of
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.reachability import is_dead, live_functions
from clfixer.analysis.syntax.type_layout import HOST_SPACES, small_bits, tables
from clfixer.analysis.syntax.type_mentions import declared_variables
from clfixer.frontend import Kind, Node, Prefilter, Unit
from clfixer.lowering import PACKED_BUFFERS, SMALL_INTEGERS, WORD_ADDRESSING
from clfixer.rules.rule import Remark, Report, Rule, severity_of, shown_at
from clfixer.targets import Target

_MEMORY_CURES = {Kind.PARAMETER: PACKED_BUFFERS, Kind.CAST: WORD_ADDRESSING, Kind.VARIABLE: SMALL_INTEGERS}


def check(unit: Unit, target: Target) -> Iterator[Report]:
    prefilter = unit.analysis(small_data.small_prefilter)
    if prefilter is None:
        return
    accessors: set[Node] = set()
    for memory, all_uses in _memories(unit, target, prefilter):
        uses = [use for use in all_uses if small_data.needs_small_type(unit, target, use)]
        is_buffer = memory.kind != Kind.VARIABLE and memory.type.element.space in HOST_SPACES
        report = None if is_buffer else _memory_report(unit, target, memory, uses)
        if report:
            yield report
        if report or is_buffer:
            accessors.update(function for use in uses if (function := use.node.function))
    # Where small memory is reported already, its values would only repeat that finding.
    explained = unit.analysis(CallGraph).reachable_from(accessors)
    for function in unit.analysis(live_functions):
        if function not in explained:
            reports = _value_reports(target, lasting_values(unit, function, prefilter))
            yield from sorted(reports, key=lambda report: report.severity != "error")[:1]


def _memories(unit: Unit, target: Target, prefilter: Prefilter) -> Iterator[tuple[Node, list[Use]]]:
    yield from unit.analysis(small_data.small_views).items()
    for variable in (*tables(unit), *declared_variables(unit, prefilter, unit.analysis(live_functions))):
        type = variable.type
        is_memory = variable.kind == Kind.VARIABLE and (type.is_aggregate or type.space == "local")
        if is_memory and small_data.missing_part(target, type):
            yield variable, uses_of(unit, variable)


def _memory_report(unit: Unit, target: Target, memory: Node, uses: list[Use]) -> Report | None:
    certainty, use = likeliest((_stays_in_memory(unit, use), use) for use in uses if _is_widened(unit, use))
    small = small_data.missing_part(target, use.type) if use else None
    if use is None or small is None:
        return None
    subject = "this cast reads memory as" if memory.kind == Kind.CAST else f"`{memory.name}` holds"
    message = f"{subject} {small_bits(small)}-bit data, which the device lacks"
    span, note = shown_at(memory), Remark("it is accessed here", use.node.span)
    return Report(span, severity_of(certainty), message, (note,), lowering=_MEMORY_CURES[memory.kind])


def _stays_in_memory(unit: Unit, use: Use) -> Certainty:
    if use.type.space == "local":
        return "yes"
    if use.type.space in HOST_SPACES:
        # clspv hides a table's loads from the optimiser, so unrolling does not fold them.
        return "yes" if use.path.steps else "no"
    return moves(unit, use.path.steps)


def _is_widened(unit: Unit, use: Use) -> bool:
    """Whether it is used as a number. clspv keeps a byte in a word, and can store, copy and test that."""
    user = use.node.user
    if user is None or use.purpose != "access" or use.type.size != 1:
        return True
    is_tested = user.operator in ("==", "!=") or any(each.bare is use.node for each in tested_by(user))
    return not (is_tested or small_data.is_only_copied(unit, use.node))


def _value_reports(target: Target, values: Iterator[SmallValue]) -> Iterator[Report]:
    for node, type, certainty, subject in values:
        if certainty != "no" and small_data.is_missing(target, type) and not is_dead(node):
            message = f"{subject} needs {small_bits(type)}-bit integers, which the device lacks"
            yield Report(shown_at(node), severity_of(certainty), message, lowering=SMALL_INTEGERS)


RULE = Rule("small-integer", check, fixable=True, without=("int8", "int16"), miscompiles=True)
