"""Copies a function for each call that may pass it other objects, so that each copy knows its objects."""

from collections.abc import Callable

from clfixer.lowering.emulation.memory.groups import Group, Groups, Use
from clfixer.lowering.emulation.memory.layout import parts_of
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.copying import copy_function
from clfixer.lowering.ir.features import holds_pointer
from clfixer.lowering.ir.nodes import Code, Function, Module, Unsupported
from clfixer.lowering.ir.types import Type

_MOST_COPIES = 2000


def specialise(module: Module, groups: Groups, needs_words: Callable[[Group], bool]) -> bool:
    """Returns whether any copy was made."""

    def is_shared(function: Function) -> bool:
        passed = [groups.target(each) for each in function.parameters if each.type.is_pointer]
        reached = (part for group in passed for part in parts_of(group))
        if any(map(holds_pointer, function.signature)) or any(
            map(_is_pointer_holder, (*function.signature, *reached))
        ):
            return True
        return any(needs_words(each) and (len(each.roots) > 1 or Use.NULL in each.uses) for each in passed)

    def with_own_callees(code: Code) -> Code:
        code = code.mapped(with_own_callees)
        if not isinstance(code, ir.FunctionCall) or code.function not in copies:
            return code
        made = copies[code.function]
        if len(made) >= _MOST_COPIES:
            raise Unsupported(f"`{code.function.name}`, which is reached in over {_MOST_COPIES} ways")
        made.append(copy_function(code.function) if made else code.function)
        return ir.FunctionCall(code.type, made[-1], *code.children).but(line=code.line)

    copies = {each: list[Function]() for each in module.functions if not each.is_kernel and is_shared(each)}
    if not copies:
        return False
    originals, module.functions = module.functions, []
    # Callers come first, so that a function is copied before its own calls change.
    for original in reversed(originals):
        for function in copies.get(original) or [original]:
            function.body = with_own_callees(function.body)
            module.functions.insert(0, function)
    return len(module.functions) > len(originals)


def _is_pointer_holder(type: Type) -> bool:
    """Also a union that has become words."""
    return type.is_aggregate and any(
        part.is_pointer or (part.definition and part.record.is_beside_pointer) for part in type.parts()
    )
