"""C++ nodes. They take their shapes from `shapes.py`, and a call of a template leads to the template."""

from collections.abc import Sequence
from typing import cast

from clfixer.core.lazy import lazy
from clfixer.frontend import cursors, libclang
from clfixer.frontend.clang_tree import ClangNode, Tree
from clfixer.frontend.clang_types import is_writable_reference
from clfixer.frontend.hip.address_spaces import pointee_space_of, space_of
from clfixer.frontend.hip.positions import Coordinate, global_coordinate_of
from clfixer.frontend.hip.shapes import Shape, chosen_overload, shape_of
from clfixer.frontend.hip.types import PlacedType
from clfixer.frontend.libclang import Cursor, Handle
from clfixer.frontend.tree import WRITES, Kind, Loop, Node, Type, TypeKind

_RESHAPED = (cursors.UNEXPOSED, cursors.NAME, cursors.MEMBER, cursors.CALL)
_PLACES = (*cursors.VARIABLES, cursors.NAME, cursors.MEMBER, cursors.SUBSCRIPT)
_BUILTIN_PREFIXES = ("__builtin_", "__nvvm_", "__atomic_", "__sync")


class HipTree(Tree):
    def declaration(self, cursor: Cursor) -> "HipNode":
        # A template and its instances, and a lambda and its operator, have only their place in common.
        is_function = cursor.kind in cursors.FUNCTIONS or cursor.kind == cursors.LAMBDA
        key = ~libclang.cursor_position(cursor).raw if is_function else cursor.decl
        if key not in self._declarations:
            self._declarations[key] = HipNode(self, cursor, None)
        return cast(HipNode, self._declarations[key])

    def _is_system(self, path: str, file: Handle) -> bool:
        return bool(libclang.in_system_header(libclang.position_at(self.handle, file, 0)))


