"""A 32-bit value that is shifted by a lane's number loses the upper half of a wavefront of 64."""

from collections.abc import Iterator

from clfixer.analysis.concurrency.lane_masks import MaskFlow
from clfixer.analysis.concurrency.lanes import Lanes
from clfixer.analysis.dataflow.guards import comparisons
from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.platforms import Tailoring, is_nvidias_branch
from clfixer.analysis.syntax.structural_equality import is_same
from clfixer.core.language import HIP
from clfixer.edits.edit import Edit
from clfixer.frontend import Kind, Node, Prefilter, Unit
from clfixer.rules.hip._wavefronts import widening, width_severity
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

_SHIFT = Prefilter.sign("<<")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    lanes = unit.analysis(Lanes)
    for shift in unit.search(_SHIFT) if lanes.is_used and 64 in target.lanes else ():
        if shift.kind != Kind.BINARY or shift.operator != "<<" or is_nvidias_branch(unit, shift):
            continue
        bits, count = shift.children
        if bits.type.integer_bits != 32 or not bits.constant or unit.analysis(Tailoring).decides(bits.span):
            continue
        flow = MaskFlow(unit, shift)
        if _may_pass_31(lanes, count.bare, flow.meets_ballot) and not _is_kept_low(lanes, shift):
            span = unit.spellings.only(bits) if bits.constant == 1 else None
            cure = span and widening(unit, flow, Edit(span, b"1ull"))
            message = "this shifts 32 bits by a lane's number, which reaches 63 in a wavefront of 64"
            found = report(shift.span, width_severity(target), message, cure)
            yield found if found.fix else found.with_note("shift a 64-bit value, such as `1ull`")


def _is_kept_low(lanes: Lanes, shift: Node) -> bool:
    tests = (each for each in comparisons(shift) if is_same(each.value, shift.children[1]))
    return lanes.is_for_32_lanes(shift) or any(not any(map(each.admits, range(32, 64))) for each in tests)


def _may_pass_31(lanes: Lanes, count: Node, meets_ballot: bool) -> bool:
    """Whether the count is a lane's number, give or take a constant."""
    seen = set()
    while count not in seen:
        seen.add(count)
        values = lanes.assigned(count.declaration) if count.kind == Kind.NAME else []
        if len(values) == 1 and values[0].constant is None:
            count = values[0].bare
        elif count.kind == Kind.CAST:
            count = count.operand.bare
        elif count.operator in ("+", "-") and count.children[1].constant is not None:
            count = count.children[0].bare
    is_lane = is_builtin(count, ("__lane_id", "warpSize"))
    if is_lane or (meets_ballot and count.name in ("threadIdx", "__ffsll")):
        return True
    if count.operator in ("%", "&"):
        split = lanes.split_at(count)
        return split is not None and split.width != 32
    if count.constant is not None or not meets_ballot:
        return False
    # A helper's parameter or result: judge by what it is made of.
    widths = {split.width for node in lanes.sources(count) if (split := lanes.split_at(node))}
    return 32 not in widths and (bool(widths) or lanes.comes_from(count, ("__lane_id",)))


RULE = Rule("lane-mask-shift", check, fixable=True, languages=HIP)
