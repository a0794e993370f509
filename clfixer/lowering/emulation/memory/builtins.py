"""Lowers the built-ins that take a pointer, when that pointer has become a location among words."""

import re

from clfixer.frontend.builtins.families import SECOND_RESULT
from clfixer.frontend.builtins.vector_access import VectorAccess, vector_access
from clfixer.lowering.emulation.conversions import rounding_mode
from clfixer.lowering.emulation.memory.groups import Root
from clfixer.lowering.emulation.memory.words import Location, Words
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Unsupported
from clfixer.lowering.ir.types import FLOAT, UINT, Type, integer, pointer
from clfixer.lowering.rewriter import Steps

_HALF_BITS = integer(2, False)


def lower_call(words: Words, call: ir.BuiltinCall, index: int, location: Location) -> Code:
    """The call's other arguments are already lowered; the one at `index` is the pointer."""
    steps: Steps = []
    if access := vector_access(call.name):
        result = _vector_access(words, call, access, location, steps)
    elif call.name.startswith(("atomic_", "atom_")) and index == 0:
        result = _atomic(words, call, words.held_location(location, steps), steps)
    elif call.name in SECOND_RESULT:
        second = words.temporary(call.children[index].type.element)
        location = words.held_location(location, steps)
        result = words.copied(call.but(children=[*call.children[:index], build.address(second)]), steps)
        steps.append(words.store(location, second))
    else:
        raise Unsupported(f"`{call.name}` on memory that is addressed by words")
    return build.sequence(steps, result)


def _vector_access(
    words: Words, call: ir.BuiltinCall, access: VectorAccess, location: Location, steps: Steps
) -> Code:
    *values, index, address = call.children
    location = location.moved(index, address.type.element.size * access.stride)
    if not (access.is_store or access.is_half):
        return words.load(location, call.type)
    location = words.held_location(location, steps)
    if not access.is_store:
        bits = words.held(words.load(location, call.type.with_lanes(_HALF_BITS)), steps)
        halves = (build.convert(lane, UINT) for lane in build.lanes_of(bits))
        return build.join(call.type, (build.call("clfixer_from_half", FLOAT, each) for each in halves))
    value = build.explicit(values[0])
    if access.is_half:
        if value.type.scalar != FLOAT:
            raise Unsupported(f"`{call.name}` of a double")
        mode = rounding_mode(access.rounding)
        lanes = build.lanes_of(words.held(value, steps))
        halves = (build.call("clfixer_to_half", UINT, lane, mode) for lane in lanes)
        value = build.join(value.type.with_lanes(UINT), halves)
        value = build.convert(value, value.type.with_lanes(_HALF_BITS))
    return words.store(location, value)


def _atomic(words: Words, call: ir.BuiltinCall, location: Location, steps: Steps) -> Code:
    address, *operands = call.children
    type: Type = address.type.element
    if type.size != 4:
        raise Unsupported("an atomic operation on 64 bits")
    is_float = type.is_float or type.name == "atomic_float"
    if is_float:
        if not re.search("xchg|exchange|load|store|init", call.name) or "compare" in call.name:
            raise Unsupported(f"`{call.name}` on a float")
        type = UINT if type.is_float else Type(type.kind, "atomic_uint", 4)
        operands = [build.reinterpret(each, UINT) if each.type.is_float else each for each in operands]
    if location.layout.pointer.is_vector:
        operands = [words.held(each, steps) for each in operands]
    result = UINT if call.type.is_float else call.type

    def on(root: Root) -> Code:
        cell = build.address(words.cell(root, location, is_written=True))
        if type != UINT:
            cell = ir.Cast(pointer(type, root.space, "volatile"), cell)
        return call.but(type=result, children=[cell, *operands])

    done = words.each(location, on, result)
    return build.reinterpret(done, call.type) if call.type.is_float else done
