"""Finds a call of a built-in whose argument types fit no one overload best, which compilers refuse."""

from collections.abc import Iterator

from clfixer.analysis.values.intervals import within
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Node, Type, TypeKind, Unit
from clfixer.frontend.builtins.families import INTEGER_FUNCTIONS, has_mixed_parameters
from clfixer.rules.diagnostics import errors_with, explained, quoted_name
from clfixer.rules.operands import casting, missing_number_type, refused_arguments
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_SUFFIXES = {"float": b".0f", "double": b".0", "uint": b"u"}


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for error in errors_with(unit, "' is ambiguous"):
        name = quoted_name(error)
        if name.startswith("atom_") or missing_number_type(unit, error, target):
            continue  # The form that fits is one of an extension which the target lacks.
        calls = refused_arguments(unit, error)
        is_plain = len(calls) == 1 and not has_mixed_parameters(name)
        fix = _fix(unit, name, calls[0]) if is_plain else None
        message = f"the types of the arguments fit no one form of `{name}` best"
        yield explained(error, message, fix or "not fixed: cast the arguments to one type")
    for error in errors_with(unit, "scalar operand type has greater rank"):
        if not missing_number_type(unit, error, target):
            message = "a vector cannot be combined with a scalar of a wider type than its components'"
            yield explained(error, message, "not fixed: cast the one or convert the other")


def _fix(unit: Unit, name: str, arguments: list[Node]) -> Fix | None:
    """Converts the other arguments to the type of the floats, or else to that of the integer variables."""
    if not all(each.type.opencl_name for each in arguments):
        return None
    floats = [each for each in arguments if each.type.scalar.kind == TypeKind.FLOAT]
    leading = floats or [each for each in arguments if each.constant is None and name in INTEGER_FUNCTIONS]
    types = {str(each.type.scalar.opencl_name): each.type.scalar for each in leading}
    if len(types) > 1 or (not types and name in INTEGER_FUNCTIONS):
        return None
    wanted, type = next(iter(types.items()), ("float", None))
    others = [each for each in arguments if each.type.scalar.opencl_name != wanted]
    is_exact = type is not None and all(_fits(each.constant, type) for each in others)
    if any(each.type.is_vector for each in others) or (type and type.integer_bits and not is_exact):
        return None
    assumption = None if is_exact else f"the call is meant to work on `{wanted}` values"
    edits = [edit for each in others for edit in _converted(unit, each, wanted)]
    return Fix.of_all(f"convert the arguments to `{wanted}`", edits, assumption, basis=Basis.CONSTANTS)


def _fits(value: int | None, type: Type) -> bool:
    exact = 1 << (11 if type.float_bits == 16 else 24)
    limits = (-exact, exact) if type.kind == TypeKind.FLOAT else type.limits
    return value is not None and within((value, value), limits)


def _converted(unit: Unit, argument: Node, wanted: str) -> list[Edit | None]:
    digits = unit.spellings.plain(argument)
    if digits and wanted in _SUFFIXES and digits.text == str(argument.constant).encode():
        return [Edit.after(digits, _SUFFIXES[wanted])]
    return casting(unit, argument, wanted)


RULE = Rule("mixed-arguments", check, fixable=True)
