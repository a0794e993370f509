"""Scalars and vectors. Each rule gives an expression of exactly the type asked for, without side effects."""

import re

from whole_programs.c_types import (
    BOOL,
    CHAR,
    FLOAT,
    FLOAT_LIMIT,
    INT,
    INTEGERS,
    LANES,
    UCHAR,
    UINT,
    Array,
    Number,
)
from whole_programs.scopes import Grammar, require

INTEGER_RULES, FLOAT_RULES, ANY_RULES, TEST_RULES = Grammar(), Grammar(), Grammar(), Grammar()
COMPARISONS = ("<", ">", "<=", ">=", "==", "!=")
ROUNDINGS = ("", "_rte", "_rtz", "_rtp", "_rtn")
_QUERIES = ("get_global_id", "get_local_id", "get_group_id", "get_local_size", "get_num_groups")


def expression(scope, type, depth=2):
    if type == BOOL:
        return f"(bool)({test(scope, depth - 1)})"
    if depth <= 0 or scope.maybe(0.15):
        return leaf(scope, type, depth)
    own = FLOAT_RULES if type.is_float else INTEGER_RULES
    return scope.expand(own | ANY_RULES, type, depth - 1)


def any_integer(scope, depth=1):
    return expression(scope, scope.integer(), depth)


def test(scope, depth=1):
    return scope.expand(TEST_RULES, depth)


def index(scope, count, depth=0):
    if count == 1 or depth < -1 or scope.maybe(0.35):
        return str(scope.chance.randrange(count))
    type = scope.integer()
    value = expression(scope, type, depth - 1)
    forms = [f"(uint){value} % {count}u", f"min((uint){value}, {count - 1}u)"]
    forms += [f"({value} & {count - 1})"] * 2 * (count.bit_count() == 1)
    forms += [f"{value} % {count}"] * type.is_unsigned
    return scope.pick(*forms)


def spelled(scope, place, depth=0):
    """The place with its indices chosen."""
    text = re.sub(r"@(\d+)@", lambda count: index(scope, int(count[1]), depth), place.text)
    if scope.maybe():
        text = re.sub(r"^(\w+)\[0\]\.", r"\1->", text)
        text = re.sub(r"^(\w+)\[0\]", r"(*\1)", text)
    return place._replace(text=text)


def find(scope, is_wanted, depth=0):
    """A place in scope. Recent ones are likelier, so that what is declared gets used."""
    found = [each for each in scope.places if is_wanted(each)]
    return spelled(scope, scope.pick(*found, *found[-4:]), depth)


def literal(scope, type):
    if type.lanes > 1:
        lanes = (literal(scope, type.scalar) for _ in range(scope.pick(1, type.lanes)))
        return f"(({type})({', '.join(lanes)}))"
    value = type.random_lane(scope.chance)
    if type.is_float:
        return f"({value}f)"
    suffix = "u" * type.is_unsigned + "L" * (type.bits == 64)
    if type.bits < 32:
        return f"(({type}){value})"
    if value == -(1 << type.bits - 1):
        return f"({value + 1}{suffix} - 1)"
    return f"({value}{suffix})" if value < 0 else f"{value}{suffix}"


def swizzle(scope, lanes, count, is_distinct=False):
    """Selects `count` of a vector's lanes."""
    if count * 2 == lanes and scope.maybe():
        return scope.pick("lo", "hi", "even", "odd")
    chosen = (scope.chance.sample if is_distinct else scope.chance.choices)(range(lanes), k=count)
    if max(lanes, count) <= 4 and scope.maybe(0.7):
        return "".join("xyzw"[each] for each in chosen)
    return "s" + "".join(f"{each:x}" for each in chosen)


def converted(text, given, type):
    """Floats stay small, and are never converted out of range."""
    if given == type:
        return text
    if given.is_float:
        return converted(f"convert_{given.signed}({text} * 4.0f)", given.signed, type)
    if type.is_float and given.bits > 8:
        small = CHAR.with_lanes(type.lanes)
        return converted(converted(text, given, small), small, type)
    return f"(({type}){text})" if type.lanes == 1 else f"convert_{type}({text})"


