"""Built-ins that take a pointer, when that pointer has become a location."""

import re

from clfixer.frontend.tree import Kind
from clfixer.lowering.ir import build
from clfixer.lowering.ir.nodes import Code, Unsupported
from clfixer.lowering.ir.rewriter import Rewriter, Steps
from clfixer.lowering.ir.types import FLOAT, UINT, Type, integer, pointer
from clfixer.lowering.passes.memory.groups import Root
from clfixer.lowering.passes.memory.words import Location, Words

_VECTOR_ACCESS = re.compile(r"v(load|store)(a?)(_half)?(\d*)(?:_(rt[eznp]))?")
_SECOND_RESULT = frozenset({"fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"})
_HALF_BITS = integer(2, False)
ROUNDINGS = {"rte": 0, "rtz": 1, "rtp": 2, "rtn": 3}
"""As the helpers number them."""


def lower_call(rewriter: Rewriter, words: Words, call: Code, index: int, location: Location) -> Code:
    """The call's other arguments are already lowered; the one at `index` is the pointer."""
    steps: Steps = []
    if access := _VECTOR_ACCESS.fullmatch(call.text):
        result = _vector_access(rewriter, words, call, access, location, steps)
    elif call.text.startswith(("atomic_", "atom_")) and index == 0:
        result = _atomic(rewriter, words, call, words.held(location, steps), steps)
    elif call.text in _SECOND_RESULT:
        second = rewriter.temporary(call.children[index].type.element)
        location = words.held(location, steps)
        result = rewriter.copied(call.but(children=[*call.children[:index], build.address(second)]), steps)
        steps.append(words.store(location, second))
    else:
        raise Unsupported(f"`{call.text}` on memory that is addressed by words")
    return build.sequence(steps, result)


def _vector_access(
    rewriter: Rewriter, words: Words, call: Code, access: re.Match[str], location: Location, steps: Steps
) -> Code:
    direction, is_aligned, is_half, lanes, rounding = access.groups()
    *values, index, address = call.children
    count, size = int(lanes or 1), address.type.element.size
    stride = size * (4 if is_aligned and count == 3 else count)
    location = location.moved(index, stride)
    if direction == "load" and not is_half:
        return words.load(location, call.type)
    location = words.held(location, steps)
    if direction == "load":
        bits = rewriter.held(words.load(location, call.type.with_lanes(_HALF_BITS)), steps)
        halves = (build.convert(lane, UINT) for lane in build.lanes_of(bits))
        return build.join(call.type, (build.call("clfixer_from_half", FLOAT, each) for each in halves))
    value = build.explicit(values[0])
    if is_half:
        if value.type.scalar != FLOAT:
            raise Unsupported(f"`{call.text}` of a double")
        mode = build.number(ROUNDINGS[rounding or "rte"])
        halves = (
            build.call("clfixer_to_half", UINT, lane, mode)
            for lane in build.lanes_of(rewriter.held(value, steps))
        )
        value = build.convert(
            build.join(value.type.with_lanes(UINT), halves), value.type.with_lanes(_HALF_BITS)
        )
    return words.store(location, value)


def _atomic(rewriter: Rewriter, words: Words, call: Code, location: Location, steps: Steps) -> Code:
    address, *operands = call.children
    type: Type = address.type.element
    if type.size != 4:
        raise Unsupported("an atomic operation on 64 bits")
    is_float = type.is_float or type.name == "atomic_float"
    if is_float:
        if not re.search("xchg|exchange|load|store|init", call.text) or "compare" in call.text:
            raise Unsupported(f"`{call.text}` on a float")
        type = UINT if type.is_float else Type(type.kind, "atomic_uint", 4)
        operands = [build.reinterpret(each, UINT) if each.type.is_float else each for each in operands]
    if location.layout.pointer.is_vector:
        operands = [rewriter.held(each, steps) for each in operands]
    result = UINT if call.type.is_float else call.type

    def on(root: Root) -> Code:
        cell = build.address(words.cell(root, location, is_written=True))
        if type != UINT:
            cell = Code(Kind.CAST, pointer(type, root.space, "volatile"), [cell])
        return call.but(type=result, children=[cell, *operands])

    done = words.each(location, on, result)
    return build.reinterpret(done, call.type) if call.type.is_float else done
