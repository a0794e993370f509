"""Tells which types a value has, and from which of its operands an expression gets its type."""

from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.closure import closure
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.values.low_bits import KEEP_LOW_BITS
from clfixer.frontend import Kind, Node, Type
from clfixer.frontend.builtins.families import TYPED_BY_ARGUMENTS

DECLARATIONS = frozenset({Kind.VARIABLE, Kind.PARAMETER, Kind.FUNCTION})


def is_wide(type: Type) -> bool:
    return type.integer_bits == 64 and not type.pointer_sized


def value_type(node: Node) -> Type:
    """For a function, that of its result."""
    return node.type.element if node.kind == Kind.FUNCTION else node.type


def reachable_types(*types: Type) -> list[Type]:
    """The types, and all that they hold or point to."""
    return closure(types, lambda type: [type.element] if is_pointer(type) else [f.type for f in type.fields])


def typed_by(node: Node) -> list[Node]:
    """The children from whose types an expression gets its own."""
    operator = node.operator
    if node.is_write or operator in ("<<", ">>"):
        return node.children[:1]
    if node.kind == Kind.CONDITIONAL or operator == ",":
        return node.children[1:]
    if node.kind == Kind.PAREN or operator in KEEP_LOW_BITS or operator in ("/", "%"):
        return node.children
    return node.arguments if is_builtin(node, TYPED_BY_ARGUMENTS) else []


def typed_from(node: Node) -> list[Node]:
    """The expression as written, and all the parts from whose types it gets its own."""
    return closure([node.written], lambda part: [each.written for each in typed_by(part)])


def has_size_type(node: Node) -> bool:
    """Whether the expression, as written, is as wide as `size_t` because a `size_t` is in it."""
    return any(part.type.pointer_sized for part in typed_from(node))
