"""Finds declarations of `void` pointers, which clspv refuses without 8-bit integers."""

from collections.abc import Iterator

from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.syntax.type_layout import parts
from clfixer.analysis.syntax.type_mentions import type_names, with_all_declarators
from clfixer.edits.edit import Remark
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import Kind, Node, Type, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.lowering import WORD_ADDRESSING
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_DECLARATIONS = (Kind.FUNCTION, Kind.PARAMETER, Kind.VARIABLE)
_MOST_NOTES = 5


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if target.int8 or target.compiler != "clspv":
        return
    aliases = type_names(unit, lambda type: type.kind == TypeKind.VOID or _has_void_pointer(type))
    prefilter = Prefilter.word("void", *aliases)
    # clspv's front end refuses these in a function that nothing calls, too.
    for function in unit.functions:
        nodes = with_all_declarators(unit.search(prefilter, function))
        found = [node for node in nodes if node.kind in _DECLARATIONS and _has_void_pointer(_declared(node))]
        if found:
            first, *others = found
            verb = "returns" if first.kind == Kind.FUNCTION else "holds"
            yield Report(
                first.name_span,
                "error",
                f"`{first.name}` {verb} a `void` pointer, which clspv refuses without 8-bit integers",
                tuple(Remark(f"`{each.name}` does too", each.name_span) for each in others[:_MOST_NOTES]),
                lowering=WORD_ADDRESSING,
            )


def _declared(node: Node) -> Type:
    return node.type.element if node.kind == Kind.FUNCTION else node.type


def _has_void_pointer(type: Type, seen: tuple[str, ...] = ()) -> bool:
    """Also behind other pointers. `seen` ends the search in a struct that points to itself."""
    if type.kind != TypeKind.RECORD and not is_pointer(type):
        return False
    targets = [part.element for part in parts(type) if is_pointer(part) and part.identity not in seen]
    return any(
        each.kind == TypeKind.VOID
        or _has_void_pointer(each, (*seen, *(part.identity for part in parts(type))))
        for each in targets
    )


RULE = Rule("void-pointer", check, fixable=True)
