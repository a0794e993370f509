"""A ballot that is kept in 32 bits loses the upper half of a wavefront of 64."""

from collections.abc import Iterator

from clfixer.analysis.concurrency.lane_masks import MaskFlow
from clfixer.analysis.concurrency.lanes import Lanes
from clfixer.analysis.syntax.platforms import Tailoring
from clfixer.core.language import HIP
from clfixer.frontend import Kind, Node, Unit, by_function
from clfixer.frontend.builtins import wavefronts
from clfixer.rules.hip._wavefronts import widening, width_severity
from clfixer.rules.rule import Remark, Report, Rule, report, shown_at
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    lanes = unit.analysis(Lanes)
    for ballot in lanes.calls if 64 in target.lanes else ():
        if ballot.name not in wavefronts.BALLOTS or _is_for_one_width(unit, ballot):
            continue
        flow = MaskFlow(unit, ballot)
        loss = next((each for each in flow.losses if not lanes.is_for_32_lanes(each)), None)
        if loss and not _takes_both_halves(ballot, loss):
            message = f"`{ballot.name}` has a bit for each of 64 lanes, and {_culprit(loss)} only 32"
            cause = Remark("the upper half is lost here", shown_at(loss))
            yield report(ballot.span, width_severity(target), message, widening(unit, flow), cause)


def _is_for_one_width(unit: Unit, ballot: Node) -> bool:
    is_tested = any(test.constant is not None for test in unit.analysis(Lanes).width_tests(ballot))
    return is_tested or (unit.is_nvidia and unit.analysis(Tailoring).covers(ballot.span))


def _takes_both_halves(ballot: Node, loss: Node) -> bool:
    """As in `low = (unsigned)m; high = m >> 32`."""
    nodes = (node for function in by_function([ballot, loss]) for node in function.walk())
    return loss.kind != Kind.RETURN and any(n.operator == ">>" and n.operand.constant == 32 for n in nodes)


def _culprit(loss: Node) -> str:
    if loss.kind in (Kind.VARIABLE, Kind.CALL):
        return f"`{loss.name}` {'keeps' if loss.kind == Kind.VARIABLE else 'takes'}"
    return "it is compared with a mask of" if loss.kind == Kind.BINARY else "what receives it keeps"


RULE = Rule("truncated-ballot", check, fixable=True, languages=HIP)
