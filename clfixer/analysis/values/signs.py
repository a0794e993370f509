"""Evidence that a floating-point value is negative for some inputs. Having none proves nothing."""

from clfixer.analysis.syntax.places import access
from clfixer.frontend.tree import COMPARISONS, Kind, Node, TypeKind
from clfixer.frontend.unit import Unit

_WAVES = ("sin", "cos", "tan", "sinpi", "cospi", "tanh")
_ROUNDINGS = ("floor", "ceil", "round", "rint", "trunc")


def negative_source(unit: Unit, node: Node) -> Node | None:
    """The subtraction, minus sign or function from which the value may come out negative."""
    node = node.bare
    if node.kind == Kind.CAST and node.operand.type.scalar.kind == TypeKind.FLOAT:
        return negative_source(unit, node.operand)
    if node.kind == Kind.NAME:
        value = _only_value(unit, node.declaration) if node.declaration else None
        return negative_source(unit, value) if value and node not in value.walk() else None
    if node.kind == Kind.CALL and node.declaration and node.declaration.is_builtin:
        name = node.name.removeprefix("native_").removeprefix("half_")
        if name in _ROUNDINGS:
            return negative_source(unit, node.operand)
        return node if name in _WAVES else None
    if node.type.scalar.kind != TypeKind.FLOAT:
        return None
    if node.operator == "-x":
        is_logarithm = node.operand.bare.kind == Kind.CALL and "log" in node.operand.bare.name
        return None if is_logarithm or _is_tested(unit, node.operand) else node
    if node.kind != Kind.BINARY:
        return None
    left, right = (child.bare for child in node.children)
    if node.operator == "-":
        # `1 - x`, `x - floor(x)` and `x - lowest` are usually known to be safe.
        is_open = _is_data(left) and (_is_number(right) or right.kind == Kind.SUBSCRIPT)
        return node if is_open and not _is_tested(unit, left) else None
    if node.operator in ("*", "/") and (left.span.text != right.span.text or left.from_macro):
        sources = [source for side in (left, right) if (source := negative_source(unit, side))]
        return sources[0] if len(sources) == 1 else None
    if (
        node.operator == "+"
        and right.kind == Kind.LITERAL
        and right.span.text.rstrip(b"fF") in (b"0.5", b".5")
    ):
        source = negative_source(unit, left) if left.operator not in ("*", "/") else None
        return source if source and source.kind != Kind.CALL else None
    return None


def _is_number(node: Node) -> bool:
    return node.kind in (Kind.LITERAL, Kind.INTEGER)


def _is_data(node: Node) -> bool:
    """Not a count that was made a float, nor the result of a function that may have bounded it."""
    if node.kind == Kind.BINARY:
        return any(_is_data(child.bare) for child in node.children)
    if node.kind == Kind.NAME and node.declaration and node.declaration.initializer:
        value = node.declaration.initializer
        return node not in value.walk() and _is_data(value.bare)
    return node.type.scalar.kind == TypeKind.FLOAT and node.kind not in (Kind.CALL, Kind.CAST, Kind.LITERAL)


def _only_value(unit: Unit, variable: Node) -> Node | None:
    """The initialiser of a variable that is never changed or compared."""
    if variable.kind != Kind.VARIABLE or variable.owner is None:
        return None
    for use in unit.uses(variable):
        if access(use)[0] != "read" or (use.user and use.user.operator in COMPARISONS):
            return None
    return variable.initializer


def _is_tested(unit: Unit, value: Node) -> bool:
    """Whether the function compares or changes one of the value's variables, and so may have ruled it out."""
    for name in value.walk():
        variable = name.declaration if name.kind == Kind.NAME else None
        if variable and variable.owner and not variable.type.integer_bits:
            for use in unit.uses(variable):
                is_compared = any(each.operator in COMPARISONS for each in use.ancestors())
                if is_compared or access(use)[0] == "write":
                    return True
    return False
