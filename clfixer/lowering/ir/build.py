"""Making nodes. An operand's implicit conversion is made explicit, since its new place may not imply it."""

from collections.abc import Iterable, Sequence

from clfixer.frontend.tree import COMPARISONS, Kind, TypeKind
from clfixer.lowering.ir.nodes import Code, Variable
from clfixer.lowering.ir.types import INT, UINT, VOID, Field, Type, integer, pointer, vector

_IDENTITIES = {"+": 0, "-": 0, "|": 0, "^": 0, "<<": 0, ">>": 0, "*": 1}


def explicit(code: Code) -> Code:
    if code.kind != Kind.IMPLICIT or code.type.is_pointer or code.type.kind == TypeKind.OTHER:
        return code
    return convert(code.operand, code.type)


def number(value: int, type: Type = INT) -> Code:
    """Wrapped into the type's range."""
    if type.is_vector:
        return Code(Kind.CAST, type, [number(value, type.scalar)])
    if type.is_float:
        return Code(Kind.LITERAL, type, number=float(value))
    if type.bits:
        low = type.limits[0]
        value = (value - low) % (1 << type.bits) + low
    return Code(Kind.INTEGER, type, value=value)


def name(variable: Variable) -> Code:
    return Code(Kind.NAME, variable.type, variable=variable)


def convert(code: Code, type: Type) -> Code:
    """As a cast does for scalars, `convert_T` for vectors, and a splat from one to the other."""
    if code.kind == Kind.IMPLICIT:
        code = explicit(code)
    if code.type == type:
        return code
    if code.type.is_vector and type.is_vector:
        return call(f"convert_{type.name}", type, code)
    if type.is_vector:
        code = convert(code, type.scalar)
    elif code.kind == Kind.INTEGER and type.bits and _is_certain(code.value, type):
        return number(code.value, type)
    return Code(Kind.CAST, type, [code])


def _is_certain(value: int, type: Type) -> bool:
    """How a `size_t` wraps is for the device to say."""
    return not type.is_pointer_sized or type.limits[0] <= value <= type.limits[1]


def reinterpret(code: Code, type: Type) -> Code:
    if code.kind == Kind.REINTERPRET and code.type.count != 3:
        code = code.operand
    if code.type.bits and type.bits and not code.type.is_vector and not type.is_vector:
        return convert(code, type)
    if type.bits and not type.is_vector:
        type = integer(type.size, type.signed)
    return explicit(code) if code.type == type else Code(Kind.REINTERPRET, type, [explicit(code)])


def binary(left: Code, operator: str, right: Code | int) -> Code:
    """The result has the type of the left operand, or of the right one if only that is a vector."""
    if isinstance(right, int):
        right = number(right, INT if left.type.signed or "<<" in operator or ">>" in operator else UINT)
    left, right = explicit(left), explicit(right)
    type = right.type if right.type.is_vector and not left.type.is_vector else left.type
    if operator in COMPARISONS or operator in ("&&", "||"):
        type = type.with_lanes(integer(type.scalar.size, True)) if type.is_vector else INT
    elif right.kind == Kind.INTEGER:
        if _IDENTITIES.get(operator) == right.value:
            return left
        value = folded(left.value, operator, right.value) if left.kind == Kind.INTEGER else None
        if value is not None and _is_certain(value, type):
            return number(value, type)
    elif left.kind == Kind.INTEGER and not left.value and operator in "+|^" and right.type == type:
        return right
    return Code(Kind.BINARY, type, [left, right], text=operator)


def folded(left: int, operator: str, right: int) -> int | None:
    if operator in ("<<", ">>"):
        return (left << right if operator == "<<" else left >> right) if 0 <= right < 32 else None
    if operator in ("/", "%"):
        return divmod(left, right)[operator == "%"] if left >= 0 and right > 0 else None
    results = {"+": left + right, "-": left - right, "*": left * right, "&": left & right, "|": left | right}
    return left ^ right if operator == "^" else results.get(operator)


