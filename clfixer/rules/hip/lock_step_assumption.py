"""A reduction through `volatile` memory with no barrier is right only while its lanes run in lock step."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from clfixer.analysis.concurrency.lanes import THREAD_NUMBERS, Lanes, function_of
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.platforms import Tailoring
from clfixer.analysis.syntax.structural_equality import is_same
from clfixer.analysis.syntax.type_layout import parts, tables
from clfixer.analysis.syntax.type_mentions import type_names
from clfixer.core.language import HIP
from clfixer.edits.edit import Edit, Fix, Remark
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import LOOPS, Kind, Node, Span, Type
from clfixer.frontend.unit import Unit
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_VOLATILE = Prefilter.word("volatile")


class _Step(NamedTuple):
    """A statement such as `s[tid] += s[tid + 8]`."""

    statement: Node
    write: Node
    neighbour: Node
    distance: Node


def check(unit: Unit, target: Target) -> Iterator[Report]:
    # Code that counts on lock step marks its array `volatile`. Other races are left to missing-barrier.
    if not unit.may_contain(_VOLATILE):
        return
    lanes = unit.analysis(Lanes)
    variables = [each.name for each in tables(unit) if _holds_volatile(each.type)]
    prefilter = _VOLATILE | Prefilter.word(*variables, *type_names(unit, _holds_volatile))
    for function in unit.functions:
        for steps in _runs(lanes, function) if unit.may_hold(prefilter, function) else ():
            first = steps[0].write
            reach = _lanes_needed(lanes, steps)
            if not unit.is_nvidia and unit.analysis(Tailoring).covers(first.span):
                continue
            if reach > min(target.lanes):
                message = (
                    f"these steps need {reach} threads to run in lock step, and a wavefront may have fewer"
                )
                yield Report(first.span, "error" if reach > max(target.lanes) else "warning", message)
            elif not target.lock_step:
                message = "these steps need lanes to run in lock step, which ended with NVIDIA's Volta"
                fix = _fix(unit, steps)
                advice = Remark("read, wait with `__syncwarp`, write and wait again; or use shuffles")
                yield Report(first.span, "warning", message, () if fix else (advice,), fix)


def _runs(lanes: Lanes, function: Node) -> Iterator[list[_Step]]:
    """Steps that follow each other, or one that a loop repeats, with nothing between to order them."""
    for node in function.walk():
        statements = node.children if node.kind == Kind.BLOCK else []
        if node.kind in LOOPS and node.loop:
            body = node.loop.body.children if node.loop.body.kind == Kind.BLOCK else [node.loop.body]
            if len(body) == 1 and (step := _step(lanes, body[0])):
                yield [step]
        run: list[_Step] = []
        for statement in (*statements, None):
            step = _step(lanes, statement) if statement else None
            if step is None and len(run) > 1:
                yield run
            run = [*run, step] if step else []


def _step(lanes: Lanes, statement: Node) -> _Step | None:
    write = statement
    while len(write.children) == (2 if write.kind == Kind.IF else 1) and write.kind in (Kind.IF, Kind.BLOCK):
        write = write.children[-1]
    write = write.bare
    place = write.children[0].bare if write.kind == Kind.ASSIGN else None
    if not place or place.kind != Kind.SUBSCRIPT:
        return None
    array, index = place.children
    if not (place.type.volatile or _is_volatile(array.bare.type)):
        return None
    for node in write.children[1].walk():
        if node.kind == Kind.SUBSCRIPT and is_same(node.children[0], array):
            other = node.children[1].bare
            is_moved = other.operator in ("+", "-", "^") and is_same(other.children[0], index)
            if is_moved and lanes.comes_from(index, THREAD_NUMBERS):
                return _Step(statement, write, node, other.children[1])
    return None


def _is_volatile(type: Type) -> bool:
    """By clang's names for the type, since in a template its elements have no qualifiers yet."""
    return "volatile" in type.spelling or "volatile" in type.identity


def _holds_volatile(type: Type) -> bool:
    return _is_volatile(type) or any(each.volatile or _is_volatile(each) for each in parts(type))


def _lanes_needed(lanes: Lanes, steps: list[_Step]) -> int:
    """The second step reads what threads up to twice its distance away wrote in the first."""
    distances = [lanes.fixed(step.distance) or 0 for step in steps]
    needed = max((2 * min(pair) for pair in pairwise(distances)), default=0)
    sites = (steps[0].write, *lanes.unit.analysis(CallGraph).calls_to[function_of(steps[0].write)])
    return 0 if needed <= 64 and any(map(lanes.width_tests, sites)) else needed


def _fix(unit: Unit, steps: list[_Step]) -> Fix | None:
    """ROCm has `__syncwarp` only from version 7 on."""
    if not all(target.ptx for target in unit.targets):
        return None
    edits = []
    for step in steps:
        tests = (
            up.children[0]
            for up in step.write.ancestors()
            if up.kind == Kind.IF and step.statement.span.encloses(up.span)
        )
        if any(unit.analysis(Lanes).comes_from(test, THREAD_NUMBERS) for test in tests):
            return None
        whole, value = unit.spellings.plain(step.write), unit.spellings.plain(step.neighbour)
        semicolon = whole.file.code.find(b";", whole.end) if whole else -1
        if not whole or not value or b"\n" in value.text or semicolon < 0:
            return None
        read = b"{ auto clfixer_read = %s; __syncwarp(); " % value.text
        before = Span(whole.file, whole.start, value.start)
        edits += [Edit.before(before, read), Edit(value, b"clfixer_read")]
        edits.append(Edit.after(Span(whole.file, semicolon, semicolon + 1), b" __syncwarp(); }"))
    return Fix("order the steps with `__syncwarp`", tuple(edits), "all 32 lanes of the warp run these steps")


RULE = Rule("lock-step-assumption", check, fixable=True, languages=HIP)
