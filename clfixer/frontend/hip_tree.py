"""C++ nodes in the shape that analyses know from OpenCL C.

`threadIdx.x` and `warpSize` are calls of built-ins, a reference is a pointer, a built-in operator of a class
is that operator, a lambda is a function of its own, and a call of a template leads to the template.
"""

import ctypes
import re
from itertools import pairwise
from typing import NamedTuple

from clfixer.core.lazy import lazy
from clfixer.frontend import libclang
from clfixer.frontend.clang_tree import ClangNode, Tree
from clfixer.frontend.cursors import INVALID, KINDS, LAST_DECLARATION, OPERATORS, UNEXPOSED, operation_of
from clfixer.frontend.hip_types import AddressType, HipTypeTable, PlacedType, is_writable_reference
from clfixer.frontend.libclang import CType, Cursor, Handle, bind
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import WRITES, Kind, Loop, Node, Type, TypeKind

_in_system_header = bind("Location_isInSystemHeader", ctypes.c_int)
_overload_count = bind("getNumOverloadedDecls", ctypes.c_uint)
_overload = bind("getOverloadedDecl", Cursor)
_template_of = bind("getSpecializedCursorTemplate", Cursor)
_argument_count = bind("getNumArgTypes", ctypes.c_int)
_argument_type = bind("getArgType", CType)

# Values of CXCursorKind.
FUNCTIONS = frozenset({8, 21, 24, 25, 26, 30})
_METHOD, _CONSTRUCTOR = 21, 24
_VARIABLE, _PARAMETER = 9, 10
_OVERLOADS = 49
_NAME, _MEMBER, _CALL, _SUBSCRIPT, _BINARY = 101, 102, 103, 113, 114
LAMBDA = 144
_IF, _SWITCH, _WHILE, _RANGE_FOR = 205, 206, 207, 225
_CONSTANT, _DEVICE, _GLOBAL, _SHARED = 412, 413, 414, 416
_STATIC_ASSERT = 602
_RESHAPED = (UNEXPOSED, _NAME, _MEMBER, _CALL)
_KINDS = {
    **KINDS,
    **dict.fromkeys((4, 31, 32), Kind.RECORD),
    **dict.fromkeys(FUNCTIONS, Kind.FUNCTION),
    36: Kind.TYPEDEF,
    **dict.fromkeys(range(124, 129), Kind.CAST),
    131: Kind.LITERAL,
    215: Kind.ASSEMBLY,
    _RANGE_FOR: Kind.FOR,
}
_POSITIONS = ("threadIdx", "blockIdx", "blockDim", "gridDim")
_DIMENSIONS = {"x": 0, "y": 1, "z": 2}
_IDIOMS = {
    frozenset({frozenset({b"blockIdx", b"blockDim"}), frozenset({b"threadIdx"})}): "get_global_id",
    frozenset({frozenset({b"gridDim", b"blockDim"})}): "get_global_size",
}
_SHORTEST_IDIOM, _LONGEST_IDIOM = 20, 48
_LAUNCHERS = ("__hipPushCall", "__cudaPushCall", "hipConfigureCall", "cudaConfigureCall")
_COMPARISONS = ("==", "!=", "<=", ">=")


class Shape(NamedTuple):
    kind: str
    children: list[Node]
    operator: str = ""
    name: str = ""
    """With `declaration`: where they are not what libclang says."""
    declaration: Node | None = None


def is_system(cursor: Cursor) -> bool:
    return bool(_in_system_header(libclang.cursor_position(cursor)))


