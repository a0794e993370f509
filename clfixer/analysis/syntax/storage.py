"""Tells whether a constant means the same in another address space, or with the lifetime of its block.

clang drops the uses of a refused variable from the tree, so this reads the text, and errs towards "no".
"""

from itertools import islice

from clfixer.analysis.syntax.declarations import is_overloaded
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.syntax.source_text import macros_with, may_spell, outer_tokens, token_before, whole_text
from clfixer.analysis.syntax.type_layout import held, members, parts, tables
from clfixer.frontend import Kind, Node, Span, TypeKind, Unit


def can_be_automatic(unit: Unit, variable: Node) -> bool:
    """Whether a function's constant may be an ordinary private variable, set when its declaration runs."""
    function, block = variable.owner, variable.parent and variable.parent.parent
    if not function or not block:
        return False
    scope = whole_text(block)._replace(start=variable.start)
    # A jump may pass the initialiser.
    is_in_switch = any(each.kind == Kind.SWITCH for each in variable.ancestors())
    if may_spell(unit, whole_text(function), {b"goto"}) or (
        is_in_switch and may_spell(unit, scope, {b"case", b"default"})
    ):
        return False
    if not may_be_addressed(unit, variable, scope):
        return True
    # Its address could outlive it: in an outer block, the result, behind a parameter, or at program scope.
    holders = [function.type.element, *map(held, (*function.parameters, *tables(unit)))]
    can_escape = any(
        part.kind == TypeKind.POINTER or part.pointer_sized for type in holders for part in parts(type)
    )
    return block is function.body and not can_escape and not may_choose_by_space(unit, variable, scope)


def may_choose_by_space(unit: Unit, variable: Node, scope: Span) -> bool:
    """Whether the variable's address space may pick an overload, or an arm of `_Generic`, in the text."""
    overloads = (each for each in unit.declarations if each.kind == Kind.FUNCTION and is_overloaded(each))
    names = {each.name.encode() for each in overloads if any(is_pointer(p.type) for p in each.parameters)}
    return may_spell(unit, scope, {*names, b"_Generic"}) and may_be_addressed(unit, variable, scope)


def may_be_addressed(unit: Unit, variable: Node, scope: Span) -> bool:
    """False if each use is plainly a number or a vector, with a subscript for each dimension."""
    name, type, subscripts = variable.name.encode(), variable.type, list[bytes]()
    while type.kind == TypeKind.ARRAY:
        type, subscripts = type.element, [*subscripts, b"["]
    macros = unit.token_sources.spelling({name}) - {name} | macros_with(unit, lambda body: b"&" in body)
    if any(each.type.kind == TypeKind.ARRAY for each in members(type)) or may_spell(unit, scope, macros):
        return True
    return any(
        token_before(scope.file, at, skipping=b"(").text == b"&"
        or [each.text for each in islice(outer_tokens(scope.file, at), 1, len(subscripts) + 1)] != subscripts
        for at, _ in scope.find({name})
    )
