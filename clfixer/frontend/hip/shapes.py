"""Reshapes the C++ constructs that OpenCL C lacks, so that analyses need no cases for them.

`threadIdx.x` and `warpSize` become calls of built-ins, a reference becomes a pointer, a library's overloaded
operator becomes that operator, and a lambda becomes a function of its own.
"""

import re
from typing import TYPE_CHECKING, NamedTuple

from clfixer.frontend import cursors, libclang
from clfixer.frontend.clang_types import is_writable_reference
from clfixer.frontend.hip.positions import Coordinate, coordinate_of
from clfixer.frontend.hip.types import AddressType
from clfixer.frontend.libclang import Cursor, parameter_count
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import COMPARISONS, Kind, Node, TypeKind

if TYPE_CHECKING:
    from clfixer.frontend.hip.tree import HipNode

# clang puts a call of one of these into each `kernel<<<...>>>(...)`.
_LAUNCHERS = ("__hipPushCall", "__cudaPushCall", "hipConfigureCall", "cudaConfigureCall")


class Shape(NamedTuple):
    kind: str
    children: "list[HipNode]"
    operator: str = ""
    name: str = ""
    """With `declaration`: given where they are not what libclang says."""
    declaration: Node | None = None


def shape_of(node: "HipNode") -> Shape:
    """The kind is empty if libclang's own holds."""
    code = node.cursor.kind
    if code == cursors.LAMBDA and node.is_closure:
        return Shape(Kind.OTHER, _changed_captures(node))
    if coordinate := node.global_coordinate or _own_coordinate(node):
        axis = node.stand_in(Kind.INTEGER)
        axis.constant = coordinate.axis
        variable = node.tree.declaration(coordinate.variable)
        return Shape(Kind.CALL, [node.stand_in(Kind.OTHER), axis], "", coordinate.name, variable)
    parts = node.written_children()
    match code:
        case cursors.NAME:
            return _name(node, parts)
        case cursors.CALL:
            return _call(node, parts)
        case cursors.UNEXPOSED:
            return _unexposed(node, parts)
        case cursors.LAMBDA:
            return Shape(Kind.FUNCTION, [part for part in parts if part.kind in (Kind.PARAMETER, Kind.BLOCK)])
        case cursors.IF | cursors.SWITCH:
            return _branch(node, cursors.KINDS[code], parts)
        case cursors.VARIABLE if parts and node.is_reference and cursors.has_initializer(node.cursor):
            parts[-1] = _address_of(parts[-1], node)
    return Shape(Kind.MEMBER if code == cursors.MEMBER else "", parts)


def _own_coordinate(node: "HipNode") -> Coordinate | None:
    # Where a conversion operator gives the number, the member is only an object on the way.
    is_number = node.cursor.kind in (cursors.MEMBER, cursors.CALL) and node.plain_type.kind != TypeKind.RECORD
    return coordinate_of(node.tree, node.cursor) if is_number else None


def _address_of(place: "HipNode", parent: "HipNode") -> "HipNode":
    node = place.stand_in(Kind.UNARY, [place], "&x")
    node.parent, node.type, node.declaration, node.constant = parent, AddressType(place.type), None, None
    return node


def _branch(node: "HipNode", kind: str, parts: "list[HipNode]") -> Shape:
    """`if (int x = f(); x)` is shown as the declaration, and then a plain `if`."""
    count = int(len(parts) > 2 and _is_init_statement(kind, parts))
    while count < len(parts) - 2 and parts[count].kind in (Kind.VARIABLE, Kind.DECLARATION):
        count += 1
    if not count:
        return Shape(kind, parts)
    branch = node.stand_in(kind, parts[count:])
    branch.start, branch.from_macro = parts[count].start, node.from_macro or parts[count].from_macro
    return Shape(Kind.ANNOTATED, [*parts[:count], branch])


def _is_init_statement(kind: str, parts: "list[HipNode]") -> bool:
    """Whether the first of three or more parts comes before the condition."""
    first, second, *_ = parts
    if kind == Kind.SWITCH or len(parts) > 3 or first.kind == Kind.EMPTY:
        return True
    # libclang lists `if (a; b) c;` as it does `if (a) b; else c;`, but clang makes a condition a `bool`.
    type = first.plain_type
    if type.kind == TypeKind.VOID or (type.kind != TypeKind.BOOL and type.size > 0):
        return True
    # For a `bool` or a dependent type, only a `;` before the second part tells: as spelled, or as used.
    places = [second.spelled_at, *[(second.span.file, second.start)] * (second.start > first.start)]
    return any(file and _follows_semicolon(file, at) for file, at in places)


def _follows_semicolon(file: CodeFile, offset: int) -> bool:
    at = file.code.rfind(b";", 0, offset)
    # Directives may stand between the two, unless both are in a macro's definition.
    lines = (each.strip() for each in file.code[at:offset].splitlines())
    code = [each for each in lines if each and not each.startswith(b"#")]
    return code == [b";"] and file.directive_at(at) == file.directive_at(offset)


