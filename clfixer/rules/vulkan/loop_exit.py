"""Finds loops whose exits lead to different places. clspv may lose their branch back."""

from collections.abc import Iterator

from clfixer.analysis.clspv.inlining import loop_bounds
from clfixer.analysis.clspv.loop_outcomes import is_work, tests_of_counter, tests_of_flags, tests_of_result
from clfixer.analysis.syntax.jumps import gotos, loops_around, neighbours
from clfixer.analysis.syntax.reachability import is_dead, search_live
from clfixer.frontend import LOOPS, Kind, Node, Prefilter, Span, Unit
from clfixer.lowering import SINGLE_EXITS
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_MESSAGE = "this `{}` gives its loop a second place to end, and clspv may then run the loop only once"
_EXITS = Prefilter.word("return", "break")
_WORDS = {Kind.RETURN: "return", Kind.BREAK: "break", Kind.GOTO: "goto"}


def check(unit: Unit, target: Target) -> Iterator[Report]:
    exits: list[tuple[Node, Node | None]] = [*unit.analysis(gotos)]
    exits += [(each, None) for each in search_live(unit, _EXITS, Kind.RETURN, Kind.BREAK)]
    exits += [(each, None) for each in _second_conditions(unit)]
    reported = set()
    for jump, label in sorted(exits, key=lambda each: each[0].start):
        is_local = jump.kind not in (Kind.RETURN, Kind.GOTO)
        left = _broken(jump) if is_local else loops_around(jump, but_not=label)
        if not any(map(_may_be_skipped, left)) or left[-1] in reported or is_dead(jump):
            continue
        test = next(_tests_of_outcome(unit, jump, left[-1]), None)
        if test or (not is_local and _skips_work(left, label)):
            reported.add(left[-1])
            notes = [Remark("this is the loop", Span.of_token(*left[-1].span[:2]))]
            notes += [Remark("this asks how it ended", test.children[0].span)] if test else []
            message = _MESSAGE.format(_WORDS.get(jump.kind, "&&"))
            span = Span.of_token(*jump.span[:2]) if jump.kind in _WORDS else jump.span
            yield Report(span, "warning", message, tuple(notes), lowering=SINGLE_EXITS)


def _second_conditions(unit: Unit) -> Iterator[Node]:
    """Each `a && b` that is the condition of a loop, which it leaves as a `break` does."""
    for node in search_live(unit, Prefilter.sign("&&"), Kind.BINARY):
        loop = node.user if node.operator == "&&" else None
        if loop and loop.kind in LOOPS and (condition := _condition(loop)) and condition.bare is node:
            yield node


def _tests_of_outcome(unit: Unit, jump: Node, loop: Node) -> Iterator[Node]:
    if jump.kind == Kind.RETURN:
        yield from tests_of_result(unit, loop)
    elif jump.kind != Kind.GOTO and (condition := _condition(loop)):
        yield from tests_of_counter(unit, loop, condition)
        yield from tests_of_flags(unit, loop, jump)


def _broken(jump: Node) -> list[Node]:
    inner = next((each for each in jump.ancestors() if each.kind in (*LOOPS, Kind.SWITCH)), None)
    return [each for each in loops_around(jump)[:1] if each is inner]


def _may_be_skipped(loop: Node) -> bool:
    """Whether the optimiser puts a test before it, which it does unless the loop is known to run."""
    condition = _condition(loop)
    if loop.kind == Kind.DO or condition is None or condition.constant is not None:
        return False
    bounds = loop_bounds(loop) if loop.kind == Kind.FOR else []
    return not bounds or any(each.constant is None for each in bounds)


def _condition(loop: Node) -> Node | None:
    if loop.kind == Kind.FOR:
        return loop.loop and loop.loop.condition
    return loop.children[-1 if loop.kind == Kind.DO else 0]


def _skips_work(left: list[Node], label: Node | None) -> bool:
    """Whether the jump passes code that the optimiser cannot run on both ways out."""
    if label and label.start < left[-1].start:
        return False
    skipped = [each for node in _between(left[-1], label) for each in node.walk()]
    is_in_loop = label is not None and bool(loops_around(label))
    return len(left) > 1 or any(is_work(each) or (is_in_loop and each.is_write) for each in skipped)


def _between(loop: Node, label: Node | None) -> Iterator[Node]:
    """The statements from the end of the loop to the label, or to the end of the function."""
    for statement in (loop, *loop.ancestors()):
        if statement.kind == Kind.FUNCTION or (label and statement in label.ancestors()):
            return
        for each in neighbours(statement)[1]:
            if each is label:
                return
            yield each


RULE = Rule("loop-exit", check, fixable=True, compiler="clspv", miscompiles=True, from_level=1)
