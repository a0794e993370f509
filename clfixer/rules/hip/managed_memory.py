"""Managed memory may fail on an AMD device without XNACK, so a program needs a fallback."""

from collections.abc import Iterator
from itertools import pairwise, product, starmap

from clfixer.analysis.host.memory import Allocation, HostMemory
from clfixer.analysis.syntax.type_layout import tables
from clfixer.core.language import HIP
from clfixer.frontend import Kind, Node, Unit
from clfixer.frontend.cpp_facts import rendered_tokens
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_ADVICE = Remark("if it fails, allocate pinned memory with `hipHostMalloc`")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    memory = unit.analysis(HostMemory)
    for allocation in memory.allocations:
        if allocation.memory == "managed" and not _has_fallback(memory, allocation):
            message = f"`{allocation.call.name}` may fail without XNACK, and nothing takes its place"
            yield Report(allocation.call.span, "warning", message, (_ADVICE,))
    for node in filter(_is_managed, tables(unit)):
        yield Report(node.name_span, "warning", f"`{node.name}` is managed memory, which may need XNACK")


def _is_managed(variable: Node) -> bool:
    """Our prelude marks it with an annotation, since clang knows the attribute only for HIP."""
    return bool(variable.attributes) and not {b"managed", b'"managed"'}.isdisjoint(rendered_tokens(variable))


def _has_fallback(memory: HostMemory, managed: Allocation) -> bool:
    """Another kind of allocation that depends on a test: here, or where this function is called."""
    function = managed.call.function
    firsts = [managed.call, *(call for call in memory.calls_to(function) if call.function is not function)]
    seconds = []
    for call, place, kind in (each for each in memory.allocations if each.memory != "managed"):
        if call.function is not function:
            seconds += [call, *(memory.calls_to(call.function) if kind == "pinned" and call.function else ())]
        elif place == managed.place and call.span.start > managed.call.span.start:
            return True
        elif place == managed.place or kind == "pinned":
            seconds.append(call)
    pairs = (each for each in product(seconds, firsts) if each[0].function is each[1].function)
    return any(starmap(_is_alternative, pairs))


def _is_alternative(second: Node, first: Node) -> bool:
    """Whether `second` stands in a branch that `first` is not in, or after a return that `first` leads to."""
    around = {first, *first.ancestors()}
    for node, up in pairwise((second, *second.ancestors())):
        if up.kind in (Kind.IF, Kind.CONDITIONAL) and node is not up.children[0] and node not in around:
            return second.span.start > first.span.start or up in around
    tests = (node for node in second.function.walk() if node.kind == Kind.IF) if second.function else ()
    between = (test for test in tests if first.span.end <= test.span.end <= second.span.start)
    successes = (test for test in between if test.children[0].bare.operator in ("==", "!x"))
    return any(node.kind == Kind.RETURN for test in successes for node in test.walk())


RULE = Rule("managed-memory", check, languages=HIP, without=("managed_memory",))