class HipNode(ClangNode):
    tree: HipTree
    is_analysed = False
    """A function that is in `Unit.functions`. To analyses the others have no body."""
    is_closure = False
    """The place of a lambda in the function around it."""

    @lazy
    def kind(self) -> str:
        code = self.cursor.kind
        if code == cursors.LAMBDA:
            return Kind.OTHER if self.is_closure else Kind.FUNCTION
        if self._is_reshaped or code in (cursors.IF, cursors.SWITCH):
            return self.shape.kind
        if code in cursors.OPERATORS:
            return cursors.operation_of(self.cursor)[0]
        return cursors.CPP_KINDS.get(code, Kind.OTHER)

    @lazy
    def shape(self) -> Shape:
        return shape_of(self)

    @lazy
    def _is_reshaped(self) -> bool:
        return self.cursor.kind in _RESHAPED or self.global_coordinate is not None

    @lazy
    def global_coordinate(self) -> Coordinate | None:
        type = self.plain_type if self.cursor.kind == cursors.BINARY else None
        is_unsigned = type and type.kind == TypeKind.INTEGER and not type.signed
        return global_coordinate_of(self.tree, self.cursor) if is_unsigned else None

    @lazy
    def children(self) -> list[Node]:
        return list(self.shape.children)

    @lazy
    def operator(self) -> str:
        if self._is_reshaped:
            return self.shape.operator
        return cursors.operation_of(self.cursor)[1] if self.cursor.kind in cursors.OPERATORS else ""

    @lazy
    def is_write(self) -> bool:
        return self.operator in WRITES

    @lazy
    def constant(self) -> int | None:
        """`warpSize` is a constant to clang, but differs between devices."""
        return None if self.cursor.kind == cursors.NAME and self.kind == Kind.CALL else super().constant

    @lazy
    def child_cursors(self) -> list[Cursor]:
        return self.tree.list_children(self.cursor)

    def written_children(self) -> "list[HipNode]":
        """New nodes for the children that libclang lists, before any reshaping."""
        nodes = []
        for cursor in self.child_cursors:
            code = cursor.kind
            if code in cursors.CODE or code == cursors.STATIC_ASSERT:
                node = HipNode(self.tree, cursor, self)
                node.is_closure = code == cursors.LAMBDA
                # A default argument has no place in the text.
                if code != cursors.UNEXPOSED or node.extent.start:
                    nodes.append(node)
            elif code <= cursors.LAST_DECLARATION:
                nodes.append(self.tree.declaration(cursor).placed(cursor, self))
        return nodes

    def stand_in(self, kind: str, children: "Sequence[HipNode]" = (), operator: str = "") -> "HipNode":
        """A child with this node's cursor, for a step which the text does not spell out."""
        node = HipNode(self.tree, self.cursor, self)
        node.shape, node.kind, node.operator = Shape(kind, list(children), operator), kind, operator
        for child in children:
            child.parent = node
        return node

    @lazy
    def lambda_function(self) -> "HipNode":
        function = self.tree.declaration(self.cursor)
        function.adopt(self.cursor)
        holder = self.parent
        while isinstance(holder, HipNode) and holder.cursor.kind in (cursors.UNEXPOSED, cursors.CALL):
            holder = holder.parent
        function.name = holder.name if holder and holder.kind == Kind.VARIABLE else "lambda"
        return function

    def adopt(self, cursor: Cursor) -> None:
        """Stand for the function as it is written, if a call led to one of its instances first."""
        if (self.cursor.kind, self.cursor.decl, self.cursor.stmt) != (cursor.kind, cursor.decl, cursor.stmt):
            vars(self).clear()
            self.cursor, self.parent = cursor, None

    @lazy
    def is_reference(self) -> bool:
        return is_writable_reference(libclang.cursor_type(self.cursor))

    @lazy
    def overload_set(self) -> Cursor | None:
        """The candidates of a name in a template, or in a call that clang rejects."""
        children = self.child_cursors if self.cursor.kind == cursors.NAME else []
        return next((each for each in children if each.kind == cursors.OVERLOAD_SET), None)

    @lazy
    def name(self) -> str:
        if self._is_reshaped and self.shape.name:
            return self.shape.name
        name = libclang.name_of(self.overload_set or self.cursor)
        return self.children[0].bare.name if self.kind == Kind.CALL and name in ("", "operator()") else name

    @lazy
    def declaration(self) -> Node | None:
        if self._is_reshaped and self.shape.declaration:
            return self.shape.declaration
        code, target = self.cursor.kind, libclang.cursor_referenced(self.cursor)
        if code == cursors.LAMBDA:
            return None if self.is_closure else self
        is_unresolved = target.kind > cursors.LAST_DECLARATION
        if is_unresolved and code in (cursors.CALL, cursors.UNEXPOSED) and self.kind == Kind.CALL:
            target = chosen_overload(self.shape.children) or target
        if target.kind in cursors.FUNCTIONS:
            return self.tree.declaration(_definition(target))
        return None if is_unresolved or code == cursors.CALL else self.tree.declaration(target)

    @lazy
    def plain_type(self) -> Type:
        """Without an address space."""
        return self.tree.types.of(libclang.cursor_type(self.cursor))

    @lazy
    def type(self) -> Type:
        plain = self.plain_type
        if self.cursor.kind == cursors.MEMBER and plain.kind == TypeKind.OTHER and self.shape.declaration:
            return self._property_type(self.shape.declaration.type)
        if self.cursor.kind in _PLACES or plain.kind == TypeKind.POINTER or self.operator == "*x":
            return PlacedType(plain, lambda: space_of(self), lambda: pointee_space_of(self))
        return plain

    @lazy
    def loop(self) -> Loop | None:
        if self.cursor.kind in (cursors.RANGE_FOR, cursors.WHILE) and len(self.children) > 1:
            return Loop(None, self.children[-2], None, self.children[-1])
        return super().loop

    @property
    def function(self) -> Node | None:
        """A variable has no parent if a name led to it first, so the way up goes through its owner."""
        for node in (self, *self.ancestors()):
            if node.kind in (Kind.VARIABLE, Kind.PARAMETER):
                return node.owner
            if node.kind == Kind.FUNCTION and node is not self:
                return node
        return None

    @property
    def body(self) -> Node | None:
        return super().body if self.is_analysed else None

    @property
    def block(self) -> Node | None:
        """The body, of a host function too."""
        return super().body

    @lazy
    def is_kernel(self) -> bool:
        parts = self.child_cursors if self.cursor.kind in cursors.FUNCTIONS else []
        return any(part.kind == cursors.GLOBAL_ATTRIBUTE for part in parts)

    @lazy
    def is_device_function(self) -> bool:
        parts = self.child_cursors
        if self.cursor.kind == cursors.LAMBDA:
            # Its attributes are on the call operator of its class.
            members = self.tree.list_children(libclang.type_declaration(libclang.cursor_type(self.cursor)))
            parts = [part for member in members for part in self.tree.list_children(member)]
        return any(part.kind in (cursors.DEVICE_ATTRIBUTE, cursors.GLOBAL_ATTRIBUTE) for part in parts)

    @lazy
    def is_builtin(self) -> bool:
        return self.cursor.kind <= cursors.LAST_DECLARATION and (
            libclang.is_system(self.cursor) or libclang.name_of(self.cursor).startswith(_BUILTIN_PREFIXES)
        )

    @lazy
    def owner(self) -> Node | None:
        if self.cursor.kind == cursors.VARIABLE and self.parent and self.parent.kind == Kind.DECLARATION:
            return self.parent.function  # An `extern __shared__` array belongs to the namespace otherwise.
        cursor = libclang.cursor_semantic_parent(self.cursor)
        return self.tree.declaration(cursor) if cursor.kind in cursors.FUNCTIONS else None

    def _property_type(self, record: Type) -> Type:
        """libclang gives a property's use no type. Those of `threadIdx` all have that of `x`."""
        assert isinstance(record, PlacedType)
        members = self.tree.list_children(libclang.type_declaration(record.canonical))
        types = (libclang.cursor_type(each) for each in members if libclang.name_of(each) == "x")
        return next(map(self.tree.types.of, types), self.plain_type)


def _definition(function: Cursor) -> Cursor:
    for candidate in (function, libclang.template_of(function)):
        definition: Cursor = libclang.cursor_definition(candidate)
        if definition.kind in cursors.FUNCTIONS:
            return definition
    return function
