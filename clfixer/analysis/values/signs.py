"""Looks for evidence that a floating-point value is negative for some inputs; having none proves nothing."""

from clfixer.analysis.dataflow.def_use import is_never_changed
from clfixer.analysis.syntax.places import access
from clfixer.frontend import COMPARISONS, Kind, Node, TypeKind, Unit
from clfixer.frontend.builtins.families import ROUNDING, SIGNED_RESULT
from clfixer.frontend.details import float_value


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
        if name in ROUNDING:
            return negative_source(unit, node.operand)
        return node if name in SIGNED_RESULT else None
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
        may_be_less = _is_data(left) and right.kind in (Kind.LITERAL, Kind.INTEGER, Kind.SUBSCRIPT)
        return node if may_be_less and not _is_tested(unit, left) else None
    if node.operator in ("*", "/"):
        # Two negative factors may always come together, as in a square.
        sources = [source for side in (left, right) if (source := negative_source(unit, side))]
        return sources[0] if len(sources) == 1 else None
    if node.operator == "+" and right.kind == Kind.LITERAL and float_value(right) == 0.5:
        # Adding a half rounds. After a product it more often shifts a range, as in `x * 0.5f + 0.5f`.
        source = negative_source(unit, left) if left.operator not in ("*", "/") else None
        return source if source and source.kind != Kind.CALL else None
    return None


def _is_data(node: Node) -> bool:
    """Whether it is a float of unknown range: a converted count is none, and a call may have bounded it."""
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
    is_compared = any(use.user and use.user.operator in COMPARISONS for use in unit.uses(variable))
    return variable.initializer if is_never_changed(unit, variable) and not is_compared else None


def _is_tested(unit: Unit, value: Node) -> bool:
    """Whether the function compares or changes one of the value's variables, and so may have ruled it out."""
    variables = (name.declaration for name in value.walk() if name.kind == Kind.NAME and name.declaration)
    floats = (each for each in variables if each.owner and not each.type.integer_bits)
    return any(
        access(use)[0] == "write" or any(up.operator in COMPARISONS for up in use.ancestors())
        for variable in floats
        for use in unit.uses(variable)
    )