class HipTree(Tree):
    def __init__(self, handle: Handle, path: bytes, main: CodeFile, known: dict[str, CodeFile]) -> None:
        super().__init__(handle, path, main, known)
        self.types = HipTypeTable(self.declaration)
        self._functions: dict[int, HipNode] = {}

    def declaration(self, cursor: Cursor) -> "HipNode":
        if cursor.kind in FUNCTIONS or cursor.kind == LAMBDA:
            # A template and its instances, and a lambda and its operator, have only their place in common.
            place = libclang.cursor_position(cursor).raw
            if place not in self._functions:
                self._functions[place] = HipNode(self, cursor, None)
            return self._functions[place]
        if cursor.decl not in self._declarations:
            self._declarations[cursor.decl] = HipNode(self, cursor, None)
        node = self._declarations[cursor.decl]
        assert isinstance(node, HipNode)
        return node

    def file(self, handle: int | None) -> CodeFile | None:
        is_new = handle not in self._files
        file = super().file(handle)
        if file and is_new:
            file.system = bool(_in_system_header(libclang.position_at(self.handle, Handle(handle), 0)))
        return file


class HipNode(ClangNode):
    tree: HipTree
    is_analysed = False
    """A function that is in `Unit.functions`. To analyses the others have no body."""
    is_closure = False
    """The place of a lambda in the function around it."""

    @lazy
    def kind(self) -> str:
        code = self.cursor.kind
        if code == LAMBDA:
            return Kind.OTHER if self.is_closure else Kind.FUNCTION
        if self._is_reshaped or code in (_IF, _SWITCH):
            return self._shape.kind
        return operation_of(self.cursor)[0] if code in OPERATORS else _KINDS.get(code, Kind.OTHER)

    @lazy
    def _is_reshaped(self) -> bool:
        return self.cursor.kind in _RESHAPED or (self.cursor.kind == _BINARY and self._idiom is not None)

    @lazy
    def _idiom(self) -> tuple[str, int] | None:
        """The OpenCL built-in that text such as `gridDim.x * blockDim.x` spells out, and its axis."""
        if self.from_macro or not _SHORTEST_IDIOM <= self.extent.end - self.extent.start <= _LONGEST_IDIOM:
            return None
        code = b"".join(self.span.code.split())
        axis = code[-1:]
        terms = frozenset(frozenset(term.split(b"*")) for term in code.replace(b"." + axis, b"").split(b"+"))
        is_whole = axis in b"xyz" and code.count(b".") == sum(map(len, terms))
        return (_IDIOMS[terms], b"xyz".index(axis)) if is_whole and terms in _IDIOMS else None

    @lazy
    def children(self) -> list[Node]:
        return self._shape.children

    @lazy
    def operator(self) -> str:
        if self._is_reshaped:
            return self._shape.operator
        return operation_of(self.cursor)[1] if self.cursor.kind in OPERATORS else ""

    @lazy
    def is_write(self) -> bool:
        return self.operator in WRITES

    @lazy
    def constant(self) -> int | None:
        return None if self.cursor.kind == _NAME and self.kind == Kind.CALL else super().constant

    @lazy
    def _shape(self) -> Shape:
        code = self.cursor.kind
        if code == LAMBDA and self.is_closure:
            return Shape(Kind.OTHER, self._changed_captures())
        parts = self._parts()
        if code == _BINARY and self._idiom:
            name, axis = self._idiom
            named = (node.declaration for part in parts for node in part.walk() if node.name in _POSITIONS)
            return Shape(
                Kind.CALL, [self._twin(Kind.OTHER, []), self._number(axis)], "", name, next(named, None)
            )
        # The real headers make `threadIdx.x` a property or a conversion, which hide calls.
        if (code == _CALL or (code == UNEXPOSED and parts[1:])) and (position := self._position_shape(parts)):
            return position
        if code == _NAME:
            return self._name_shape(parts)
        if code == _MEMBER:
            return self._member_shape(parts)
        if code == _CALL:
            return self._call_shape(parts)
        if code == UNEXPOSED:
            return self._unexposed_shape(parts)
        if code == LAMBDA:
            return Shape(Kind.FUNCTION, [part for part in parts if part.kind in (Kind.PARAMETER, Kind.BLOCK)])
        if code in (_IF, _SWITCH):
            return self._choice_shape(Kind.IF if code == _IF else Kind.SWITCH, parts)
        if code == _VARIABLE and parts and self._is_reference and self._has_initializer:
            parts[-1] = self._address_of(parts[-1])
        return Shape("", parts)

    def _parts(self) -> list[Node]:
        nodes: list[Node] = []
        for cursor in self._cursors:
            code = cursor.kind
            if UNEXPOSED <= code < 400 or code == _STATIC_ASSERT:
                node = HipNode(self.tree, cursor, self)
                node.is_closure = code == LAMBDA
                # A default argument has no place in the text.
                if code != UNEXPOSED or node.extent.start:
                    nodes.append(node)
            elif code <= LAST_DECLARATION:
                nodes.append(self.tree.declaration(cursor).placed(cursor, self))
        return nodes

    @lazy
    def _cursors(self) -> list[Cursor]:
        return self.tree.list_children(self.cursor)

    def _twin(self, kind: str, children: list[Node], operator: str = "") -> "HipNode":
        """A child that stands for a step which the text does not spell out."""
        node = HipNode(self.tree, self.cursor, self)
        node._shape, node.kind, node.operator = Shape(kind, children, operator), kind, operator
        for child in children:
            child.parent = node
        return node

    def _number(self, value: int) -> Node:
        node = self._twin(Kind.INTEGER, [])
        node.constant = value
        return node

    def _address_of(self, place: Node) -> Node:
        assert isinstance(place, HipNode)
        node = place._twin(Kind.UNARY, [place], "&x")
        node.parent, node.type, node.declaration, node.constant = self, AddressType(place.type), None, None
        return node

    def _choice_shape(self, kind: str, parts: list[Node]) -> Shape:
        """`if (int x = f(); x)` is shown as the declaration, and then a plain `if`."""
        count = 0
        for part, following in pairwise(parts[:-1][:3]):
            between = b"" if part.from_macro else part.span.file.code[part.span.end : following.start]
            ends_statement = not count and between.lstrip().startswith(b";")
            if part.kind not in (Kind.VARIABLE, Kind.DECLARATION) and not ends_statement:
                break
            count += 1
        if not count:
            return Shape(kind, parts)
        choice = self._twin(kind, parts[count:])
        choice.start = parts[count - 1].span.end
        return Shape(Kind.ANNOTATED, [*parts[:count], choice])

    def _name_shape(self, parts: list[Node]) -> Shape:
        """Its parts are template arguments."""
        target = libclang.cursor_referenced(self.cursor)
        if target.kind in (_VARIABLE, _PARAMETER):
            variable = self.tree.declaration(target)
            if variable._is_reference:
                pointer = self._twin(Kind.NAME, [])
                pointer.type, pointer.declaration = variable.type, variable
                return Shape(Kind.UNARY, [pointer], "*x")
            if variable.is_builtin and variable.name == "warpSize":
                return Shape(Kind.CALL, [self._twin(Kind.OTHER, [])])
        return Shape(Kind.NAME, parts)

    def _member_shape(self, parts: list[Node]) -> Shape:
        whole = parts[0].bare if parts else None
        if whole and whole.kind == Kind.NAME and whole.name in _POSITIONS:
            variable = whole.declaration
            is_number = self._plain_type.kind == TypeKind.INTEGER
            if variable and variable.is_builtin and is_number and self._spelling in _DIMENSIONS:
                dimension = self._number(_DIMENSIONS[self._spelling])
                return Shape(Kind.CALL, [parts[0], dimension], "", whole.name, variable)
        return Shape(Kind.MEMBER, parts)

    def _position_shape(self, parts: list[Node]) -> Shape | None:
        if self.from_macro or self.extent.end - self.extent.start > len("threadIdx.x"):
            return None
        name, _, axis = self.span.code.decode("latin-1").partition(".")
        names = (
            node for part in parts for node in part.walk() if node.kind == Kind.NAME and node.name == name
        )
        found = next(names, None) if name in _POSITIONS and axis in _DIMENSIONS else None
        variable = found.declaration if found else None
        if variable is None or not variable.is_builtin:
            return None
        return Shape(
            Kind.CALL, [self._twin(Kind.OTHER, []), self._number(_DIMENSIONS[axis])], "", name, variable
        )

    def _call_shape(self, parts: list[Node]) -> Shape:
        target = libclang.cursor_referenced(self.cursor)
        # In a template, `T(a, b)` is a call that starts with a type's name.
        if target.kind == _CONSTRUCTOR or not parts or self._cursors[0].kind < UNEXPOSED:
            is_copy = len(parts) == 1 and parts[0].type.identity == self._plain_type.identity
            return Shape(Kind.IMPLICIT if is_copy else Kind.INITIALIZERS, parts)
        sign = _operator_in(parts[:2])
        if sign:
            callee, symbol = sign
            operands = [part for part in parts if part is not callee]
            if symbol != "()" and (symbol == "=" or target.kind not in FUNCTIONS or is_system(target)):
                return _operation(symbol, operands, is_prefix=parts[0] is callee)
            # A member's object is no parameter.
            parts = operands if target.kind == _METHOD or symbol == "()" else [callee, *operands]
        elif parts[1:] and parts[1].kind == Kind.CALL and parts[1].name.startswith(_LAUNCHERS):
            del parts[1]
        self._bind_references(parts, target)
        if self._spelling == "sync" and target.kind in FUNCTIONS and is_system(target):
            groups = parts[1:] or parts[0].children
            is_block = any(group.bare.type.identity.endswith("::thread_block") for group in groups)
            return Shape(Kind.CALL, parts[:1], "", "sync" if is_block else "sync_group")
        return Shape(Kind.CALL, parts)

    def _bind_references(self, parts: list[Node], target: Cursor) -> None:
        if target.kind not in FUNCTIONS:
            target = _chosen_overload(parts[0], len(parts) - 1) or target
        signature = libclang.cursor_type(target)
        for index in range(min(len(parts) - 1, _argument_count(signature))):
            if is_writable_reference(_argument_type(signature, index)):
                parts[index + 1] = self._address_of(parts[index + 1])

    def _unexposed_shape(self, parts: list[Node]) -> Shape:
        """An implicit step, or what clang kept of an expression with an error."""
        first = parts[0] if parts else None
        if isinstance(first, HipNode) and self.extent.start == first.extent.start:
            if len(parts) == 1 and self.extent.end == first.extent.end:
                return Shape(Kind.IMPLICIT, parts)
            if first._overloads:
                return Shape(Kind.CALL, parts)
            if len(parts) == 2 and self.span.file.code[first.span.end : parts[1].start].strip() == b"=":
                return Shape(Kind.ASSIGN, parts, "=")
        return Shape(Kind.OTHER, parts)

    def _changed_captures(self) -> list[Node]:
        """The names of outer variables, which a lambda may change at any time."""
        names: list[Node] = []
        function = self.lambda_function
        for node in function.walk():
            variable = node.declaration if node.kind == Kind.NAME else None
            if isinstance(node, HipNode) and variable and variable.owner not in (None, function):
                user = node.parent
                if not (user and user.kind == Kind.IMPLICIT and node.type.kind != TypeKind.ARRAY):
                    names.append(node._twin(Kind.NAME, []))
                    names[-1].parent = self
        return names

    @lazy
    def lambda_function(self) -> "HipNode":
        function = self.tree.declaration(self.cursor)
        function.adopt(self.cursor)
        holder = self.parent
        while isinstance(holder, HipNode) and holder.cursor.kind in (UNEXPOSED, _CALL):
            holder = holder.parent
        function.name = holder.name if holder and holder.kind == Kind.VARIABLE else "lambda"
        return function

    def adopt(self, cursor: Cursor) -> None:
        """Stand for the function as it is written, if a call led to one of its instances first."""
        if (self.cursor.kind, self.cursor.decl, self.cursor.stmt) != (cursor.kind, cursor.decl, cursor.stmt):
            tree = self.tree
            self.__dict__.clear()
            ClangNode.__init__(self, tree, cursor, None)

    @lazy
    def _is_reference(self) -> bool:
        return is_writable_reference(libclang.cursor_type(self.cursor))

    @lazy
    def _has_initializer(self) -> bool:
        return libclang.cursor_initializer(self.cursor).kind not in INVALID

    @lazy
    def _spelling(self) -> str:
        return libclang.take_text(libclang.cursor_spelling(self.cursor))

    @lazy
    def _overloads(self) -> Cursor | None:
        """The candidates of a name in a template, or in a call that clang rejects."""
        found = (
            [each for each in self._cursors if each.kind == _OVERLOADS] if self.cursor.kind == _NAME else []
        )
        return found[0] if found else None

    @lazy
    def name(self) -> str:
        if self._is_reshaped and self._shape.name:
            return self._shape.name
        if self._overloads:
            return libclang.take_text(libclang.cursor_spelling(self._overloads))
        if self.kind == Kind.CALL and self._spelling in ("", "operator()"):
            return self.children[0].bare.name
        return super().name

    @lazy
    def declaration(self) -> Node | None:
        if self._is_reshaped and self._shape.declaration:
            return self._shape.declaration
        target = libclang.cursor_referenced(self.cursor)
        if self.cursor.kind == LAMBDA:
            return None if self.is_closure else self
        if target.kind > LAST_DECLARATION and self.cursor.kind in (_CALL, UNEXPOSED):
            is_call = self.kind == Kind.CALL
            target = (is_call and _chosen_overload(self.children[0], len(self.children) - 1)) or target
        if target.kind in FUNCTIONS:
            return self.tree.declaration(_definition(target))
        if target.kind > LAST_DECLARATION or self.cursor.kind == _CALL:
            return None
        return self.tree.declaration(target)

    @lazy
    def _plain_type(self) -> Type:
        return self.tree.types.of(libclang.cursor_type(self.cursor))

    @lazy
    def type(self) -> Type:
        plain = self._plain_type
        is_place = self.cursor.kind in (_VARIABLE, _PARAMETER, _NAME, _MEMBER, _SUBSCRIPT)
        if is_place or plain.kind == TypeKind.POINTER or self.operator == "*x":
            return PlacedType(plain, lambda: _space(self), lambda: _target_space(self, 0))
        return plain

    @lazy
    def marks(self) -> set[int]:
        """The kinds of a declaration's attributes."""
        return {cursor.kind for cursor in self._cursors if 400 <= cursor.kind < 500}

    @lazy
    def loop(self) -> Loop | None:
        if self.cursor.kind in (_RANGE_FOR, _WHILE) and len(self.children) > 1:
            return Loop(None, self.children[-2], None, self.children[-1])
        return super().loop

    @property
    def function(self) -> Node | None:
        """A name may have led to a variable, and so into its initialiser, past its statement."""
        for node in (self, *self.ancestors()):
            if node.kind in (Kind.VARIABLE, Kind.PARAMETER):
                return node.owner
            if node.kind == Kind.FUNCTION and node is not self:
                return node
        return None

    @property
    def body(self) -> Node | None:
        return self.block if self.is_analysed else None

    @property
    def block(self) -> Node | None:
        """The body, of a host function too."""
        last = self.children[-1] if self.children else None
        return last if last and last.kind == Kind.BLOCK else None

    @lazy
    def is_kernel(self) -> bool:
        return self.cursor.kind in FUNCTIONS and _GLOBAL in self.marks

    @lazy
    def is_device_function(self) -> bool:
        return not self.marks.isdisjoint((_DEVICE, _GLOBAL))

    @lazy
    def is_builtin(self) -> bool:
        if self.cursor.kind > LAST_DECLARATION:
            return False
        return is_system(self.cursor) or self._spelling.startswith(
            ("__builtin_", "__nvvm_", "__atomic_", "__sync")
        )

    @lazy
    def owner(self) -> Node | None:
        if self.cursor.kind == _VARIABLE and self.parent and self.parent.kind == Kind.DECLARATION:
            return self.parent.function  # An `extern __shared__` array belongs to the namespace otherwise.
        cursor = libclang.cursor_semantic_parent(self.cursor)
        return self.tree.declaration(cursor) if cursor.kind in FUNCTIONS else None


