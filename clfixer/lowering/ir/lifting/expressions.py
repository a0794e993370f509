"""Lifting the expressions of one declaration."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from clfixer.frontend import details
from clfixer.frontend.tree import COMPARISONS, Kind, Node, TypeKind
from clfixer.lowering.ir import build
from clfixer.lowering.ir.lifting.hints import Hints, swizzle_lanes
from clfixer.lowering.ir.lifting.initializers import Item, initializer, path_to
from clfixer.lowering.ir.nodes import Code, Unsupported
from clfixer.lowering.ir.types import BOOL, INT, Type, pointer_sized

if TYPE_CHECKING:
    from clfixer.lowering.ir.lifting.modules import ModuleLifter

_UNARY = frozenset({"x++", "x--", "++x", "--x", "&x", "*x", "+x", "-x", "~x", "!x"})
_NOT_ARITHMETIC = COMPARISONS | {"&&", "||", ","}
_CAST_HEAD = re.compile(rb"\([\w\s]+\)\s*(\(\s*)?")


class ExpressionLifter:
    def __init__(self, module: "ModuleLifter", declaration: Node) -> None:
        self.module = module
        self.types = module.types
        self.hints = Hints(declaration)
        self.lifters: dict[str, Callable[[Node], Code]] = {
            Kind.INTEGER: self.constant,
            Kind.SIZEOF: self.constant,
            Kind.OTHER: self.constant,
            Kind.LITERAL: self._literal,
            Kind.NAME: self._name,
            Kind.PAREN: lambda node: self.lift(node.operand),
            Kind.UNARY: self._unary,
            Kind.BINARY: self._binary,
            Kind.ASSIGN: self._assignment,
            Kind.CONDITIONAL: self._conditional,
            Kind.CALL: self._call,
            Kind.SUBSCRIPT: self._subscript,
            Kind.MEMBER: self._member,
            Kind.SWIZZLE: self._swizzle,
            Kind.CAST: self._cast,
            Kind.IMPLICIT: self._implicit,
            Kind.REINTERPRET: lambda node: Code(node.kind, self.types[node.type], [self.lift(node.operand)]),
            Kind.COMPOUND_LITERAL: self._compound_literal,
        }

    def lift(self, node: Node) -> Code:
        lifter = self.lifters.get(node.kind)
        if lifter is None:
            raise Unsupported(f"`{node.span.text.decode('latin-1')[:40]}`")
        return lifter(node)

    def constant(self, node: Node) -> Code:
        if node.constant is None:
            raise Unsupported(f"`{node.span.text.decode('latin-1')[:40]}`")
        if node.kind != Kind.INTEGER:
            self.skip(node)
        type = self.types[node.type]
        return build.number(node.constant, pointer_sized(type) if node.kind == Kind.SIZEOF else type)

    def skip(self, node: Node) -> None:
        """Pass over the hints of code that is not lifted."""
        for each in node.walk():
            if (each.kind == Kind.MEMBER and each.name) or (each.kind == Kind.SWIZZLE and not _is_load(each)):
                self.hints.accessor()

    def initial_value(self, node: Node, type: Type, is_static: bool) -> Code:
        return initializer(type, self._written(node, is_static))

    def _written(self, node: Node, is_static: bool) -> Code | list[Item]:
        if node.kind == Kind.INITIALIZERS:
            return [self._item(child, is_static) for child in node.children]
        if (
            is_static
            and node.type.kind == TypeKind.FLOAT
            and (value := details.float_value(node)) is not None
        ):
            self.skip(node)
            return Code(Kind.LITERAL, self.types[node.type], number=value)
        if is_static and node.constant is not None:
            return self.constant(node)
        return self.lift(node)

    def _item(self, node: Node, is_static: bool) -> Item:
        if node.kind != Kind.OTHER or node.type.kind != TypeKind.VOID:
            return Item((), self._written(node, is_static))
        designators = [
            self.hints.accessor(each) if isinstance(each, str) else self.constant(each).value
            for each in details.designators(node)
            if each
        ]
        return Item(designators, self._written(node.children[-1], is_static))

    def _literal(self, node: Node) -> Code:
        type = self.types[node.type]
        if type.is_float:
            return Code(Kind.LITERAL, type, number=details.float_value(node))
        return Code(Kind.LITERAL, type, text=node.name)

    def _name(self, node: Node) -> Code:
        declaration = node.declaration
        if declaration and declaration.kind == Kind.ENUMERATOR:
            return self.constant(node)
        if declaration is None or declaration.kind == Kind.FUNCTION:
            raise Unsupported(f"this use of `{node.name}`")
        return build.name(self.module.variable(declaration))

    def _unary(self, node: Node) -> Code:
        operand = self.lift(node.operand)
        if node.operator == "__extension__":
            return operand
        if node.operator not in _UNARY:
            raise Unsupported(f"the operator `{node.operator}`")
        type = self.types[node.type]
        return Code(
            Kind.UNARY, type if node.operator == "!x" else _like(type, operand), [operand], text=node.operator
        )

    def _binary(self, node: Node) -> Code:
        left, right = map(self.lift, node.children)
        type, operator = self.types[node.type], node.operator
        if left.type.is_pointer and operator == "-" and right.type.is_pointer:
            type = pointer_sized(type)
        elif operator not in _NOT_ARITHMETIC:
            type = _like(type, left) if operator in ("<<", ">>") else _like(_like(type, left), right)
        return Code(Kind.BINARY, type, [left, right], text=operator)

    def _assignment(self, node: Node) -> Code:
        place, value = map(self.lift, node.children)
        return Code(Kind.ASSIGN, place.type, [place, value], text=node.operator)

    def _conditional(self, node: Node) -> Code:
        children = [self.lift(child) for child in node.children]
        return Code(Kind.CONDITIONAL, _like(_like(self.types[node.type], children[1]), children[2]), children)

    def _call(self, node: Node) -> Code:
        callee = node.declaration
        if callee is None or callee.kind != Kind.FUNCTION:
            raise Unsupported("an indirect call")
        arguments = [self.lift(each) for each in node.arguments]
        type = self.types[node.type]
        if not callee.is_builtin:
            return Code(Kind.CALL, type, arguments, function=self.module.function(callee))
        if callee.name.startswith(("get_global_", "get_local_", "get_group_", "get_num_groups", "get_enq")):
            type = pointer_sized(type)
        return Code(Kind.CALL, type, arguments, text=callee.name)

    def _subscript(self, node: Node) -> Code:
        base, index = map(self.lift, node.children)
        if index.type.is_pointer:
            base, index = index, base
        return Code(Kind.SUBSCRIPT, base.type.element, [base, index])

    def _pointee_or_value(self, node: Node) -> Code:
        base = self.lift(node.operand)
        return build.dereference(base) if base.type.is_pointer else base

    def _member(self, node: Node) -> Code:
        code = self._pointee_or_value(node)
        if not node.name.isidentifier():
            return code  # The way through an anonymous member is found again from the name.
        for field in path_to(code.type.record, self.hints.accessor(node.name)):
            code = build.member(code, field)
        return code

    def _swizzle(self, node: Node) -> Code:
        if _is_load(node):
            return self._implicit(node)
        base, type = self._pointee_or_value(node), self.types[node.type]
        lanes = swizzle_lanes(self.hints.accessor(), base.type.count)
        if len(lanes) != type.count:
            raise Unsupported("a member or swizzle that clang does not show")
        return Code(Kind.SWIZZLE, type, [base], lanes=lanes)

    def _cast(self, node: Node) -> Code:
        return _converted(node, self._operand_of_conversion(node), self.types[node.type])

    def _operand_of_conversion(self, node: Node) -> Code:
        # A table's bytes are made from numbers, so `(int4)(-1)` must hold one.
        is_folded = self.module.in_static_initializer and node.type.kind == TypeKind.VECTOR
        return (
            self.initial_value(node.operand, self.types[node.operand.type], True)
            if is_folded
            else self.lift(node.operand)
        )

    def _implicit(self, node: Node) -> Code:
        operand, type = self._operand_of_conversion(node), self.types[node.type]
        given = operand.type
        if (
            given is type
            or given == type
            or (given.bits == type.bits > 0 and given.limits == type.limits and given.count == type.count)
        ):
            return operand
        return _converted(node, operand, type)

    def _compound_literal(self, node: Node) -> Code:
        type = self.types[node.type]
        value = self.initial_value(node.operand, type, self.module.in_static_initializer)
        if type.is_aggregate:
            return Code(Kind.COMPOUND_LITERAL, type, [value])
        return value.but(text="") if value.kind == Kind.COMPOUND_LITERAL else build.explicit(value)


def _converted(node: Node, operand: Code, type: Type) -> Code:
    written = operand
    while written.kind == Kind.IMPLICIT:
        written = written.operand
    if type.is_vector and written.type == BOOL and _is_true_minus_one(node):
        operand = build.convert(build.unary("-x", build.convert(written, INT)), type.scalar)
    if type.is_vector and operand.type.is_vector and type != operand.type:
        return Code(Kind.REINTERPRET, type, [operand])
    return Code(Kind.CAST if node.kind == Kind.CAST else Kind.IMPLICIT, type, [operand])


def _is_true_minus_one(splat: Node) -> bool:
    """It is in `(int4)flag` and `v = flag`. In `(int4)(flag)` and `v * flag` it is 1."""
    if splat.kind != Kind.CAST:
        user = next(splat.ancestors())
        return user.kind not in (Kind.BINARY, Kind.CONDITIONAL, Kind.ASSIGN) or user.operator == "="
    # The two casts have the same tree, so only the text tells them apart.
    (file, start), (other, end) = splat.spelled_at, splat.operand.spelled_at
    written = _CAST_HEAD.fullmatch(file.code, start, end) if file and file is other else None
    if written is None:
        raise Unsupported("this cast of a `bool` to a vector: cast it to `int` first")
    return not written[1]


def _like(type: Type, operand: Code) -> Type:
    """clang forgets that `size_t + int` is a `size_t`, which matters where that is wider."""
    source = operand.operand if operand.kind == Kind.IMPLICIT else operand
    return pointer_sized(type) if source.type.is_pointer_sized and type.bits == source.type.bits else type


def _is_load(swizzle: Node) -> bool:
    """In a macro, the front end takes the load of a vector literal or of `p->xy` for one more swizzle."""
    if not swizzle.from_macro or swizzle.type.identity != swizzle.operand.type.identity:
        return False
    base = swizzle.operand
    while base.kind in (Kind.PAREN, Kind.SWIZZLE) and base.type.kind != TypeKind.POINTER:
        base = base.operand
    if base.kind != Kind.COMPOUND_LITERAL and base.type.kind != TypeKind.POINTER:
        return False
    # Such an lvalue is loaded last, unless it is stored to.
    below = swizzle
    for user in swizzle.ancestors():
        if user.kind != Kind.PAREN:
            is_base = user.kind in (Kind.SWIZZLE, Kind.SUBSCRIPT) or user.is_write
            return not (is_base and user.children[0] is below)
        below = user
    return True
