"""Managed memory may fail on an AMD device without XNACK, so a program needs a fallback."""

from collections.abc import Iterator
from itertools import pairwise

from clfixer.analysis.host.memory import Allocation, HostMemory, Memory
from clfixer.core.language import HIP
from clfixer.edits.edit import Remark
from clfixer.frontend.cpp_facts import rendered_tokens
from clfixer.frontend.tree import Kind, Node
from clfixer.frontend.unit import Unit
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_ADVICE = Remark("if it fails, allocate pinned memory with `hipHostMalloc`")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if target.managed_memory:
        return
    memory = unit.analysis(HostMemory)
    for allocation in memory.allocations:
        if allocation.block.memory == Memory.MANAGED and not _has_fallback(memory, allocation):
            message = f"`{allocation.call.name}` may fail without XNACK, and nothing takes its place"
            yield Report(allocation.call.span, "warning", message, (_ADVICE,))
    for node in unit.declarations:
        if node.kind == Kind.VARIABLE and _is_managed(node):
            yield Report(node.name_span, "warning", f"`{node.name}` is managed memory, which may need XNACK")


def _is_managed(variable: Node) -> bool:
    """Our prelude marks it with an annotation, since clang knows the attribute only for HIP."""
    return bool(variable.attributes) and not {b"managed", b'"managed"'}.isdisjoint(rendered_tokens(variable))


def _has_fallback(memory: HostMemory, managed: Allocation) -> bool:
    """Another kind of allocation that depends on a test: here, or where this function is called."""
    function = managed.call.function
    others = [each for each in memory.allocations if each.block.memory != Memory.MANAGED]
    here = [each for each in others if each.call.function is function]
    same = [each for each in here if each.place == managed.place]
    if any(each.call.start > managed.call.start for each in same):
        return True
    pinned = [each for each in here if each.block.memory == Memory.PINNED]
    if any(_is_alternative(each.call, managed.call) for each in same + pinned):
        return True
    elsewhere = [each for each in others if each.call.function is not function]
    providers = {each.call.function for each in elsewhere if each.block.memory == Memory.PINNED} - {None}
    seconds = [call for provider in providers for call in memory.calls_to.get(provider, ())]
    seconds += [each.call for each in elsewhere]
    callers = [call for call in memory.calls_to.get(function, ()) if call.function is not function]
    return any(
        second.function is first.function and _is_alternative(second, first)
        for first in (managed.call, *callers)
        for second in seconds
    )


def _is_alternative(second: Node, first: Node) -> bool:
    """Whether `second` stands in a branch that `first` is not in, or after a return that `first` leads to."""
    around = {first, *first.ancestors()}
    for node, up in pairwise((second, *second.ancestors())):
        if up.kind in (Kind.IF, Kind.CONDITIONAL) and node is not up.children[0] and node not in around:
            return second.span.start > first.span.start or up in around
    statements = second.function.walk() if second.function else ()
    tests = (
        up for up in statements if up.kind == Kind.IF and first.span.end <= up.span.end <= second.span.start
    )
    return any(node.kind == Kind.RETURN and _succeeds(test) for test in tests for node in test.walk())


def _succeeds(test: Node) -> bool:
    return test.children[0].bare.operator in ("==", "!x")


RULE = Rule("managed-memory", check, languages=HIP)