def _definition(function: Cursor) -> Cursor:
    for candidate in (function, _template_of(function)):
        definition: Cursor = libclang.cursor_definition(candidate)
        if definition.kind in FUNCTIONS:
            return definition
    return function


def _operator_in(parts: list[Node]) -> tuple[Node, str] | None:
    """The callee of an overloaded operator, which stands where its sign does, and that sign."""
    for part in parts:
        bare = part.bare
        if bare.kind == Kind.NAME and (match := re.fullmatch(r"operator(\W+)", bare.name)):
            return part, match[1]
    return None


def _operation(symbol: str, operands: list[Node], *, is_prefix: bool) -> Shape:
    if symbol in ("++", "--"):
        return Shape(Kind.UNARY, operands[:1], f"{symbol}x" if is_prefix else f"x{symbol}")
    if len(operands) == 1 and symbol in "+-*&~!":
        return Shape(Kind.UNARY, operands, f"{symbol}x")
    if len(operands) != 2 or symbol in ("->*", "<=>"):
        return Shape(Kind.OTHER, operands)
    if symbol == "[]":
        return Shape(Kind.SUBSCRIPT, operands)
    is_assignment = symbol.endswith("=") and symbol not in _COMPARISONS
    return Shape(Kind.ASSIGN if is_assignment else Kind.BINARY, operands, symbol)


