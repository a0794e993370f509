"""Bit tricks that an optimiser recognises, and the corners of C that other generators are fond of."""

from whole_programs.c_types import BOOL, FLOAT, INT, UINT, Array, Number, Record
from whole_programs.expressions import (
    ANY_RULES,
    COMPARISONS,
    FLOAT_RULES,
    INTEGER_RULES,
    any_integer,
    converted,
    divisor,
    expression,
    find,
    index,
    literal,
    test,
)
from whole_programs.functions import define
from whole_programs.scopes import Place, require
from whole_programs.statements import STATEMENTS, braced, filled, writable
from whole_programs.values import checksum, initialiser

_TRICKS = (
    "(U)(a << N) | (U)(a >> (BITS - N))",
    "(U)(a << N) | (U)(b >> (BITS - N))",
    "(U)(a << (b & (BITS - 1))) | (U)(a >> (-b & (BITS - 1)))",
    "(U)(a << (BITS - 8)) | (U)(a >> (BITS - 8)) | (U)((a & 0x7f00) << 8) | (U)((a >> 8) & 0x7f00)",
    "(S)(U)(a << N) >> N",
    "(a ^ (U)((S)a >> (BITS - 1))) - (U)((S)a >> (BITS - 1))",
    "(U)(a + b) < a ? (U)~0ul : (U)(a + b)",
    "a > b ? a - b : 0",
    "a > b ? a - b : b - a",
    "(a > b) - (a < b)",
    "((S)a > (S)b) - ((S)a < (S)b)",
    "(a & (U)(a - 1)) == 0",
    "a & -a",
    "b != 0 && a > (U)~0ul / b",
    "(a & b) + ((a ^ b) >> 1)",
    "a ^ ((a ^ b) & -(U)(a < b))",
    "(S)a < -128 ? -128 : (S)a > 127 ? 127 : (S)a",
    "(S)a < 0 ? 0 : (S)a > 255 ? 255 : (S)a",
    "(a >> N & 15) | (b & 0xf0)",
    "(ulong)a * b >> N",
    "(U)(a + 128) < 256",
    "a == 1 || a == 5 || a == 9 || a == 127",
    "a ? clz(a) : BITS",
)


