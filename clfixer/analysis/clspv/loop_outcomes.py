"""Finds the test that asks how a loop ended. The optimiser sends each exit straight to its own arm."""

import operator
from collections.abc import Callable, Iterator

from clfixer.analysis.pointers.points_to import is_dereference
from clfixer.analysis.syntax.call_graph import CallGraph, is_builtin
from clfixer.analysis.syntax.jumps import neighbours
from clfixer.analysis.syntax.program_order import ProgramOrder, statements_in
from clfixer.analysis.syntax.reachability import evaluated_uses
from clfixer.analysis.syntax.structural_equality import is_same
from clfixer.frontend import LOOPS, Kind, Node, TypeKind, Unit

_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_JUMPS = (Kind.RETURN, Kind.BREAK, Kind.CONTINUE, Kind.GOTO)


def is_work(node: Node) -> bool:
    """Whether the optimiser needs a branch to skip it, since it cannot do it anyway and drop the result."""
    if node.kind == Kind.CALL:
        return not is_builtin(node) or node.type.kind == TypeKind.VOID or node.name.startswith("atom")
    if node.operation in ("/", "%"):
        return node.type.kind == TypeKind.INTEGER and node.operand.constant is None
    is_store = node.is_write and node.children[0].bare.kind != Kind.NAME
    return node.kind in (*LOOPS, Kind.IF) or is_store or is_dereference(node)


def tests_of_result(unit: Unit, loop: Node) -> Iterator[Node]:
    """For a loop that a `return` leaves: the callers' tests that have work to do if it ran out."""
    last = [each for each in neighbours(loop)[1][-1:] if each.kind == Kind.RETURN and each.children]
    value = last[0].operand.constant if last else None
    if value is None or loop.function is None:
        return
    for call in unit.analysis(CallGraph).calls_to[loop.function]:
        variable = _assigned(call)
        for use in evaluated_uses(unit, variable) if variable else [call]:
            yield from _working_test(use, value)


def tests_of_flags(unit: Unit, loop: Node, jump: Node) -> Iterator[Node]:
    """The same for a `break`, and the variables that are set just before it."""
    for store in neighbours(jump)[0]:
        variable = _assigned(store.children[1]) if store.operator == "=" else None
        if variable is None:
            continue
        earlier = (each.children[1] for each in neighbours(loop)[0] if _is_store_to(each, variable))
        start = [variable.initializer, *earlier][-1]
        if start and start.constant is not None:
            for use in _uses_after(unit, variable, loop):
                yield from _working_test(use, start.constant)


def tests_of_counter(unit: Unit, loop: Node, condition: Node) -> Iterator[Node]:
    """The same for tests that compare the sides of the loop's condition again, as `i == n` after `i < n`."""
    while condition.bare.operator == "&&":
        condition = condition.bare.children[0]
    if condition.bare.operator not in _COMPARISONS:
        return
    counter, limit = (each.bare for each in condition.bare.children)
    past = {"<=": 1, ">=": -1}.get(condition.bare.operator, 0)

    def distance(node: Node) -> int | None:
        if node.constant is not None and limit.constant is not None:
            return node.constant - limit.constant
        return 0 if is_same(node.bare, limit) else None

    for use in _uses_after(unit, counter.declaration, loop) if counter.declaration else ():
        yield from _working_test(use, past, distance)


def _uses_after(unit: Unit, variable: Node, loop: Node) -> list[Node]:
    """Up to the first that gives it another value, or to another loop, past which no exit is followed."""
    order, found = unit.analysis(ProgramOrder), []
    for use in evaluated_uses(unit, variable):
        if use.function is loop.function and order.precedes(loop, use):
            between = (each for each in neighbours(loop)[1] if order.precedes(each, use))
            is_stored = use.user and use.user.is_write and use.user.children[0].bare is use
            if is_stored or any(part.kind in LOOPS for each in between for part in each.walk()):
                break
            found.append(use)
    return found


def _assigned(value: Node) -> Node | None:
    """The variable that is given the value."""
    user = value.user
    if user and user.operator == "=" and user.children[0].bare.kind == Kind.NAME:
        return user.children[0].bare.declaration
    return user if user and user.kind == Kind.VARIABLE else None


def _is_store_to(statement: Node, variable: Node) -> bool:
    return statement.operator == "=" and _assigned(statement.children[1]) is variable


def _working_test(
    node: Node, value: int, value_of: Callable[[Node], int | None] = lambda node: node.constant
) -> Iterator[Node]:
    """The `if` or `?:` that the node decides, if that value leads to work that the other outcome skips."""
    while (user := node.user) and user.kind not in (Kind.IF, Kind.CONDITIONAL):
        if user.operator in _COMPARISONS:
            left, right = (value if each.bare is node else value_of(each) for each in user.children)
            if left is None or right is None:
                return
            value = _COMPARISONS[user.operator](left, right)
        elif user.operator == "!x":
            value = not value
        elif user.operator not in ("&&", "||"):
            return
        node = user
    if user and user.children[0].bare is node:
        then, otherwise = ([each for arm in arms for each in statements_in(arm)] for arms in _arms(user))
        taken, other = (then, otherwise) if value else (otherwise, then)
        if any(is_work(part) for each in taken for part in each.walk()) or (
            other and other[-1].kind in _JUMPS
        ):
            yield user


def _arms(test: Node) -> tuple[list[Node], list[Node]]:
    return test.children[1:2], test.children[2:]
