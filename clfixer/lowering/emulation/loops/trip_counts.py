"""Counts the trips of a `for` loop, by running its head on the integers that are known."""

from clfixer.core.arithmetic import fold, wrap
from clfixer.lowering.emulation.loops.variables import Variables, parts, target, written
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Variable

Values = dict[Variable, int]


class TripCounter:
    """For the loops of one function."""

    def __init__(self, variables: Variables) -> None:
        self._unfollowed = variables.unfollowed
        self._constants: Values = {}
        for each in variables.definitions:
            value = _stored(each, self._constants)
            if value is not None and each.variable not in variables.changing:
                self._constants[each.variable] = value

    def count(self, loop: ir.For, most: int) -> int | None:
        """None if unknown or over `most`. Jumps in the body are not looked at."""
        start, condition, step, body = loop.children
        known = dict(self._constants)
        unfollowed = self._unfollowed | written(body)
        _run(start, known, unfollowed)
        for trips in range(most + 1):
            goes_on = value_of(condition, known)
            if not goes_on:
                return None if goes_on is None else trips
            _run(step, known, unfollowed)
        return None


def _run(code: Code, known: Values, unfollowed: set[Variable]) -> None:
    for part in parts(code):
        variable, value = target(part), _stored(part, known)
        for each in written(part):
            known.pop(each, None)
        if variable and value is not None and variable not in unfollowed:
            known[variable] = value


def value_of(code: Code, known: Values) -> int | None:
    """None if it is unknown or undefined, or if evaluating it may have an effect."""
    if isinstance(code, (ir.OpaqueZero, ir.FreshZero)):
        return 0
    if isinstance(code, ir.Name):
        return known.get(code.variable)
    if isinstance(code, ir.Integer):
        return _fitted(code.value, code)
    if not isinstance(code, (ir.Conversion, ir.Unary, ir.Binary, ir.Conditional)):
        return None
    values = []
    for child in code.children:
        if (value := value_of(child, known)) is None:
            return None
        values.append(value)
    if isinstance(code, ir.Binary):
        return _folded(values[0], code.operator, values[1], code)
    if isinstance(code, ir.Unary):
        [value] = values
        return _fitted({"+x": value, "-x": -value, "~x": ~value, "!x": int(not value)}[code.operator], code)
    return _fitted(values[1 if values[0] else 2] if isinstance(code, ir.Conditional) else values[0], code)


def _folded(left: int, operator: str, right: int, code: Code) -> int | None:
    if operator in ("&&", "||"):
        return int(bool(left and right if operator == "&&" else left or right))
    # The operands may differ in sign, and one would then be converted.
    is_signed = all(each.type.signed for each in code.children)
    return _fitted(fold(left, operator, right), code) if is_signed or min(left, right) >= 0 else None


def _fitted(value: int | None, code: Code) -> int | None:
    """The value if the type holds it. Only 32 bits count, since a `size_t` may have no more."""
    type = code.type
    if value is None or not type.bits or type.is_vector:
        return None
    return value if wrap(value, min(type.bits, 32), type.signed) == value else None


def _stored(code: Code, known: Values) -> int | None:
    """The value that a step gives its target."""
    variable = target(code)
    if variable is None:
        return None
    given = 1 if isinstance(code, ir.Step) else value_of(code.children[-1], known)
    if not isinstance(code, ir.Write) or code.operator == "=" or given is None:
        return _fitted(given, code)
    operator = code.operator[1] if isinstance(code, ir.Step) else code.operator[:-1]
    return _folded(known[variable], operator, given, code) if variable in known else None
