"""Lifts the expressions of one declaration."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import TYPE_CHECKING, NoReturn

from clfixer.analysis.syntax.swizzles import selector_lanes
from clfixer.frontend import STEPS, Kind, Node, TypeKind, details, lexer
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.lifting.hints import Hints
from clfixer.lowering.ir.lifting.initializers import Item, initializer, path_to
from clfixer.lowering.ir.nodes import Code, Unsupported, Variable
from clfixer.lowering.ir.types import BOOL, INT, Type, pointer_sized

if TYPE_CHECKING:
    from clfixer.lowering.ir.lifting.modules import ModuleLifter


class ExpressionLifter:
    def __init__(self, module: "ModuleLifter", declaration: Node) -> None:
        self.module, self.types, self.hints = module, module.types, Hints(declaration)
        self.is_static = False
        """Whether this is the initialiser of a variable that is not private, in which all is folded."""
        self.temporaries: list[Variable] = []
        """To be declared at the start of the function."""
        self._objects: set[Node] = set()
        """The compound literals of scalars and vectors that serve as variables."""
        self.lifters: dict[str, Callable[[Node], Code]] = {
            Kind.INTEGER: self.constant,
            Kind.SIZEOF: self.constant,
            Kind.OTHER: self._other,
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
            Kind.REINTERPRET: self._reinterpret,
            Kind.COMPOUND_LITERAL: self._compound_literal,
        }

    def lift(self, node: Node) -> Code:
        return self.lifters.get(node.kind, _refuse)(node)

    def constant(self, node: Node) -> Code:
        if node.constant is None:
            _refuse(node)
        if node.kind != Kind.INTEGER:
            self.skip(node)
        type = self.types[node.type]
        value = _long_long_constant(node) if type.bits == 128 else node.constant
        return build.number(value, pointer_sized(type) if node.kind == Kind.SIZEOF else type)

    def _other(self, node: Node) -> Code:
        if node.constant is None and not self.is_static:
            if details.is_short_conditional(node):
                return self._short_conditional(node)
            if details.is_generic_selection(node):
                return self._generic_selection(node)
        return self.constant(node)

    def _short_conditional(self, node: Node) -> Code:
        """`a ?: b`. clang repeats `a` as the condition and the first result, within their conversions."""
        common, condition, then, otherwise = node.children
        value = self.lift(common)
        held = self._temporary(value.type)

        def converted(use: Node) -> Code:
            if details.statement_key(use) == details.statement_key(common):
                return held
            return _converted(use, converted(use.operand), self.types[use.type])

        arms = converted(then), self.lift(otherwise)
        type = _like(_like(self.types[node.type], arms[0]), arms[1])
        return ir.Comma(type, build.assign(held, value), ir.Conditional(type, converted(condition), *arms))

    def _generic_selection(self, node: Node) -> Code:
        """libclang does not say which result is chosen, but it gives its type."""
        chosen = [each for each in node.children[1:] if each.type.spelling == node.type.spelling]
        if len(chosen) != 1:
            raise Unsupported("a `_Generic` with several results of one type")
        results = []
        for each in node.children:
            if each is chosen[0]:
                results.append(self.lift(each))
            else:
                self.skip(each)
        return results[0]

    def _temporary(self, type: Type) -> Code:
        self.temporaries.append(Variable("tmp", type))
        return ir.Name(self.temporaries[-1])

    def _note_place(self, node: Node) -> None:
        """`(int){x}` is lifted as the value `x`, unless it is stored to or its address is taken."""
        while node.kind in (Kind.PAREN, Kind.SWIZZLE, Kind.SUBSCRIPT):
            node = node.children[0]
        if node.kind == Kind.COMPOUND_LITERAL:
            self._objects.add(node)

    def skip(self, node: Node) -> None:
        """Use up the hints of code that is folded to a constant."""
        for each in node.walk():
            if each.kind == Kind.STATEMENT_VALUE:
                raise Unsupported("a statement in a constant expression")
            if (each.kind == Kind.MEMBER and each.name) or (each.kind == Kind.SWIZZLE and not _is_load(each)):
                self.hints.accessor()

    def written(self, node: Node) -> Code | list[Item]:
        """An initialiser, with the braces and designators that it has in the source."""
        if node.kind == Kind.INITIALIZERS:
            return [item for child in node.children for item in self._items(child)]
        is_static_float = self.is_static and node.type.kind == TypeKind.FLOAT
        if is_static_float and (value := details.float_value(node)) is not None:
            self.skip(node)
            return ir.Float(self.types[node.type], value)
        return self.constant(node) if self.is_static and node.constant is not None else self.lift(node)

    def _items(self, node: Node) -> list[Item]:
        """A range in a designator gives one for each index."""
        if node.kind != Kind.OTHER or node.type.kind != TypeKind.VOID:
            return [Item((), self.written(node))]
        choices: list[Sequence[str | int]] = []
        parts = (each for each in details.designators(node) if each)
        for part in parts:
            if isinstance(part, str):
                choices.append([self.hints.accessor(part)])
            else:
                first = self._index(part)
                last = self._index(next(parts)) if self.hints.is_range() else first
                choices.append(range(first, last + 1))
        value = self.written(node.children[-1])
        has_effect = (each.is_write or each.kind in (Kind.CALL, Kind.STATEMENT_VALUE) for each in node.walk())
        if any(len(each) > 1 for each in choices) and any(has_effect):
            raise Unsupported("a range in an initialiser whose value may have an effect")
        return [Item(designators, value) for designators in product(*choices)]

    def _index(self, given: str | Node) -> int:
        assert isinstance(given, Node)
        index = self.constant(given)
        assert isinstance(index, ir.Integer)
        return index.value

    def _literal(self, node: Node) -> Code:
        type = self.types[node.type]
        value = details.float_value(node) if type.is_float else None
        return ir.String(type, node.name) if value is None else ir.Float(type, value)

    def _name(self, node: Node) -> Code:
        declaration = node.declaration
        if declaration and declaration.kind == Kind.ENUMERATOR:
            return self.constant(node)
        if declaration is None or declaration.kind == Kind.FUNCTION:
            raise Unsupported(f"this use of `{node.name}`")
        return ir.Name(self.module.variable(declaration))

    def _unary(self, node: Node) -> Code:
        if node.operator == "&x" or node.operator in STEPS:
            self._note_place(node.operand)
        operand, operator, type = self.lift(node.operand), node.operator, self.types[node.type]
        if operator == "__extension__":
            return operand
        if operator == "&x":
            return ir.Address(type.with_element(adjusted(type.element, operand)), operand)
        if operator == "*x":
            return ir.Dereference(operand.type.element if type.kind == TypeKind.ARRAY else type, operand)
        if operator not in STEPS and operator not in ("+x", "-x", "~x", "!x"):
            raise Unsupported(f"the operator `{operator}`")
        type = type if operator == "!x" else _like(type, operand)
        return (ir.Step if operator in STEPS else ir.Unary)(type, operator, operand)

    def _binary(self, node: Node) -> Code:
        left, right = map(self.lift, node.children)
        type, operator = self.types[node.type], node.operator
        if operator == ",":
            return ir.Comma(adjusted(type, right), left, right)
        if left.type.is_pointer and operator == "-" and right.type.is_pointer:
            type = pointer_sized(type)
        elif operator not in ir.TESTS:
            type = _like(type, left) if operator in ("<<", ">>") else _like(_like(type, left), right)
        return ir.Binary(type, operator, left, right)

    def _assignment(self, node: Node) -> Code:
        self._note_place(node.children[0])
        place, value = map(self.lift, node.children)
        return ir.Assign(place.type, node.operator, place, value)

    def _conditional(self, node: Node) -> Code:
        condition, then, otherwise = map(self.lift, node.children)
        type = _like(_like(self.types[node.type], then), otherwise)
        return ir.Conditional(type, condition, then, otherwise)

    def _call(self, node: Node) -> Code:
        callee = node.declaration
        if callee is None or callee.kind != Kind.FUNCTION:
            raise Unsupported("an indirect call")
        arguments = [self.lift(each) for each in node.arguments]
        type = self.types[node.type]
        if not callee.is_builtin:
            return ir.FunctionCall(type, self.module.function(callee), *arguments)
        if callee.name.startswith(("get_global_", "get_local_", "get_group_", "get_num_groups", "get_enq")):
            type = pointer_sized(type)
        return ir.BuiltinCall(type, callee.name, *arguments)

    def _subscript(self, node: Node) -> Code:
        base, index = map(self.lift, node.children)
        if index.type.is_pointer:
            base, index = index, base
        return ir.Subscript(base.type.element, base, index)

    def _pointee_or_value(self, node: Node) -> Code:
        base = self.lift(node.operand)
        return build.dereference(base) if base.type.is_pointer else base

    def _member(self, node: Node) -> Code:
        code = self._pointee_or_value(node)
        if not node.name.isidentifier():
            return code  # An anonymous member. `path_to` puts it back when the named one is reached.
        for field in path_to(code.type.record, self.hints.accessor(node.name)):
            code = ir.Member(code, field)
        return code

    def _swizzle(self, node: Node) -> Code:
        if _is_load(node):
            return self._implicit(node)
        base, type = self._pointee_or_value(node), self.types[node.type]
        lanes = selector_lanes(self.hints.accessor(), base.type.count)
        if lanes is None or len(lanes) != type.count:
            raise Unsupported("a member or swizzle that clang does not show")
        return ir.Swizzle(type, base, lanes)

    def _reinterpret(self, node: Node) -> Code:
        if self.hints.has_vector_conversion:
            raise Unsupported("`__builtin_convertvector`")
        return ir.Reinterpret(self.types[node.type], self.lift(node.operand))

    def _cast(self, node: Node) -> Code:
        return _converted(node, self._operand_of_conversion(node), self.types[node.type])

    def _operand_of_conversion(self, node: Node) -> Code:
        # A constant table may be turned into bytes, so the -1 in `(int4)(-1)` must be folded.
        if self.is_static and node.type.kind == TypeKind.VECTOR:
            return initializer(self.types[node.operand.type], self.written(node.operand))
        return self.lift(node.operand)

    def _implicit(self, node: Node) -> Code:
        operand = self._operand_of_conversion(node)
        given, type = operand.type, adjusted(self.types[node.type], operand)
        is_alike = given.bits == type.bits > 0 and (given.signed, given.count) == (type.signed, type.count)
        return operand if given is type or is_alike or given == type else _converted(node, operand, type)

    def _compound_literal(self, node: Node) -> Code:
        type = self.types[node.type]
        value = initializer(type, self.written(node.operand))
        if type.is_aggregate:
            return ir.CompoundLiteral(type, value)
        if isinstance(value, ir.BracedVector):
            value = ir.VectorLiteral(type, *value.children)
        if node not in self._objects:
            return build.explicit(value)
        if self.is_static:
            raise Unsupported("the address of a compound literal in a constant")
        held = self._temporary(type)
        return build.dereference(build.sequence([build.assign(held, value)], build.address(held)))


def _refuse(node: Node) -> NoReturn:
    raise Unsupported(f"`{node.span.text.decode('latin-1')[:40]}`")


def _long_long_constant(node: Node) -> int:
    """libclang gives only the low 64 bits of what it folds."""
    if node.constant is None:
        _refuse(node)
    if node.type.integer_bits != 128:
        return node.constant
    if node.kind == Kind.INTEGER:
        return node.constant % 2**64
    if node.kind in (Kind.PAREN, Kind.IMPLICIT, Kind.CAST) or node.operator == "-x":
        return _long_long_constant(node.operand) * (-1 if node.operator == "-x" else 1)
    _refuse(node)


def _converted(node: Node, operand: Code, type: Type) -> Code:
    written = operand
    while isinstance(written, ir.Implicit):
        written = written.operand
    if type.is_vector and written.type == BOOL and _is_true_minus_one(node):
        operand = build.convert(build.unary("-x", build.convert(written, INT)), type.scalar)
    if type.is_vector and operand.type.is_vector and type != operand.type:
        return ir.Reinterpret(type, operand)
    return (ir.Cast if node.kind == Kind.CAST else ir.Implicit)(type, operand)


def _is_true_minus_one(splat: Node) -> bool:
    """Whether `true` becomes -1, as in `(int4)flag` and `v = flag`, not 1, as in `(int4)(flag)`."""
    if splat.kind != Kind.CAST:
        user = next(splat.ancestors())
        return user.kind not in (Kind.BINARY, Kind.CONDITIONAL, Kind.ASSIGN) or user.operator == "="
    # The two casts have the same tree, so only their tokens tell them apart. Any others are refused.
    (file, start), (other, end) = splat.spelled_at, splat.operand.spelled_at
    tokens = lexer.tokens(file.code, start, end) if file and file is other else []
    match [token.text for token in tokens]:
        case [b"(", *words, b")"] if all(map(lexer.WORD.fullmatch, words)):
            return True
        case [b"(", *words, b")", b"("] if all(map(lexer.WORD.fullmatch, words)):
            return False
    raise Unsupported("this cast of a `bool` to a vector: cast it to `int` first")


def _like(type: Type, operand: Code) -> Type:
    """`size_t` if the operand is one. clang gives `size_t + int` the type `uint`, true only with 32 bits."""
    source = operand.operand if isinstance(operand, ir.Implicit) else operand
    is_size = source.type.is_pointer_sized and type.bits == source.type.bits
    return pointer_sized(type) if is_size else adjusted(type, operand)


def adjusted(type: Type, source: Code) -> Type:
    """A parameter that is declared as an array is a pointer, but libclang gives its uses the array's type."""
    return source.type if source.type.is_pointer and type.kind == TypeKind.ARRAY else type


def _is_load(swizzle: Node) -> bool:
    """In a macro's body, the front end takes the load of a vector literal or of `p->xy` for a swizzle."""
    if swizzle.type.identity != swizzle.operand.type.identity or details.is_certain_swizzle(swizzle):
        return False
    base = swizzle.operand
    while base.kind in (Kind.PAREN, Kind.SWIZZLE) and base.type.kind != TypeKind.POINTER:
        base = base.operand
    if base.kind != Kind.COMPOUND_LITERAL and base.type.kind != TypeKind.POINTER:
        return False
    # Of a chain of swizzles on such an lvalue, the outermost is the load, unless the chain is stored to.
    below = swizzle
    for user in swizzle.ancestors():
        if user.kind != Kind.PAREN:
            is_base = user.kind in (Kind.SWIZZLE, Kind.SUBSCRIPT) or user.is_write
            return not (is_base and user.children[0] is below)
        below = user
    return True
