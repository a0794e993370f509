"""Which memory a pointer or a place may be in."""

from collections.abc import Iterator

from clfixer.analysis.clspv.folding import Folding
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.frontend.tree import Kind, Node, TypeKind
from clfixer.frontend.unit import Unit


def origins(unit: Unit, expression: Node) -> list[Node]:
    """The variables and parameters whose memory it may be. A parameter stands for what its caller passes."""
    return list(dict.fromkeys(_origins(unit, expression, set())))


def are_apart(unit: Unit, one: Node, other: Node) -> bool:
    """Whether two origins are different memory, in some call if they are a helper's parameters."""
    function = next((each.owner for each in (one, other) if _is_passed(each)), None)
    if one is other or function is None:
        return one is not other
    for call in unit.analysis(CallGraph).calls_to[function]:
        passed = dict(zip(function.parameters, call.arguments, strict=False))
        firsts, seconds = (origins(unit, passed[each]) if each in passed else [each] for each in (one, other))
        if call.function is not function and any(are_apart(unit, a, b) for a in firsts for b in seconds):
            return True
    return False


def is_load(node: Node) -> bool:
    """Whether the bare expression is a place that a pointer or an array leads to."""
    return node.operator == "*x" or (node.kind == Kind.SUBSCRIPT and is_pointer(node.children[0].type))


def values_of(unit: Unit, variable: Node) -> list[Node]:
    """What a pointer variable is given, other than by a caller."""
    assigned = (write for write in unit.analysis(Folding).writes(variable) if write.operator == "=")
    values = [write.children[1] for write in assigned if write.children[0].bare.kind == Kind.NAME]
    return [variable.initializer, *values] if variable.initializer else values


def _is_passed(origin: Node) -> bool:
    return origin.kind == Kind.PARAMETER and not (origin.owner and origin.owner.is_kernel)


def _origins(unit: Unit, expression: Node, seen: set[Node]) -> Iterator[Node]:
    node = expression.bare
    variable = node.declaration if node.kind == Kind.NAME else None
    if variable is None:
        children = node.children[1:] if node.kind == Kind.CONDITIONAL else node.children
        is_place = node.kind == Kind.MEMBER or node.operator == "&x"
        for child in children if node.kind != Kind.CALL else ():
            if is_place or is_pointer(child.type):
                yield from _origins(unit, child, seen)
    elif variable not in seen:
        seen.add(variable)
        if variable.kind == Kind.PARAMETER or variable.type.kind != TypeKind.POINTER:
            yield variable
        if variable.type.kind == TypeKind.POINTER:
            for value in values_of(unit, variable):
                yield from _origins(unit, value, seen)
