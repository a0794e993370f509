"""Builds well-typed nodes. An operand's implicit conversion becomes a cast, as its context changes."""

from collections.abc import Iterable, Sequence

from clfixer.core.arithmetic import fold, wrap
from clfixer.frontend import TypeKind
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Function, Variable
from clfixer.lowering.ir.types import INT, UINT, VOID, Type, integer, pointer, vector

_IDENTITIES = {"+": 0, "-": 0, "|": 0, "^": 0, "<<": 0, ">>": 0, "*": 1}


def explicit(code: Code) -> Code:
    if not isinstance(code, ir.Implicit) or code.type.is_pointer or code.type.kind == TypeKind.OTHER:
        return code
    return convert(code.operand, code.type)


def number(value: int, type: Type = INT) -> Code:
    """A literal, wrapped into the type's range."""
    if type.is_vector:
        return ir.Cast(type, number(value, type.scalar))
    if type.is_float:
        return ir.Float(type, float(value))
    return ir.Integer(type, wrap(value, type.bits, type.signed) if type.bits else value)


def convert(code: Code, type: Type) -> Code:
    """A cast between scalars, `convert_T` between vectors, and a splat from a scalar to a vector."""
    code = explicit(code)
    if code.type == type:
        return code
    if code.type.is_vector and type.is_vector:
        return call(f"convert_{type.name}", type, code)
    if type.is_vector:
        code = convert(code, type.scalar)
    elif isinstance(code, ir.Integer) and type.bits and _can_fold(code.value, type):
        return number(code.value, type)
    return ir.Cast(type, code)


def _can_fold(value: int, type: Type) -> bool:
    """Not if it overflows a `size_t`: the result then depends on the device's width."""
    return not type.is_pointer_sized or type.limits[0] <= value <= type.limits[1]


def reinterpret(code: Code, type: Type) -> Code:
    if isinstance(code, ir.Reinterpret) and code.type.count != 3:
        code = code.operand
    if code.type.bits and type.bits and not code.type.is_vector and not type.is_vector:
        return convert(code, type)
    if type.bits and not type.is_vector:
        type = integer(type.size, type.signed)
    return explicit(code) if code.type == type else ir.Reinterpret(type, explicit(code))


def binary(left: Code, operator: str, right: Code | int) -> Code:
    """The result has the type of the left operand, or of the right one if only that is a vector."""
    if isinstance(right, int):
        right = number(right, INT if left.type.signed or "<<" in operator or ">>" in operator else UINT)
    left, right = explicit(left), explicit(right)
    type = right.type if right.type.is_vector and not left.type.is_vector else left.type
    if operator in ir.TESTS:
        type = type.with_lanes(integer(type.scalar.size, True)) if type.is_vector else INT
    elif isinstance(right, ir.Integer):
        if _IDENTITIES.get(operator) == right.value:
            return left
        # A negative operand of a division may be about to become unsigned.
        if isinstance(left, ir.Integer) and (operator not in "/%" or min(left.value, right.value) >= 0):
            value = fold(left.value, operator, right.value)
            if value is not None and _can_fold(value, type):
                return number(value, type)
    elif isinstance(left, ir.Integer) and not left.value and operator in "+|^" and right.type == type:
        return right
    return ir.Binary(type, operator, left, right)


def unary(operator: str, operand: Code) -> Code:
    return ir.Unary(operand.type, operator, explicit(operand))


def negated(condition: Code) -> Code:
    return ir.Unary(INT, "!x", condition)


def call(function: str, type: Type, *arguments: Code) -> Code:
    return ir.BuiltinCall(type, function, *map(explicit, arguments))


def assign(place: Code, value: Code) -> Code:
    return ir.Assign(place.type, "=", place, value)


def choose(condition: Code, then: Code, otherwise: Code) -> Code:
    return ir.Conditional(then.type, explicit(condition), explicit(then), explicit(otherwise))


def sequence(steps: Sequence[Code], last: Code) -> Code:
    """The comma expression `steps..., last`."""
    if not steps:
        return last
    # Balanced, so that a long copy does not make a deep tree.
    half = len(steps) // 2
    first, rest = sequence(steps[:half], steps[half]), sequence(steps[half + 1 :], explicit(last))
    return ir.Comma(last.type, first, rest)


