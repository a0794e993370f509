"""Finds loops with a second way in, which clspv's structuriser gets wrong."""

from collections.abc import Iterator

from clfixer.analysis.syntax.jumps import Jump, gotos, loops_around, neighbours
from clfixer.analysis.syntax.reachability import is_dead, search_live
from clfixer.frontend import Kind, Node, Prefilter, Span, Unit
from clfixer.lowering import STRUCTURED_JUMPS
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_MESSAGE = "this {} enters a loop in the middle, and clspv {} wrong results from such a loop"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    jumps = unit.analysis(gotos)
    for jump in jumps:
        entered = loops_around(jump.label, but_not=jump.source)
        if entered and _is_only_way_in(jump.source, entered):
            continue
        if entered or any(_enters_cycle(jump, back) for back in jumps):
            # The optimiser can rotate a single loop so that both ways lead to its top.
            yield _report(jump.source, "`goto`", len(entered) > 1, Remark("it goes here", jump.label.span))
    reported = set()
    for case in search_live(unit, Prefilter.word("case", "default"), Kind.CASE, Kind.DEFAULT):
        switch = next((each for each in case.ancestors() if each.kind == Kind.SWITCH), None)
        if switch and switch not in reported and loops_around(case, but_not=switch) and not is_dead(switch):
            reported.add(switch)
            yield _report(case, "case", True)


def _report(node: Node, subject: str, is_sure: bool, *notes: Remark) -> Report:
    message = _MESSAGE.format(subject, "computes" if is_sure else "may compute")
    span = Span.of_token(*node.span[:2])
    return Report(span, "error" if is_sure else "warning", message, notes, lowering=STRUCTURED_JUMPS)


def _is_only_way_in(goto: Node, entered: list[Node]) -> bool:
    return len(entered) == 1 and neighbours(entered[0])[0][-1:] == [goto]


def _enters_cycle(jump: Jump, back: Jump) -> bool:
    """Whether `back` closes a loop, and the jump comes from outside it to a label in its middle."""
    start, end = back.label.start, back.source.start
    if jump.label.function is not back.label.function or not start < jump.label.start < end:
        return False
    # A label that nothing falls into starts a block that only stands out of line.
    before = neighbours(jump.label)[0][-1:]
    while before and before[0].kind == Kind.LABEL:
        before = before[0].children[-1:]
    is_out_of_line = any(each.kind in (Kind.GOTO, Kind.RETURN) for each in before)
    return not start <= jump.source.start <= end and not is_out_of_line


RULE = Rule("jump-into-loop", check, fixable=True, compiler="clspv", miscompiles=True)
