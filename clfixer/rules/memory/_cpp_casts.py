"""Tells pointer-cast which casts are customary in HIP and CUDA, and which addresses are misaligned.

These languages have no `vloadn` or `as_type`, and one dynamic shared array. So programs cast to move
several values at once, to look at a value's bits, and to cut that array up.
"""

from clfixer.analysis.dataflow.def_use import is_never_changed
from clfixer.analysis.syntax.pointer_types import base_pointer, is_conversion, is_pointer, pointee
from clfixer.analysis.syntax.source_text import token_at
from clfixer.core.arithmetic import OPERATORS
from clfixer.frontend import Kind, Node, TypeKind, Unit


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
        # It is a mistake to read `float`s as `double`s, or the reverse. Their sizes add up to 12.
        return have.kind != TypeKind.FLOAT or lanes != {(TypeKind.FLOAT, 12 - have.size)}
    user = cast.user
    return bool(user and user.name.startswith("atomic")) or base_pointer(cast.operand).operator == "&x"


def misalignment(unit: Unit, cast: Node) -> int:
    """By how many bytes the address is sure to miss the new type's alignment."""
    address = cast.operand.bare
    element = address.operand.bare if address.operator == "&x" else None
    address = element if element and element.kind == Kind.SUBSCRIPT else address
    counts: list[Node] = []
    while address is element or address.operator == "+":
        count, base = sorted(address.children, key=lambda side: is_pointer(side.type))
        counts.append(count)
        address = base.bare
    buffer = address.declaration if address.kind == Kind.NAME and is_pointer(address.type) else None
    if not buffer or buffer.kind != Kind.PARAMETER or not buffer.owner or not buffer.owner.is_kernel:
        return 0
    step, alignment = address.type.element.size, pointee(cast.type).alignment
    if not 0 < step < alignment or not is_never_changed(unit, buffer):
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
    if left is None or right is None:
        return 0 if node.operator == "*" and 0 in (left, right) else None
    return OPERATORS[node.operator](left, right) % modulus
