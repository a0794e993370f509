"""Finds 8- and 16-bit data that clspv accesses at the wrong address, on a device that has such integers."""

from collections.abc import Iterator
from itertools import pairwise
from math import gcd

from clfixer.analysis.clspv.constant_propagation import moves, varies
from clfixer.analysis.clspv.small_data import small_prefilter
from clfixer.analysis.pointers.pointer_uses import Use, uses_of
from clfixer.analysis.syntax.reachability import live_functions
from clfixer.analysis.syntax.type_layout import (
    SHARED_SPACES,
    buffers,
    held,
    parts,
    small_bits,
    space_of,
    tables,
)
from clfixer.analysis.syntax.type_mentions import declared_variables
from clfixer.frontend import Kind, Node, Prefilter, Type, TypeKind, Unit
from clfixer.frontend.builtins.vector_access import vector_access
from clfixer.lowering import PACKED_BUFFERS, WORD_ADDRESSING
from clfixer.rules.rule import Remark, Report, Rule, shown_at
from clfixer.targets import Target

_SPACES = Prefilter.word("local", "__local", "constant", "__constant")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    # Without these integers, the rules on small integers report all such data.
    if not (target.int8 and target.int16 and unit.analysis(small_prefilter)):
        return
    variables = (*tables(unit), *declared_variables(unit, _SPACES, unit.analysis(live_functions)))
    shared = (each for each in variables if each.kind == Kind.VARIABLE and space_of(each) in SHARED_SPACES)
    for memory in dict.fromkeys((*unit.analysis(buffers), *shared)):
        uses = [use for use in uses_of(unit, memory) if use.touches_memory]
        for message, cause in _faults(unit, memory, uses) if uses else ():
            cure = PACKED_BUFFERS if memory.kind == Kind.PARAMETER else WORD_ADDRESSING
            yield Report(shown_at(memory), "warning", f"`{memory.name}` {message}", (cause,), lowering=cure)
            break


def _faults(unit: Unit, memory: Node, uses: list[Use]) -> Iterator[tuple[str, Remark]]:
    type = held(memory)
    if any(map(small_bits, parts(type))):
        for field in _misaligned(type, type.size):
            cause = Remark(f"`{field.name}` is not always aligned for its type", field.name_span)
            yield "holds packed structs, which clspv may access at the wrong address", cause
        for field in _before_gaps(type) if memory.kind == Kind.VARIABLE and type.space == "constant" else ():
            cause = Remark(f"padding follows `{field.name}`", field.name_span)
            yield "is a table of structs with padding, which clspv may read at the wrong address", cause
    if any(use.path.casts for use in uses):
        seen = (each for use in uses for each in (use.type, *(step.stride for step in use.path.steps)))
        widest = max(each.scalar.size for each in seen)
        for use in uses:
            if 0 < small_bits(use.type) < 8 * widest and _offset_count(unit, use) > 1:
                cause = Remark("this access is at the sum of two offsets", use.node.span)
                yield "is used as small and as wider data, so clspv may drop an offset into it", cause


def _misaligned(type: Type, grain: int) -> Iterator[Node]:
    """The members that may lie off their alignment, if the struct lies at any multiple of `grain`."""
    for field in type.fields:
        inner = field.type.innermost
        at = gcd(grain, field.offset, inner.size if field.type.kind == TypeKind.ARRAY else 0)
        if inner.fields:
            yield from _misaligned(inner, at)
        elif at % max(inner.alignment, 1):
            yield field


def _before_gaps(type: Type) -> Iterator[Node]:
    """The small members that padding parts from the next. clang makes that a member of the initialiser."""
    for record in parts(type):
        for one, other in pairwise(record.fields):
            if any(map(small_bits, parts(one.type))) and one.offset + one.type.size < other.offset:
                yield one


def _offset_count(unit: Unit, use: Use) -> int:
    """How many of the offsets on the way are unknown, the index of a `vloadn` or `vstoren` included."""
    is_indexed = use.purpose == "builtin" and vector_access(use.node.name) is not None
    count = sum(moves(unit, [step]) != "no" for step in use.path.steps)
    return count + (is_indexed and varies(unit, use.node.arguments[-2]) != "no")


RULE = Rule("misplaced-small-data", check, fixable=True, compiler="clspv", miscompiles=True)
