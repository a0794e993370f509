"""`warpSize` is no constant expression in CUDA or from ROCm 7 on, so code that needs one does not build."""

from collections.abc import Iterator
from itertools import islice, pairwise, takewhile

from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.platforms import Tailoring
from clfixer.core.language import HIP
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Kind, Node, Prefilter, TypeKind, Unit
from clfixer.frontend.cpp_facts import keyword_of, rendered_tokens
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

_WARP_SIZE = Prefilter.word("warpSize")
_ADVICE = "size for the widest or narrowest wavefront, or make the width a template parameter"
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
            cure = _fix(unit, node, where) or _ADVICE
            yield report(node.span, "error" if target.ptx else "warning", message, cure)


def _need(unit: Unit, node: Node) -> tuple[str, Node] | None:
    """What kind of constant the expression has to be, and what asks for it."""
    for part, user in pairwise((node, *node.ancestors())):
        if user.kind in _DECLARATIONS:
            return _declared_need(unit, user, part)
        if user.kind == Kind.NAME:
            return "a template argument", user
        if user.kind == Kind.ENUMERATOR or (part is user.children[0] and _tests_constant(unit, user)):
            return "a constant", user
        if user.kind in (Kind.BLOCK, Kind.SIZEOF):
            break
    return None


def _tests_constant(unit: Unit, node: Node) -> bool:
    if node.kind == Kind.IF:
        return b"constexpr" in islice(unit.spellings.tokens_from(node), 2)
    return node.kind == Kind.CASE or keyword_of(node) == "static_assert"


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
    grows = True
    for part, node in pairwise((size, *takewhile(lambda up: up is not array, size.ancestors()))):
        if node.kind not in (Kind.PAREN, Kind.IMPLICIT) and node.operator not in ("+", "*", "/", "-"):
            return None
        grows ^= node.operator in ("/", "-") and part is node.children[1]
    edit, assumption = Edit(span, b"64" if grows else b"32"), "the array may be larger than it needs to be"
    return Fix("size the array for either width", (edit,), assumption, basis=Basis.DECLARATIONS)


RULE = Rule("constant-warp-size", check, fixable=True, languages=HIP)
