"""Follows a pointer forwards to all its uses, and notes the casts, offsets and members on the way to each."""

from typing import Literal, NamedTuple

from clfixer.analysis.pointers.points_to import Flow, FlowKind, follow_place, readers, successor, write_of
from clfixer.analysis.syntax.pointer_types import is_pointer, keeps_pointee
from clfixer.analysis.syntax.reachability import is_live
from clfixer.frontend import Kind, Node, Type, Unit


class Step(NamedTuple):
    """An offset that is not a constant, or any update of a pointer variable, where constants add up."""

    node: Node
    amount: Node | None
    """None for `++` and `--`."""
    stride: Type


class AccessPath(NamedTuple):
    casts: tuple[Node, ...] = ()
    """Those that changed the type that it points to."""
    steps: tuple[Step, ...] = ()
    members: tuple[Node, ...] = ()

    @property
    def shape(self) -> tuple[object, ...]:
        """A holder is followed once for each shape, which also ends a cycle."""
        return bool(self.casts), bool(self.members), frozenset(step.stride.size for step in self.steps)


class Use(NamedTuple):
    purpose: Literal["access", "builtin"] | FlowKind
    """An `argument` is one of a function that the program defines."""
    node: Node
    """The place that is read or written, or else what takes the pointer."""
    pointer: Node
    """The last pointer expression on the way."""
    path: AccessPath

    @property
    def type(self) -> Type:
        """Of the data that the use reaches."""
        return self.node.type if self.purpose == "access" else self.pointer.type.element

    @property
    def touches_memory(self) -> bool:
        return self.purpose in ("access", "builtin")


def uses_of(unit: Unit, start: Node) -> list[Use]:
    """The live uses of a pointer expression or parameter, or of the memory of any other variable.

    A pointer that is stored in a field or an array counts as escaped.
    """
    found: list[Use] = []
    seen: set[tuple[object, ...]] = set()
    pending: list[tuple[Node, AccessPath]] = []

    def hold(holder: Node, path: AccessPath) -> None:
        if (holder, *path.shape) not in seen:
            seen.add((holder, *path.shape))
            names = _live_readers(unit, holder)
            updates = (write for write in map(write_of, names) if write and write.operator != "=")
            steps = (Step(each, next(iter(each.children[1:]), None), holder.type.element) for each in updates)
            path = path._replace(steps=(*path.steps, *steps))
            pending.extend((name, path) for name in names)

    def reach(memory: Node, pointer: Node, path: AccessPath) -> None:
        place = follow_place(memory)
        path = path._replace(members=path.members + place.members)
        if place.is_pointer:
            pending.append((place.node, path))
        else:
            found.append(Use("access", place.node, pointer, path))

    if start.kind not in (Kind.VARIABLE, Kind.PARAMETER):
        pending.append((start, AccessPath()))
    elif start.kind == Kind.PARAMETER and is_pointer(start.type):
        hold(start, AccessPath())
    else:
        for name in _live_readers(unit, start):
            reach(name, name, AccessPath())
    for pointer, path in pending:  # The list grows meanwhile, so the nearest uses come first.
        while (flow := successor(pointer)).kind in ("copy", "cast", "offset"):
            pointer, path = flow.user, _extended(path, flow, pointer)
        kind, user, holder = flow
        if kind == "dereference":
            reach(user, pointer, _extended(path, flow, pointer))
        elif kind == "argument" and not (user.declaration and user.declaration.has_body):
            found.append(Use("builtin", user, pointer, path))
        elif kind not in ("bind", "unused", "overwritten"):
            found.append(Use(kind, user, pointer, path))
        if holder and kind != "store":
            hold(holder, path)
        if user.operator == "=" and kind != "overwritten":  # As in `q = p = in`.
            pending.append((user, path))
    return found


def _live_readers(unit: Unit, holder: Node) -> list[Node]:
    return [reader for reader in readers(unit, holder) if is_live(unit, reader)]


def _extended(path: AccessPath, flow: Flow, pointer: Node) -> AccessPath:
    user = flow.user
    if flow.kind == "cast":
        return path if keeps_pointee(user) else path._replace(casts=(*path.casts, user))
    if user.kind == Kind.MEMBER:
        return path._replace(members=(*path.members, user))
    if flow.kind == "offset" or user.kind == Kind.SUBSCRIPT:
        index = user.children[pointer is user.children[0]]
        if index.constant is None:
            return path._replace(steps=(*path.steps, Step(user, index, pointer.type.element)))
    return path
