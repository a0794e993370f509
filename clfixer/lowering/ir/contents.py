"""What a function or variable holds, so that a pass visits only those in which it has work."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from clfixer.frontend.tree import Kind, TypeKind
from clfixer.lowering.ir.types import Type

if TYPE_CHECKING:
    from clfixer.lowering.ir.nodes import Code


class Contents(NamedTuple):
    """As it was lifted. No pass brings in what an earlier one has to remove."""

    types: frozenset[Type] = frozenset()
    """With those that lie within them or that they point to."""
    texts: frozenset[str] = frozenset()
    """Operators and the names of built-ins."""
    kinds: frozenset[str] = frozenset()


def contents_of(code: "Code", signature: Iterable[Type] = ()) -> Contents:
    nodes = list(code.walk())
    # A literal can be a `double` where the device has none: it is converted before any use.
    by_identity = {id(each.type): each.type for each in nodes if each.kind != Kind.LITERAL or each.text}
    pending, types = [*by_identity.values(), *signature], set[Type]()
    while pending:
        type = pending.pop()
        if type not in types and type.kind != TypeKind.VOID:
            types.add(type)
            pending += [type.inner] if type.inner else []
            pending += [field.type for field in type.definition.fields] if type.definition else []
    return Contents(
        frozenset(types), frozenset({each.text for each in nodes}), frozenset({each.kind for each in nodes})
    )
