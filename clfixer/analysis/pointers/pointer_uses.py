"""Follows a pointer forwards to all its uses, and notes the casts, offsets and members on the way to each."""

from typing import Literal, NamedTuple

from clfixer.analysis.pointers.points_to import Flow, follow_place, readers, successor, write_of
from clfixer.analysis.syntax.pointer_types import is_pointer, keeps_pointee
from clfixer.analysis.syntax.reachability import is_live
from clfixer.frontend.tree import Kind, Node, Type
from clfixer.frontend.unit import Unit

Purpose = Literal["access", "builtin", "call", "null test", "escape"]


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
    purpose: Purpose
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
    return _Walk(unit).run(start)


class _Walk:
    """Breadth first, so that the nearest uses come first."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._found: list[Use] = []
        self._seen: set[tuple[object, ...]] = set()
        self._pending: list[tuple[Node, AccessPath]] = []

    def run(self, start: Node) -> list[Use]:
        if start.kind == Kind.PARAMETER and is_pointer(start.type):
            self._holder(start, AccessPath())
        elif start.kind in (Kind.VARIABLE, Kind.PARAMETER):
            for name in self._readers(start):
                self._place(name, name, AccessPath())
        else:
            self._pending.append((start, AccessPath()))
        for pointer, path in self._pending:  # The list grows meanwhile.
            while (flow := successor(pointer)).kind in ("copy", "cast", "offset"):
                pointer, path = flow.user, _extended(path, flow, pointer)
            self._arrive(pointer, flow, path)
        return self._found

    def _readers(self, holder: Node) -> list[Node]:
        return [reader for reader in readers(self._unit, holder) if is_live(self._unit, reader)]

    def _arrive(self, pointer: Node, flow: Flow, path: AccessPath) -> None:
        kind, user, holder = flow
        if kind == "dereference":
            self._place(user, pointer, _extended(path, flow, pointer))
        elif kind == "argument":
            is_defined = user.declaration is not None and user.declaration.has_body
            self._found.append(Use("call" if is_defined else "builtin", user, pointer, path))
            if holder and is_defined:
                self._holder(holder, path)
        elif kind == "bind" and holder:
            self._holder(holder, path)
        elif kind not in ("unused", "overwritten"):
            self._found.append(Use("null test" if kind == "null test" else "escape", user, pointer, path))
        if user.operator == "=" and kind != "overwritten":  # As in `q = p = in`.
            self._pending.append((user, path))

    def _holder(self, holder: Node, path: AccessPath) -> None:
        if (holder, *path.shape) in self._seen:
            return
        self._seen.add((holder, *path.shape))
        names = self._readers(holder)
        for write in filter(None, map(write_of, names)):
            if write.operator != "=":
                amount = write.children[1] if write.kind == Kind.ASSIGN else None
                path = path._replace(steps=(*path.steps, Step(write, amount, holder.type.element)))
        self._pending += [(name, path) for name in names]

    def _place(self, start: Node, pointer: Node, path: AccessPath) -> None:
        place = follow_place(start)
        if place.members:
            path = path._replace(members=path.members + place.members)
        if place.is_pointer:
            self._pending.append((place.node, path))
        else:
            self._found.append(Use("access", place.node, pointer, path))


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
