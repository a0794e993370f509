"""Finds loops whose exits lead to different places. clspv may lose their branch back."""

from collections.abc import Iterable, Iterator

from clfixer.analysis.clspv.inlining import loop_bounds
from clfixer.analysis.syntax.jumps import gotos, loops_around, neighbours
from clfixer.analysis.syntax.reachability import is_dead, search_live
from clfixer.frontend import LOOPS, Kind, Node, Prefilter, Span, TypeKind, Unit
from clfixer.lowering import SINGLE_EXITS
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_MESSAGE = "this `{}` gives its loop a second place to end, and clspv may then run the loop only once"
_EXITS = Prefilter.word("return", "break")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    exits: list[tuple[Node, Node | None]] = [*unit.analysis(gotos)]
    exits += [(each, None) for each in search_live(unit, _EXITS, Kind.RETURN, Kind.BREAK)]
    reported = set()
    for jump, label in sorted(exits, key=lambda each: each[0].start):
        left = _broken(jump) if jump.kind == Kind.BREAK else loops_around(jump, but_not=label)
        if not any(map(_may_be_skipped, left)) or left[-1] in reported or is_dead(jump):
            continue
        if _is_told_apart(jump, left[0]) if jump.kind == Kind.BREAK else _skips_work(left, label):
            reported.add(left[-1])
            word = {Kind.RETURN: "return", Kind.BREAK: "break"}.get(jump.kind, "goto")
            loop = Remark("this is the loop", Span.of_token(*left[-1].span[:2]))
            span = Span.of_token(*jump.span[:2])
            yield Report(span, "warning", _MESSAGE.format(word), (loop,), lowering=SINGLE_EXITS)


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
    return len(left) > 1 or any(_is_work(each) or (is_in_loop and each.is_write) for each in skipped)


def _between(loop: Node, label: Node | None) -> Iterator[Node]:
    """The statements from the end of the loop to the label, or to the end of the function."""
    for statement in (loop, *loop.ancestors()):
        if statement.kind == Kind.FUNCTION or (label and statement in label.ancestors()):
            return
        for each in neighbours(statement)[1]:
            if each is label:
                return
            yield each


def _is_work(node: Node) -> bool:
    if node.kind == Kind.CALL:
        return node.type.kind == TypeKind.VOID or not (node.declaration and node.declaration.is_builtin)
    return node.kind in (*LOOPS, Kind.IF) or (node.is_write and node.children[0].bare.kind != Kind.NAME)


def _is_told_apart(jump: Node, loop: Node) -> bool:
    """Whether the next statement asks if the loop was broken: by its counter, or by a flag."""
    following = neighbours(loop)[1][:1]
    if not following or following[0].kind != Kind.IF:
        return False
    flags = (
        each for each in neighbours(jump)[0] if each.operator == "=" and each.children[1].constant is not None
    )
    steps = [loop.loop.step] if loop.kind == Kind.FOR and loop.loop and loop.loop.step else []
    changed = _variables(
        each.children[0] for part in (*flags, *steps) for each in part.walk() if each.is_write
    )
    return not changed.isdisjoint(_variables(following[0].children[:1]))


def _variables(nodes: Iterable[Node]) -> set[Node | None]:
    return {each.declaration for node in nodes for each in node.walk() if each.kind == Kind.NAME}


RULE = Rule("loop-exit", check, fixable=True, compiler="clspv", miscompiles=True, from_level=1)