def effects(steps: Sequence[Code]) -> Code:
    """The steps as one expression without a value."""
    return sequence(steps, NOTHING)


def join(type: Type, parts: Iterable[Code]) -> Code:
    """A vector literal, or its only part."""
    children = [explicit(part) for part in parts]
    return children[0] if len(children) == 1 else ir.VectorLiteral(type, *children)


def swizzle(code: Code, lanes: Iterable[int]) -> Code:
    lanes = tuple(lanes)
    type = vector(code.type.scalar, len(lanes))
    if not code.type.is_vector:
        return convert(code, type)
    if isinstance(code, ir.Swizzle):
        return swizzle(code.operand, [code.lanes[lane] for lane in lanes])
    if lanes == tuple(range(code.type.count)):
        return code
    is_spelled_out = isinstance(code, ir.VectorLiteral) and len(code.children) == code.type.count
    if is_spelled_out and all(isinstance(each, (ir.Integer, ir.Name)) for each in code.children):
        return join(type, [code.children[lane] for lane in lanes])
    return ir.Swizzle(type, explicit(code), lanes)


def lanes_of(code: Code) -> list[Code]:
    """Each lane repeats the expression, so it must have no side effects."""
    return [swizzle(code, [lane]) for lane in range(code.type.count)]


def decayed(array: Code) -> Code:
    return array if array.type.is_pointer else ir.Implicit(pointer(array.type.element, array.space), array)


def subscript(array: Code, index: Code) -> Code:
    return ir.Subscript(array.type.element, decayed(array), explicit(index))


def member(aggregate: Code, position: int) -> Code:
    record = aggregate.type.definition
    return ir.Member(aggregate, record.fields[position]) if record else subscript(aggregate, number(position))


def members_of(aggregate: Code) -> list[Code]:
    return [member(aggregate, position) for position in range(aggregate.type.member_count)]


def address(place: Code) -> Code:
    return ir.Address(pointer(place.type, place.space), place)


def dereference(code: Code) -> Code:
    return ir.Dereference(code.type.element, code)


def declare(variable: Variable, *initializer: Code) -> Code:
    return ir.Declaration(ir.Definition(variable, *initializer))


def zero_of(type: Type) -> Code:
    """The initialiser that C gives a member which is left out."""
    if type.is_aggregate:
        return ir.Initializers(type)
    return ir.Implicit(type, number(0)) if type.is_pointer else number(0, type)


def initializers(type: Type, given: dict[int, Code]) -> Code:
    """From values by position. Zeros fill the gaps, unless they would be most of a long array."""
    count = max(given, default=-1) + 1
    if type.definition or count <= 4 * len(given) + 16:
        return ir.Initializers(type, *_filled(type, given, count))
    return ir.Initializers(type, *(given[at] for at in sorted(given)), positions=sorted(given))


def in_full(code: ir.Initializers) -> list[Code]:
    """The values of all members, with zeros for those that are left out."""
    return _filled(code.type, dict(code.listed()), code.type.member_count)


def _filled(type: Type, given: dict[int, Code], count: int) -> list[Code]:
    return [given.get(at) or zero_of(type.member(at)[1]) for at in range(count)]


def loop(index: Code, start: Code, end: Code, step: Code | int, body: Code) -> Code:
    """A counting loop, as an expression without a value."""
    head = assign(index, start), binary(index, "<", end), assign(index, binary(index, "+", step))
    return ir.StatementValue(VOID, ir.Block(ir.For(*head, body)))


def with_prologue(body: Code, statements: list[Code]) -> Code:
    """A function's body with these first, but after its pragmas, which must open the block."""
    if not statements:
        return body
    pragmas = sum(isinstance(each, ir.Pragma) for each in body.children)
    return body.but(children=[*body.children[:pragmas], *statements, *body.children[pragmas:]])


def whole_body(function: Function) -> Code:
    """The body with the declaration of the function's opaque zero, if it has one."""
    return with_prologue(function.body, [declare(function.zero, ir.FreshZero(0))] if function.zero else [])


NOTHING = ir.Cast(VOID, number(0))
