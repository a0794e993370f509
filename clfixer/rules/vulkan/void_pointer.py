"""Finds declarations of `void` pointers, which clspv refuses without 8-bit integers."""

from collections.abc import Iterator

from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.syntax.type_mentions import type_names, with_all_declarators
from clfixer.analysis.values.value_types import DECLARATIONS, reachable_types, value_type
from clfixer.frontend import Kind, Prefilter, Type, TypeKind, Unit
from clfixer.lowering import WORD_ADDRESSING
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_MOST_NOTES = 5


def check(unit: Unit, target: Target) -> Iterator[Report]:
    aliases = type_names(unit, lambda type: type.kind == TypeKind.VOID or _has_void_pointer(type))
    prefilter = Prefilter.word("void", *aliases)
    # clspv's front end refuses these in a function that nothing calls, too.
    for function in unit.functions:
        nodes = with_all_declarators(unit.search(prefilter, function))
        found = [node for node in nodes if node.kind in DECLARATIONS and _has_void_pointer(value_type(node))]
        if found:
            first, *others = found
            verb = "returns" if first.kind == Kind.FUNCTION else "holds"
            message = f"`{first.name}` {verb} a `void` pointer, which clspv refuses without 8-bit integers"
            notes = tuple(Remark(f"`{each.name}` does too", each.name_span) for each in others[:_MOST_NOTES])
            yield Report(first.name_span, "error", message, notes, lowering=WORD_ADDRESSING)


def _has_void_pointer(type: Type) -> bool:
    """Also behind other pointers."""
    return any(is_pointer(each) and each.element.kind == TypeKind.VOID for each in reachable_types(type))


RULE = Rule("void-pointer", check, fixable=True, compiler="clspv", without=("int8",))
