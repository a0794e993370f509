"""A reduction through `volatile` memory with no barrier is right only while its lanes run in lock step."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from clfixer.analysis.concurrency.lanes import THREAD_NUMBERS, Lanes
from clfixer.analysis.dataflow.guards import guards
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.platforms import Tailoring
from clfixer.analysis.syntax.program_order import statements_in
from clfixer.analysis.syntax.source_text import span_of, token_at
from clfixer.analysis.syntax.structural_equality import is_same
from clfixer.analysis.syntax.type_layout import parts, tables
from clfixer.analysis.syntax.type_mentions import type_names
from clfixer.core.language import HIP
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend import LOOPS, Kind, Node, Prefilter, Type, Unit
from clfixer.rules.rule import Report, Rule, report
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
    functions = (function for function in unit.functions if unit.may_hold(prefilter, function))
    for function, steps in ((each, steps) for each in functions for steps in _runs(lanes, each)):
        place, reach = steps[0].write.span, _lanes_needed(lanes, function, steps)
        if not unit.is_nvidia and unit.analysis(Tailoring).covers(place):
            continue
        if reach > min(target.lanes):
            message = f"these steps need {reach} threads to run in lock step, and a wavefront may have fewer"
            yield Report(place, "error" if reach > max(target.lanes) else "warning", message)
        elif not target.lock_step:
            message = "these steps need lanes to run in lock step, which ended with NVIDIA's Volta"
            advice = "read, wait with `__syncwarp`, write and wait again; or use shuffles"
            yield report(place, "warning", message, _fix(unit, steps) or advice)


def _runs(lanes: Lanes, function: Node) -> Iterator[list[_Step]]:
    """Steps that follow each other, or one that a loop repeats, with nothing between to order them."""
    for node in function.walk():
        if node.kind in LOOPS and node.loop:
            body = list(statements_in(node.loop.body))
            if len(body) == 1 and (step := _step(lanes, body[0])):
                yield [step]
        elif node.kind == Kind.BLOCK:
            runs = groupby((_step(lanes, each) for each in node.children), bool)
            yield from (steps for _, run in runs if len(steps := list(filter(None, run))) > 1)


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
    return bool(re.search(r"\bvolatile\b", f"{type.spelling} {type.identity}"))


def _holds_volatile(type: Type) -> bool:
    return _is_volatile(type) or any(each.volatile or _is_volatile(each) for each in parts(type))


def _lanes_needed(lanes: Lanes, function: Node, steps: list[_Step]) -> int:
    """The second step reads what threads up to twice its distance away wrote in the first."""
    distances = [lanes.fixed(step.distance) or 0 for step in steps]
    needed = max((2 * min(pair) for pair in pairwise(distances)), default=0)
    sites = (steps[0].write, *lanes.unit.analysis(CallGraph).calls_to[function])
    return 0 if needed <= 64 and any(map(lanes.width_tests, sites)) else needed


def _fix(unit: Unit, steps: list[_Step]) -> Fix | None:
    """ROCm has `__syncwarp` only from version 7 on."""
    if not all(target.ptx for target in unit.targets):
        return None
    edits = []
    for statement, write, neighbour, _ in steps:
        ifs = (up for up in write.ancestors() if up.kind == Kind.IF and statement.span.encloses(up.span))
        if any(unit.analysis(Lanes).comes_from(each.children[0], THREAD_NUMBERS) for each in ifs):
            return None
        # Only one read moves before the wait, and it then always happens.
        array, index = write.children[0].bare.children
        reads = (each for each in write.walk() if each.kind == Kind.SUBSCRIPT and each is not neighbour)
        others = (
            each for each in reads if is_same(each.children[0], array) and not is_same(each.operand, index)
        )
        if any(others) or any(write in guard.test.ancestors() for guard in guards(neighbour)):
            return None
        whole, value = unit.spellings.plain(write), unit.spellings.plain(neighbour)
        end = span_of(whole.file, token_at(whole.file, whole.end)) if whole else None
        if not whole or not value or b"\n" in value.text or not end or end.text != b";":
            return None
        read = Edit.before(whole, b"{ auto clfixer_read = %s; __syncwarp(); " % value.text)
        edits += [read, Edit(value, b"clfixer_read"), Edit.after(end, b" __syncwarp(); }")]
    return Fix("order the steps with `__syncwarp`", tuple(edits), "all 32 lanes of the warp run these steps")


RULE = Rule("lock-step-assumption", check, fixable=True, languages=HIP)