def unary(operator: str, operand: Code) -> Code:
    return Code(Kind.UNARY, operand.type, [explicit(operand)], text=operator)


def call(function: str, type: Type, *arguments: Code) -> Code:
    return Code(Kind.CALL, type, [explicit(each) for each in arguments], text=function)


def assign(place: Code, value: Code) -> Code:
    return Code(Kind.ASSIGN, place.type, [place, value], text="=")


def choose(condition: Code, then: Code, otherwise: Code) -> Code:
    return Code(Kind.CONDITIONAL, then.type, [explicit(condition), explicit(then), explicit(otherwise)])


def sequence(steps: Sequence[Code], last: Code) -> Code:
    """`steps, last`."""
    if not steps:
        return last
    # Balanced, so that a long copy does not make a deep tree.
    half = len(steps) // 2
    first, rest = sequence(steps[:half], steps[half]), sequence(steps[half + 1 :], explicit(last))
    return Code(Kind.BINARY, last.type, [first, rest], text=",")


def effects(steps: Sequence[Code]) -> Code:
    return sequence(steps, NOTHING)


def join(type: Type, parts: Iterable[Code]) -> Code:
    """A vector literal, or the one part that is the whole."""
    children = [explicit(part) for part in parts]
    return children[0] if len(children) == 1 else Code(Kind.COMPOUND_LITERAL, type, children)


def swizzle(code: Code, lanes: Iterable[int]) -> Code:
    lanes = tuple(lanes)
    type = vector(code.type.scalar, len(lanes))
    if not code.type.is_vector:
        return convert(code, type)
    if code.kind == Kind.SWIZZLE:
        return swizzle(code.operand, [code.lanes[lane] for lane in lanes])
    if lanes == tuple(range(code.type.count)):
        return code
    is_spelled_out = code.kind == Kind.COMPOUND_LITERAL and len(code.children) == code.type.count
    if is_spelled_out and all(each.kind in (Kind.INTEGER, Kind.NAME) for each in code.children):
        return join(type, [code.children[lane] for lane in lanes])
    return Code(Kind.SWIZZLE, type, [explicit(code)], lanes=lanes)


def lanes_of(code: Code) -> list[Code]:
    """For a value that may be evaluated many times."""
    return [swizzle(code, [lane]) for lane in range(code.type.count)]


def member(record: Code, field: Field) -> Code:
    return Code(Kind.MEMBER, field.type, [record], field=field)


def decayed(array: Code) -> Code:
    if array.type.is_pointer:
        return array
    return Code(Kind.IMPLICIT, pointer(array.type.element, array.space), [array])


def subscript(array: Code, index: Code) -> Code:
    return Code(Kind.SUBSCRIPT, array.type.element, [decayed(array), explicit(index)])


def members_of(aggregate: Code) -> list[Code]:
    if aggregate.type.kind == TypeKind.ARRAY:
        return [subscript(aggregate, number(index)) for index in range(aggregate.type.count)]
    return [member(aggregate, field) for field in aggregate.type.record.fields]


def address(place: Code) -> Code:
    return Code(Kind.UNARY, pointer(place.type, place.space), [place], text="&x")


def dereference(code: Code) -> Code:
    return Code(Kind.UNARY, code.type.element, [code], text="*x")


def declare(variable: Variable, initializer: Code | None = None) -> Code:
    declared = Code(Kind.VARIABLE, variable.type, [initializer] if initializer else [], variable=variable)
    return Code(Kind.DECLARATION, children=[declared])


def block(statements: Sequence[Code]) -> Code:
    return Code(Kind.BLOCK, children=statements)


def zero_of(type: Type) -> Code:
    """As an initialiser."""
    if type.is_aggregate:
        return Code(Kind.INITIALIZERS, type, [])
    return Code(Kind.IMPLICIT, type, [number(0)]) if type.is_pointer else number(0, type)


NOTHING = Code(Kind.CAST, VOID, [number(0)])