def leaf(scope, type, depth):
    numbers = [each for each in scope.places if isinstance(each.type, Number)]
    if not numbers or scope.maybe(0.15):
        return literal(scope, type)
    is_exact = any(each.type == type for each in numbers) and scope.maybe(0.7)
    place = find(scope, lambda each: each.type == type if is_exact else isinstance(each.type, Number), depth)
    text, given = place.text, place.type
    if given.lanes == 1 and type.lanes > 1:
        return f"(({type})({converted(text, given, type.scalar)}))"
    if given.lanes != type.lanes:
        text = f"{text}.{swizzle(scope, given.lanes, type.lanes)}"
    return converted(text, given.with_lanes(type.lanes), type)


def _exactly(type, text):
    """Undoes the promotion of a small scalar."""
    return f"(({type})({text}))" if type.lanes == 1 and type.bits < 32 else f"({text})"


def _constant(type, value):
    return f"({type})({value})" if type.lanes > 1 or type != INT else f"({value})"


def _call(scope, name, depth, *types):
    return f"{name}({', '.join(expression(scope, each, depth) for each in types)})"


def divisor(scope, type, depth):
    value = expression(scope, type, depth)
    low = f"({value} & {_constant(type, 63)})"
    forms = [_constant(type, scope.pick(2, 3, 7, 10, 16, 100)), f"({low} + {_constant(type, 1)})"]
    if type.is_unsigned:
        return scope.pick(*forms, f"({value} | {_constant(type, 1)})")
    return scope.pick(*forms, f"({_constant(type, -2)} - {low})", f"max({value}, {_constant(type, 1)})")


# Integers.