def _name(node: "HipNode", template_arguments: "list[HipNode]") -> Shape:
    target = libclang.cursor_referenced(node.cursor)
    if target.kind in cursors.VARIABLES:
        variable = node.tree.declaration(target)
        if variable.is_reference:
            pointer = node.stand_in(Kind.NAME)
            pointer.type, pointer.declaration = variable.type, variable
            return Shape(Kind.UNARY, [pointer], "*x")
        if variable.is_builtin and variable.name == "warpSize":
            return Shape(Kind.CALL, [node.stand_in(Kind.OTHER)])
    return Shape(Kind.NAME, template_arguments)


def _call(node: "HipNode", parts: "list[HipNode]") -> Shape:
    target = libclang.cursor_referenced(node.cursor)
    # In a template, `T(a, b)` is a call that starts with a type's name.
    if target.kind == cursors.CONSTRUCTOR or not parts or node.child_cursors[0].kind < cursors.UNEXPOSED:
        is_copy = len(parts) == 1 and parts[0].type.identity == node.plain_type.identity
        return Shape(Kind.IMPLICIT if is_copy else Kind.INITIALIZERS, parts)
    is_resolved = target.kind in cursors.FUNCTIONS
    if overloaded := _operator_in(parts[:2]):
        callee, sign = overloaded
        operands = [part for part in parts if part is not callee]
        if sign != "()" and (sign == "=" or not is_resolved or libclang.is_system(target)):
            return _operation(sign, operands, is_prefix=parts[0] is callee)
        # The object of a member function is none of its parameters.
        parts = operands if target.kind == cursors.METHOD or sign == "()" else [callee, *operands]
    elif parts[1:] and parts[1].kind == Kind.CALL and parts[1].name.startswith(_LAUNCHERS):
        del parts[1]
    signature = libclang.cursor_type(target if is_resolved else chosen_overload(parts) or target)
    for index in range(min(len(parts) - 1, parameter_count(signature))):
        if is_writable_reference(libclang.parameter_type(signature, index)):
            parts[index + 1] = _address_of(parts[index + 1], node)
    if is_resolved and libclang.name_of(node.cursor) == "sync" and libclang.is_system(target):
        groups = parts[1:] or parts[0].children
        is_block = any(group.bare.type.identity.endswith("::thread_block") for group in groups)
        return Shape(Kind.CALL, parts[:1], "", "sync" if is_block else "sync_group")
    return Shape(Kind.CALL, parts)


def _operator_in(parts: "list[HipNode]") -> "tuple[HipNode, str] | None":
    """The callee of an overloaded operator, which stands where its sign does, and that sign."""
    for part in parts:
        bare = part.bare
        if bare.kind == Kind.NAME and (match := re.fullmatch(r"operator(\W+)", bare.name)):
            return part, match[1]
    return None


def _operation(sign: str, operands: "list[HipNode]", *, is_prefix: bool) -> Shape:
    if sign in ("++", "--"):
        return Shape(Kind.UNARY, operands[:1], f"{sign}x" if is_prefix else f"x{sign}")
    if len(operands) == 1 and sign in "+-*&~!":
        return Shape(Kind.UNARY, operands, f"{sign}x")
    if len(operands) != 2 or sign in ("->*", "<=>"):
        return Shape(Kind.OTHER, operands)
    if sign == "[]":
        return Shape(Kind.SUBSCRIPT, operands)
    is_assignment = sign.endswith("=") and sign not in COMPARISONS
    return Shape(Kind.ASSIGN if is_assignment else Kind.BINARY, operands, sign)


def chosen_overload(call_parts: "list[HipNode]") -> Cursor | None:
    """What an unresolved call means, if there is no doubt: the one candidate, or any of a built-in's."""
    callee, *arguments = call_parts
    while callee.kind in (Kind.PAREN, Kind.IMPLICIT):
        callee = callee.shape.children[0]
    found = libclang.overloads(callee.overload_set) if callee.overload_set else []
    found = [each for each in found if each.kind in cursors.FUNCTIONS]
    if len(found) > 1 and not all(map(libclang.is_system, found)):
        found = [each for each in found if parameter_count(libclang.cursor_type(each)) == len(arguments)]
        return found[0] if len(found) == 1 else None
    return found[0] if found else None


def _unexposed(node: "HipNode", parts: "list[HipNode]") -> Shape:
    """An implicit conversion, or what clang kept of an expression with an error."""
    if parts and node.extent.start == (first := parts[0]).extent.start:
        if len(parts) == 1 and node.extent.end == first.extent.end:
            return Shape(Kind.IMPLICIT, parts)
        if first.overload_set:
            return Shape(Kind.CALL, parts)
        # clang drops the operator of a rejected assignment. If a macro hides it, the node stays unknown.
        if len(parts) == 2 and node.span.file.code[first.span.end : parts[1].start].strip() == b"=":
            return Shape(Kind.ASSIGN, parts, "=")
    return Shape(Kind.OTHER, parts)


def _changed_captures(closure: "HipNode") -> "list[HipNode]":
    """The names of the outer variables that a lambda does more than read. It may change them at any time."""
    names = []
    function = closure.lambda_function
    for node in function.walk():
        variable = node.declaration if node.kind == Kind.NAME else None
        if isinstance(node, type(closure)) and variable and variable.owner not in (None, function):
            is_loaded = node.parent and node.parent.kind == Kind.IMPLICIT and node.type.kind != TypeKind.ARRAY
            if not is_loaded:
                names.append(node.stand_in(Kind.NAME))
                names[-1].parent = closure
    return names