@INTEGER_RULES.rule(3)
def bit_trick(scope, type, depth):
    require(type.lanes == 1)
    unsigned, amount = type.unsigned, scope.pick(1, 7, type.bits // 2, type.bits - 1)
    body = scope.pick(*_TRICKS).replace("BITS", str(type.bits)).replace("N", str(min(amount, 15)))
    body = body.replace("(U)", f"({unsigned})").replace("(S)", f"({type.signed})")
    name = define(scope, unsigned, [f"{unsigned} a", f"{unsigned} b"], f"return {body};")
    operands = ", ".join(expression(scope, unsigned, depth) for _ in "ab")
    return converted(f"{name}({operands})", unsigned, type)


@INTEGER_RULES.rule(1)
def float_relation(scope, type, depth):
    require(FLOAT in scope.draft.scalars)
    given = FLOAT.with_lanes(type.lanes)
    name = scope.pick("isequal", "isnotequal", "isless", "isgreaterequal", "islessgreater", "isordered")
    text = f"{name}({expression(scope, given, depth)}, {expression(scope, given, depth)})"
    return converted(text, given.signed, type)


@INTEGER_RULES.rule(0.5)
def enumerator(scope, type, _):
    name, start = scope.name("E"), scope.pick(0, -3, 200, 70000)
    text = f"typedef enum {{ {name}_A = {start}, {name}_B, {name}_C = {name}_B * 2 }} {name};"
    scope.draft.definitions.append((name, text))
    return f"(({type})(({type.scalar})(int)({name})({test(scope, 0)} ? {name}_B : {name}_C)))"


@FLOAT_RULES.rule(1)
def exact_builtin(scope, type, depth):
    one, other = expression(scope, type, depth), expression(scope, type, depth)
    return scope.pick(f"copysign({one}, {other} + 0.125f)", f"fdim(fabs({one}), fabs({other}))")


@ANY_RULES.rule(1)
def lane_by_index(scope, type, _):
    require(type.lanes == 1)
    place = find(scope, lambda each: isinstance(each.type, Number) and each.type.lanes > 1)
    return converted(f"{place.text}[{index(scope, place.type.lanes)}]", place.type.scalar, type)


@ANY_RULES.rule(0.7)
def comma(scope, type, depth):
    return f"({any_integer(scope, 0)}, {expression(scope, type, depth)})"


@ANY_RULES.rule(1)
def through_macro(scope, type, depth):
    name, value = scope.name("MACRO"), expression(scope, type, depth)
    if scope.maybe():
        scope.draft.definitions.append((name, f"#define {name}(x) (x)"))
        return f"{name}({value})"
    scope.draft.definitions.append((name, f"#define {name} {value}"))
    return name


@STATEMENTS.rule(1.5)
def lane_store_by_index(scope):
    place = writable(scope, lambda type: isinstance(type, Number) and type.lanes > 1)
    return f"{place.text}[{index(scope, place.type.lanes)}] = {expression(scope, place.type.scalar)};"


@STATEMENTS.rule(3)
def mixed_update(scope):
    """Computed in the wider type, and its value is used."""
    place = writable(scope, lambda type: isinstance(type, Number) and type.lanes == 1 and not type.is_float)
    operator, type = scope.pick(*"&|^/%+-*"), scope.integer()
    if operator in "+-*":
        type = Number(scope.pick("long", "long" if place.type.bits == 64 else "int"), True)
    operand = (divisor if operator in "/%" else expression)(scope, type, 1)
    return f"h += (uint)({place.text} {operator}= {operand});"


@STATEMENTS.rule(2)
def store_in_both_branches(scope):
    """An optimiser merges the two stores into one, through a chosen pointer."""
    one = writable(scope, lambda type: isinstance(type, Number))
    other = writable(scope, lambda type: type == one.type)
    value = expression(scope, one.type, 1)
    return f"if ({test(scope)}) {one.text} = {value}; else {other.text} = {value};"


@STATEMENTS.rule(1.5)
def cursor(scope):
    """Steps within an expression, and indices that count backwards."""
    array = writable(scope, lambda type: isinstance(type, Array) and type.count > 2)
    type, p = array.type.element, scope.name("p")
    require(isinstance(type, Number))
    back = Place(scope.pick(f"{p}[-2]", f"(-1)[{p}]", f"(*({p} - 1))"), type)
    return braced(
        f"{array.space} {type} *{p} = &{array.element(0).text};",
        f"*{p}++ = {literal(scope, type)};",
        f"if ({test(scope)}) *++{p} = {literal(scope, type)}; else {p}++;",
        checksum(scope, back),
    )


@STATEMENTS.rule(1.5)
def unusual_record(scope):
    """Packed, over-aligned, volatile or with anonymous members."""
    fields = [scope.type(1, room=24) for _ in range(scope.pick(2, 3, 4))]
    record = Record(scope.name("S"), fields)
    members = [f"{each.declare(f'f{at}')};" for at, each in enumerate(fields)]
    kind = scope.pick("packed", "aligned", "anonymous", "volatile member", "volatile")
    if kind == "anonymous":
        members[0] = f"{scope.pick('struct', 'union')} {{ {members[0]} }};"
    elif kind == "aligned":
        members[-1] = f"{members[-1][:-1]} __attribute__((aligned({scope.pick(8, 16, 32)})));"
    elif kind == "volatile member":
        members[0] = f"volatile {members[0]}"
    head = "volatile " * (kind == "volatile") + "struct" + " __attribute__((packed))" * (kind == "packed")
    pair = Place(scope.name("a"), Array(record, 2))
    return braced(
        f"{head} {{ {' '.join(members)} }} {pair.text}[2];",
        filled(scope, pair),
        f"{pair.element(index(scope, 2)).text} = {pair.element(index(scope, 2)).text};",
        checksum(scope, pair),
    )


@STATEMENTS.rule(1)
def array_parameter(scope):
    array = find(scope, lambda each: isinstance(each.type, Array) and not each.type.holds_pointer)
    declared = f"{array.space} const {array.type.declare('given')}"
    sums = checksum(scope, Place("given", array.type))
    name = define(scope, UINT, ["uint h", declared], sums, "return h;")
    return f"h = {name}(h, &{array.element(0).text});"


@STATEMENTS.rule(0.7)
def text(scope):
    name = scope.name("text")
    strings = '"pi", "\\xf0\\n\\377a"'
    declared, letter = scope.pick(
        (f'char {name}[] = "Raspberry\\x80";', f"{name}[{index(scope, 11)}]"),
        (f"char {name}[2][5] = {{{strings}}};", f"{name}[{index(scope, 2)}][{index(scope, 5)}]"),
        (f'constant char *{name} = "0123456789abcdef";', f"{name}[{index(scope, 16)}]"),
    )
    return braced(declared, f"h = h * 31u + {letter};")


@STATEMENTS.rule(1)
def table_in_kernel(scope):
    require(scope.depth == 0)
    type = Array(scope.type(1, room=32), scope.pick(3, 12, 40))
    table = scope.add(Place(scope.name("table"), type, "constant", is_const=True))
    first = initialiser(scope, type.element, is_constant=True)
    return f"constant {type.declare(table.text)} = {{[{scope.pick(0, 1, 2)}] = {first}}};"


@STATEMENTS.rule(1)
def flags(scope):
    name, i = scope.name("flags"), scope.name("i")
    return braced(
        f"bool {name}[5] = {{{expression(scope, BOOL)}, {any_integer(scope)}}};",
        f"for (int {i} = 1; {i} < 5; {i}++) {name}[{i}] {scope.pick(*'|^+')}= "
        f"{name}[{i} - 1] {scope.pick(*COMPARISONS)} ({expression(scope, INT, 1)} & 1);",
        checksum(scope, Place(name, Array(BOOL, 5))),
    )
