"""`warpSize` is no constant expression in CUDA or from ROCm 7 on, so code that needs one does not build."""

from collections.abc import Iterator
from itertools import islice

from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.platforms import Tailoring
from clfixer.core.language import HIP
from clfixer.edits.edit import Edit, Fix, Remark
from clfixer.frontend.cpp_facts import keyword_of, rendered_tokens
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import Kind, Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_WARP_SIZE = Prefilter.word("warpSize")
_DECLARATIONS = (Kind.VARIABLE, Kind.FIELD, Kind.TYPEDEF, Kind.PARAMETER)


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if not unit.may_contain(_WARP_SIZE):
        return
    outside = [each for each in unit.declarations if each.kind not in (Kind.FUNCTION, Kind.RECORD)]
    roots = (*outside, *unit.functions, *unit.host_functions)
    for node in dict.fromkeys(node for root in roots for node in unit.search(_WARP_SIZE, root)):
        need = _need(unit, node) if is_builtin(node, ("warpSize",)) else None
        if need and (unit.is_nvidia or not unit.analysis(Tailoring).covers(node.span)):
            what, where = need
            message = f"`warpSize` is used as {what}, and is no constant in CUDA or from ROCm 7 on"
            fix = _fix(unit, node, where)
            advice = Remark(
                "size for the widest or narrowest wavefront, or make the width a template parameter"
            )
            yield Report(
                node.span, "error" if target.ptx else "warning", message, () if fix else (advice,), fix
            )


def _need(unit: Unit, node: Node) -> tuple[str, Node] | None:
    """What kind of constant the expression has to be, and what asks for it."""
    for user in node.ancestors():
        if user.kind in _DECLARATIONS:
            return _declared_need(unit, user, node)
        if user.kind == Kind.NAME:
            return "a template argument", user
        is_first = node is user.children[0]
        if user.kind == Kind.ENUMERATOR or (user.kind == Kind.CASE and is_first):
            return "a constant", user
        if is_first and (keyword_of(user) == "static_assert" or _is_constexpr_if(unit, user)):
            return "a constant", user
        if user.kind in (Kind.BLOCK, Kind.SIZEOF):
            return None
        node = user
    return None


def _is_constexpr_if(unit: Unit, node: Node) -> bool:
    return node.kind == Kind.IF and b"constexpr" in islice(unit.spellings.tokens_from(node), 2)


def _declared_need(unit: Unit, declared: Node, part: Node) -> tuple[str, Node] | None:
    tokens = rendered_tokens(declared)
    is_default = declared.kind in (Kind.FIELD, Kind.PARAMETER) and b"=" in tokens and part is declared.operand
    is_value = part is declared.initializer or is_default or part.bare.kind == Kind.INITIALIZERS
    if not is_value:
        return "an array's size" if declared.type.kind == TypeKind.ARRAY else "a template argument", declared
    if b"constexpr" in tokens:
        return "a constant", declared
    if declared.kind == Kind.VARIABLE and declared.type.const:
        return next(filter(None, (_need(unit, use) for use in unit.uses(declared))), None)
    return None


def _fix(unit: Unit, size: Node, array: Node) -> Fix | None:
    """Only for an array of one dimension, whose layout does not depend on its size."""
    is_flat = array.type.kind == TypeKind.ARRAY and array.type.element.kind != TypeKind.ARRAY
    span = unit.spellings.only(size) if array in size.ancestors() and array.kind == Kind.VARIABLE else None
    if not is_flat or not span or sum(is_builtin(node, ("warpSize",)) for node in array.walk()) > 1:
        return None
    if any(up.kind == Kind.SIZEOF for use in unit.uses(array) for up in use.ancestors()):
        return None
    grows, node = True, size
    while node.parent and node.parent is not array:
        node, part = node.parent, node
        if node.kind not in (Kind.PAREN, Kind.IMPLICIT) and node.operator not in ("+", "*", "/", "-"):
            return None
        grows ^= node.operator in ("/", "-") and part is node.children[1]
    width = b"64" if grows else b"32"
    return Fix(
        "size the array for either width", (Edit(span, width),), "the array may be larger than it needs to be"
    )


RULE = Rule("constant-warp-size", check, fixable=True, languages=HIP)