def _chosen_overload(callee: Node, arguments: int) -> Cursor | None:
    """What an unresolved call means, if there is no doubt: the one candidate, or any of a built-in's."""
    bare = callee.bare
    overloads = bare._overloads if isinstance(bare, HipNode) else None
    if overloads is None:
        return None
    candidates: list[Cursor] = [_overload(overloads, index) for index in range(_overload_count(overloads))]
    candidates = [each for each in candidates if each.kind in FUNCTIONS]
    if len(candidates) > 1 and not all(map(is_system, candidates)):
        candidates = [each for each in candidates if _argument_count(libclang.cursor_type(each)) == arguments]
        return candidates[0] if len(candidates) == 1 else None
    return candidates[0] if candidates else None


def _space(node: Node) -> str:
    """Of a variable, or of the place that an expression names."""
    kind = node.kind
    if isinstance(node, HipNode) and kind in (Kind.VARIABLE, Kind.PARAMETER):
        for mark, space in ((_SHARED, "local"), (_CONSTANT, "constant"), (_DEVICE, "global")):
            if mark in node.marks:
                return space
        return "private" if node.owner and not node.storage else "global"
    if kind == Kind.NAME:
        variable = node.declaration
        return _space(variable) if variable and variable.kind in (Kind.VARIABLE, Kind.PARAMETER) else ""
    if kind in (Kind.SUBSCRIPT, Kind.MEMBER) or node.operator == "*x":
        if not node.children:
            return "generic"
        whole = node.children[0].bare
        return _target_space(whole, 0) if whole.type.kind == TypeKind.POINTER else _space(whole)
    return ""


def _target_space(pointer: Node, depth: int) -> str:
    """What a pointer points into, judged by where it starts from; `generic` if that does not tell."""
    node = pointer.bare
    if node.kind == Kind.NAME and node.declaration:
        node = node.declaration
    if depth > 16:
        return "generic"
    if node.kind == Kind.PARAMETER:
        return "global" if node.owner and node.owner.is_kernel else "generic"
    if node.type.kind == TypeKind.ARRAY:
        return _space(node)
    if node.operator == "&x":
        return _space(node.operand.bare)
    if node.kind == Kind.VARIABLE:
        sources = [node.initializer] if node.initializer else []
    elif node.kind == Kind.CAST or node.operator in ("+", "-"):
        sources = [each for each in node.children if each.type.kind in (TypeKind.POINTER, TypeKind.ARRAY)]
    else:
        sources = []
    return _target_space(sources[-1], depth + 1) if sources else "generic"
