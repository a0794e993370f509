"""Helper functions. Each is written for its first call, and later calls find other arguments for it."""

from typing import NamedTuple

from whole_programs.c_types import Array, Number, Pointer, Record, Type
from whole_programs.expressions import ANY_RULES, converted, expression, find, test
from whole_programs.scopes import KERNEL_LIFETIME, PARAMETER_LIFETIME, Place, Scope, require
from whole_programs.statements import STATEMENTS, braced, checksums, statements
from whole_programs.values import checksum, value

_SPECIFIERS = ("", "", "static ", "static ", "static inline ", "__attribute__((noinline)) ")


class Function(NamedTuple):
    name: str
    result: Type | None
    parameters: list
    is_pure: bool
    """If not, its first parameter points to the caller's checksum."""


def _parameter(scope):
    if scope.maybe(0.3):
        return scope.number()
    place = scope.pick(*scope.places)
    return place.type if isinstance(place.type, Record) and scope.maybe() else scope.pointer_into(place)


def _scope_within(caller, parameters):
    """With the declarations of the parameters."""
    scope = Scope(caller.draft, depth=PARAMETER_LIFETIME, calls_deep=caller.calls_deep + 1)
    for table, _ in caller.draft.tables:
        scope.add(table)
    scope, declared = scope.inner(), []
    for type in parameters:
        # What it points to outlasts the call, and so may be returned. The parameter itself does not.
        reach = PARAMETER_LIFETIME if isinstance(type, Pointer) else KERNEL_LIFETIME
        declared.append(
            type.declare(scope.add(Place(scope.name("x"), type, lifetime=scope.depth, reach=reach)).text)
        )
    return scope, declared


def define(scope, result, declared, *body):
    """Returns the function's name."""
    name = scope.name("f")
    head = f"{name}({', '.join(declared)})"
    head = scope.pick(*_SPECIFIERS) + (result.declare(head) if result else f"void {head}")
    scope.draft.definitions.append((name, f"{head}\n{braced(*body)}"))
    return name


def _callable(scope, result, parameters, declared, is_pure, *body):
    scope.draft.functions.append(
        Function(define(scope, result, declared, *body), result, parameters, is_pure)
    )
    return scope.draft.functions[-1]


def _new_procedure(caller):
    require(caller.calls_deep < 3 and caller.draft.budget > 0)
    parameters = [_parameter(caller) for _ in range(caller.pick(1, 2, 2, 3))]
    result = caller.pick(None, caller.number(), *parameters)
    scope, declared = _scope_within(caller, parameters)
    by_value = [each for each in scope.places if each.lifetime and not isinstance(each.type, Array)]

    def leave():
        returned = f" {value(scope, result, 1, PARAMETER_LIFETIME)}" if result else ""
        return f"{{ *sum = h; return{returned}; }}"

    scope.jumps = (leave(),)
    known = len(scope.places)
    body = statements(scope, scope.pick(1, 2, 3, 4))
    ends = checksums(scope, by_value + scope.places[known:])
    return _callable(
        scope, result, parameters, ["uint *sum", *declared], False, "uint h = *sum;", body, *ends, leave()
    )


def _new_pure_function(caller, result):
    require(caller.calls_deep < 2 and len(caller.draft.functions) < 5)
    parameters = [_parameter(caller) for _ in range(caller.pick(1, 2))]
    scope, declared = _scope_within(caller, parameters)
    early = f"if ({test(scope)}) return {expression(scope, result, 1)};" if scope.maybe(0.3) else ""
    return _callable(scope, result, parameters, declared, True, early, f"return {expression(scope, result)};")


def _arguments(scope, function, depth):
    return [value(scope, each, depth, scope.depth) for each in function.parameters]


@STATEMENTS.rule(7)
def call(scope):
    known = [each for each in scope.draft.functions if not each.is_pure]
    function = scope.pick(*known) if known and scope.maybe(0.45) else _new_procedure(scope)
    text, result = f"{function.name}({', '.join(['&h', *_arguments(scope, function, 1)])})", function.result
    if result is None:
        return f"{text};"
    name = scope.name("r")
    if isinstance(result, Record) and scope.maybe(0.3):
        at = scope.chance.randrange(len(result.fields))
        if isinstance(member := result.fields[at], Number):
            return f"{{ {member} {name} = {text}.f{at}; {checksum(scope, Place(name, member))} }}"
    if not isinstance(result, Pointer) and scope.maybe(0.3):
        # The call may change what an index reads, so the place has none.
        place = find(scope, lambda each: each.type == result and not each.is_const and "[" not in each.text)
        return f"{place.text} = {text};"
    scope.declare(name, result)
    return f"{result.declare(name)} = {text};"


@ANY_RULES.rule(1.2)
def pure_call(scope, type, depth):
    known = [each for each in scope.draft.functions if each.is_pure and each.result.lanes == type.lanes]
    function = scope.pick(*known) if known and scope.maybe(0.7) else _new_pure_function(scope, type)
    return converted(
        f"{function.name}({', '.join(_arguments(scope, function, depth))})", function.result, type
    )
