"""Tells pointer-cast which casts are customary in HIP and CUDA, and which addresses are misaligned.

These languages have no `vloadn` or `as_type`, and one dynamic shared array. So programs cast to move
several values at once, to look at a value's bits, and to cut that array up.
"""

from clfixer.analysis.syntax.pointer_types import base_pointer, is_conversion, is_pointer, pointee
from clfixer.analysis.syntax.source_text import token_at
from clfixer.core.arithmetic import OPERATORS
from clfixer.frontend.tree import Kind, Node, TypeKind


def is_checkable(cast: Node) -> bool:
    """False for `const_cast`, which shows its intent, and for types that depend on a template parameter."""
    file, start = cast.spelled_at
    if not is_conversion(cast) or (file and token_at(file, start).text == b"const_cast"):
        return False
    types = pointee(cast.type), pointee(cast.operand.type)
    return all(type.kind == TypeKind.VOID or type.size > 0 for type in types)


def is_customary(cast: Node) -> bool:
    """Whether it splits shared or private memory, moves a struct of values, or reads a value's bits."""
    have, want = pointee(cast.operand.type), pointee(cast.type)
    if cast.operand.type.element.space in ("local", "private") or have.kind == TypeKind.RECORD:
        return True
    if want.kind == TypeKind.RECORD:
        lanes = {(field.type.kind, field.type.size) for field in want.fields}
        is_other_precision = have.kind == TypeKind.FLOAT and lanes == {(TypeKind.FLOAT, 12 - have.size)}
        return not is_other_precision
    user = cast.user
    return bool(user and user.name.startswith("atomic")) or base_pointer(cast.operand).operator == "&x"


def misalignment(cast: Node) -> int:
    """By how many bytes the address is sure to miss the new type's alignment."""
    address = cast.operand.bare
    if address.operator == "&x":
        address = address.operand.bare
    counts: list[Node] = []
    while (address.kind == Kind.SUBSCRIPT and not counts) or address.operator == "+":
        counts.append(address.children[1])
        address = address.children[0].bare
    variable = address.declaration if address.kind == Kind.NAME else None
    is_buffer = variable and variable.kind == Kind.PARAMETER and variable.owner and variable.owner.is_kernel
    step, alignment = (
        address.type.element.size if is_pointer(address.type) else 0,
        pointee(cast.type).alignment,
    )
    if not is_buffer or step <= 0 or alignment <= step:
        return 0
    residues = [_residue(count, alignment // step) for count in counts]
    return 0 if None in residues else sum(filter(None, residues)) * step % alignment


def _residue(index: Node, modulus: int) -> int | None:
    """The index modulo the modulus, if that is the same for all inputs."""
    node = index.bare
    if node.constant is not None:
        return node.constant % modulus
    if node.kind != Kind.BINARY or node.operator not in ("+", "-", "*"):
        return None
    left, right = (_residue(child, modulus) for child in node.children)
    if node.operator == "*" and 0 in (left, right):
        return 0
    if left is None or right is None:
        return None
    return OPERATORS[node.operator](left, right) % modulus
