"""Lets data flow follow a work-item's own variables where code reaches them in parts or by pointers."""

from collections.abc import Hashable, Iterable, Iterator

from clfixer.analysis.dataflow.slicing import Slice
from clfixer.analysis.syntax.effects import is_statement
from clfixer.analysis.syntax.places import is_private, root_variable
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.syntax.swizzles import swizzle_lanes
from clfixer.frontend import Kind, Node, TypeKind, Unit


def part_key(part: Node) -> Hashable:
    """The position of a field, lane or element in its whole; None if it is not one for certain."""
    if part.kind == Kind.SUBSCRIPT:
        return part.children[1].constant
    if part.kind == Kind.SWIZZLE:
        lanes = swizzle_lanes(part)
        return lanes[0] if lanes and len(lanes) == 1 else None
    if part.kind != Kind.MEMBER:
        return None
    whole = part.children[0].type
    record = whole.element if is_pointer(whole) else whole
    is_own = not record.is_union and part.declaration in record.fields
    return record.fields.index(part.declaration) if part.declaration and is_own else None


def part_keys(initializers: Node) -> Iterator[int]:
    """The positions that a list in braces fills, as far as its items are plainly one each."""
    for position, item in enumerate(initializers.children):
        is_vector = initializers.type.kind == item.type.kind == TypeKind.VECTOR
        if is_vector or item.kind == Kind.OTHER:
            return
        yield position


def follow_pointers(unit: Unit, part: Slice, pointers: Iterable[Node]) -> None:
    """Add to a slice all that may write its variables, or what the pointers point to, directly or not."""
    carriers = list(pointers)
    done: set[Node] = set()
    while True:
        targets = [write.children[0] for writes in part.writes.values() for write in writes]
        targets = [target for target in targets if not part.is_needed(target)]
        part.need(targets)
        carriers = [each for each in (*carriers, *part.escaped) if each not in done and is_private(each)]
        if not carriers and not targets:
            return
        done.update(carriers)
        carriers = [found for carrier in carriers for found in _follow(unit, part, carrier)]


def _follow(unit: Unit, part: Slice, carrier: Node) -> Iterator[Node]:
    """Adds the writes and calls around each use of a variable, and yields the pointers that they set.

    This must not miss one, so it takes more than `points_to.successor` would: an address may come back from
    an integer or from a built-in.
    """
    part.follow(carrier)
    for use in unit.uses(carrier):
        for node in use.ancestors():
            receiver = root_variable(node.children[0]) if node.kind == Kind.ASSIGN else node
            if receiver and receiver.kind in (Kind.VARIABLE, Kind.PARAMETER) and is_pointer(receiver.type):
                yield receiver
            if node.is_write or node.kind == Kind.CALL:
                part.writing.add(node)
                part.mark(node)
                part.need([node])
            if node.kind in (Kind.VARIABLE, Kind.BLOCK) or is_statement(node):
                break
    part.need([])