@INTEGER_RULES.rule(10)
def arithmetic(scope, type, depth):
    operator = scope.pick("+", "-", "*", "+")
    left, right = expression(scope, type, depth), expression(scope, type, depth)
    if type.lanes == 1 and type.bits < 32:
        is_risky = operator == "*" and type.bits == 16 and type.is_unsigned
        return _exactly(type, f"{'(uint)' * is_risky}{left} {operator} {right}")
    if type.is_unsigned:
        return f"({left} {operator} {right})"
    if scope.maybe():
        return f"as_{type}(as_{type.unsigned}({left}) {operator} as_{type.unsigned}({right}))"
    half = _constant(type, type.bits // 2 + 1)
    return f"(({left} >> {half}) {operator} ({right} >> {half}))"


@INTEGER_RULES.rule(6)
def bitwise(scope, type, depth):
    left, right = expression(scope, type, depth), expression(scope, type, depth)
    return _exactly(type, f"{left} {scope.pick('&', '|', '^', '^', '& ~')} {right}")


@INTEGER_RULES.rule(4)
def shift(scope, type, depth):
    """OpenCL takes the count modulo the width."""
    count = expression(scope, type, depth) if scope.maybe() else scope.chance.randrange(type.bits)
    if scope.maybe():
        return _exactly(type, f"{expression(scope, type, depth)} >> {count}")
    wide = UINT if type.lanes == 1 and type.bits < 32 else type.unsigned
    return converted(f"({expression(scope, wide, depth)} << {count})", wide, type)


@INTEGER_RULES.rule(3)
def division(scope, type, depth):
    return _exactly(
        type, f"{expression(scope, type, depth)} {scope.pick('/', '%')} {divisor(scope, type, depth)}"
    )


@INTEGER_RULES.rule(1)
def negation(scope, type, depth):
    value = expression(scope, type, depth)
    return _exactly(type, scope.pick(f"~{value}", f"-{value}" if type.is_unsigned else f"-({value} >> 1)"))


@INTEGER_RULES.rule(3)
def mixed_types(scope, type, depth):
    """Leaves the conversions to the language."""
    if type.lanes > 1:
        return (
            f"({expression(scope, type, depth)} {scope.pick(*'&|^')} {expression(scope, type.scalar, depth)})"
        )
    operator = scope.pick("&", "|", "^", ">>", *COMPARISONS)
    return f"(({type})({any_integer(scope, depth)} {operator} {any_integer(scope, depth)}))"


@INTEGER_RULES.rule(2)
def truth_value(scope, type, depth):
    if type.lanes == 1:
        return f"(({type})({test(scope, depth)}))"
    given = scope.number().with_lanes(type.lanes)
    operator = scope.pick(*COMPARISONS, *("&&", "||") * given.is_integer)
    text = f"({expression(scope, given, depth)} {operator} {expression(scope, given, depth)})"
    return converted(text, given.signed, type)


@INTEGER_RULES.rule(6)
def integer_builtin(scope, type, depth):
    arities = {"clz": 1, "popcount": 1, "bitselect": 3, "mad_sat": 3}
    names = (
        "min",
        "max",
        "add_sat",
        "sub_sat",
        "hadd",
        "rhadd",
        "rotate",
        "mul_hi",
        "abs_diff",
        "abs",
        *arities,
    )
    name = scope.pick(*(each for each in names if each not in scope.draft.without))
    if name == "abs":  # LLVM takes that of the least integer for undefined.
        return converted(
            f"abs({_exactly(type, f'{expression(scope, type, depth)} | {_constant(type, 1)}')})",
            type.unsigned,
            type,
        )
    text = _call(scope, name, depth, *[type] * arities.get(name, 2))
    return converted(text, type.unsigned, type) if name == "abs_diff" else text


@INTEGER_RULES.rule(1)
def product_of_24_bits(scope, type, depth):
    require(type.bits == 32)
    factors = ", ".join(f"{expression(scope, type, depth)} >> {scope.pick(18, 20)}" for _ in range(2))
    return scope.pick(f"mul24({factors})", f"mad24({factors}, {expression(scope, type, depth)} >> 2)")


@INTEGER_RULES.rule(1)
def upsample(scope, type, depth):
    require(type.bits > 8)
    half = INTEGERS[INTEGERS.index(type.scalar) - 2].with_lanes(type.lanes)
    return _call(scope, "upsample", depth, half, half.unsigned)


@INTEGER_RULES.rule(2)
def saturation(scope, type, depth):
    return _call(scope, f"convert_{type}_sat", depth, scope.integer(type.lanes))


@INTEGER_RULES.rule(2)
def reinterpretation(scope, type, depth):
    require(type.lanes != 3)
    fitting = [each.with_lanes(lanes) for each in INTEGERS for lanes in (1, 2, 4, 8, 16)]
    return _call(
        scope, f"as_{type}", depth, scope.pick(*(each for each in fitting if each.size == type.size))
    )


@INTEGER_RULES.rule(3)
def from_float(scope, type, depth):
    require(FLOAT in scope.draft.scalars)
    value = _exact_float(scope, FLOAT.with_lanes(type.lanes), depth)
    if type.bits == 32 and scope.maybe(0.2):
        return f"as_{type}(fabs({value}) + 1.0f)"  # Vulkan may give a zero either sign, even from `fabs`.
    if type.lanes == 1 and scope.maybe():
        return f"(({type})(int){value})"
    return f"convert_{type}_sat{scope.pick(*ROUNDINGS)}({value})"


@INTEGER_RULES.rule(1)
def work_item(scope, type, _):
    require(type.lanes == 1)
    return f"(({type}){scope.pick(*_QUERIES)}({scope.pick(0, 0, 0, 1, 2)}))"


# Floats.


def _exact_float(scope, type, depth):
    """It may be too large or too fine to store."""
    a, b, c = (expression(scope, type, depth) for _ in range(3))
    forms = [f"({a} + {b})", f"({a} - {b})", f"({a} * {b})", f"({a} * {b} + {c})", f"({a} * 0.125f)"]
    if type.lanes == 1 and scope.maybe(0.15):
        return _call(scope, "dot", depth, *[FLOAT.with_lanes(scope.pick(2, 3, 4))] * 2)
    return scope.pick(*forms, f"mad({a}, {b}, {c})", f"fma({a}, {b}, {c})")


@FLOAT_RULES.rule(10)
def float_arithmetic(scope, type, depth):
    rounded = f"{scope.pick('floor', 'ceil', 'trunc', 'rint', 'round')}({_exact_float(scope, type, depth)})"
    return f"clamp({rounded}, -{FLOAT_LIMIT}.0f, {FLOAT_LIMIT}.0f)"


@FLOAT_RULES.rule(6)
def float_builtin(scope, type, depth):
    if scope.maybe():
        return _call(scope, scope.pick("fmin", "fmax", "min", "max", "step"), depth, type, type)
    return f"({_call(scope, scope.pick('fabs', '-', 'sign', 'floor'), depth, type)})"


@FLOAT_RULES.rule(4)
def quarters(scope, type, depth):
    given = scope.pick(CHAR, UCHAR).with_lanes(type.lanes)
    return f"({converted(expression(scope, given, depth), given, type)} * 0.25f)"


# Both.


@ANY_RULES.rule(4)
def conversion(scope, type, depth):
    given = scope.number().with_lanes(type.lanes)
    return converted(expression(scope, given, depth), given, type)


@ANY_RULES.rule(3)
def choice(scope, type, depth):
    one, other = expression(scope, type, depth), expression(scope, type, depth)
    if scope.maybe(0.3):
        return f"select({one}, {other}, {expression(scope, scope.pick(type.signed, type.unsigned), depth)})"
    if type.lanes > 1 and scope.maybe():
        return f"({expression(scope, type.signed, depth)} ? {one} : {other})"
    return _exactly(type, f"{test(scope, depth)} ? {one} : {other}")


@ANY_RULES.rule(1)
def clamped(scope, type, depth):
    low = scope.chance.randint(0 if type.is_unsigned else -100, 50)
    bounds = (_constant(scope.pick(type, type.scalar), low), scope.chance.randint(low, 127))
    return (
        f"clamp({expression(scope, type, depth)}, {bounds[0]}, {bounds[0].rpartition('(')[0]}({bounds[1]}))"
    )


@ANY_RULES.rule(5)
def vector_literal(scope, type, depth):
    require(type.lanes > 1)
    parts, left = [], type.lanes
    while left:
        fitting = [each for each in (1, 1, *LANES) if each <= left and each < type.lanes]
        lanes = scope.pick(*fitting[-3:])
        parts.append(expression(scope, type.with_lanes(lanes), depth - 1))
        left -= lanes
    return f"(({type})({', '.join(parts)}))"


@ANY_RULES.rule(3)
def lanes_of_vector(scope, type, depth):
    lanes = scope.pick(*(each for each in scope.draft.lanes if each > 1))
    return f"({expression(scope, type.with_lanes(lanes), depth)}).{swizzle(scope, lanes, type.lanes)}"


@ANY_RULES.rule(1)
def shuffle(scope, type, depth):
    require(type.lanes not in (1, 3))
    given = [type.with_lanes(scope.pick(2, 4, type.lanes))] * scope.pick(1, 2)
    return _call(scope, ("shuffle", "shuffle2")[len(given) - 1], depth, *given, type.unsigned)


def vector_in_array(scope, type, is_written=False):
    """The offset and pointer for `vloadN` or `vstoreN`."""

    def fits(place):
        array = place.type
        is_long = isinstance(array, Array) and array.element == type.scalar and array.count >= type.lanes
        return is_long and not (is_written and place.is_const)

    require(type.lanes > 1)
    place = find(scope, fits)
    if scope.maybe():
        return f"{index(scope, place.type.count // type.lanes)}, &{place.element(0).text}"
    return f"0, &{place.element(index(scope, place.type.count - type.lanes + 1)).text}"


@ANY_RULES.rule(8)
def vector_load(scope, type, _):
    return f"vload{type.lanes}({vector_in_array(scope, type)})"


# Conditions.


@TEST_RULES.rule(8)
def comparison(scope, depth):
    type = scope.number().scalar
    other = type if type.is_float or scope.maybe(0.7) else scope.integer()
    return f"{expression(scope, type, depth)} {scope.pick(*COMPARISONS)} {expression(scope, other, depth)}"


@TEST_RULES.rule(5)
def bit_test(scope, depth):
    return f"{scope.pick('', '!')}({any_integer(scope, depth)} & {scope.pick(1, 2, 3, 4, 16)})"


@TEST_RULES.rule(3)
def logic(scope, depth):
    require(depth > 0)
    return f"({test(scope, depth - 1)} {scope.pick('&&', '||')} {test(scope, depth - 1)})"


@TEST_RULES.rule(1)
def any_or_all(scope, depth):
    lanes = scope.pick(*(each for each in scope.draft.lanes if each > 1))
    return _call(scope, scope.pick("any", "all"), depth, scope.integer(lanes).signed)
