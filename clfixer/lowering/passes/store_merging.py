"""Stores to neighbouring bytes become one `vstore`: part of a word costs two atomics, a whole word none."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clfixer.frontend.tree import Kind
from clfixer.lowering.ir import build
from clfixer.lowering.ir.nodes import STATEMENTS, Code
from clfixer.lowering.ir.rewriter import Rewriter
from clfixer.lowering.ir.types import UINT, VOID, vector

_WIDTHS = (8, 4, 3, 2)


class _Store(NamedTuple):
    """`pointer[start + distance] = value`"""

    base: tuple[object, object]
    """The variables of the pointer and of the start, if there is one."""
    distance: int
    statement: Code


class StoreMerging(Rewriter):
    def visit(self, code: Code) -> Code:
        if code.kind not in STATEMENTS:
            return code
        code = self.descend(code)
        return code.but(children=list(_merged(code.children))) if code.kind == Kind.BLOCK else code


def _merged(statements: Sequence[Code]) -> Iterator[Code]:
    stores = list(map(_store, statements))
    at = 0
    while at < len(statements):
        runs = (_run(stores[at : at + width], width) for width in _WIDTHS if stores[at])
        run = next(filter(None, runs), None)
        yield _vector_store(run).but(line=statements[at].line) if run else statements[at]
        at += len(run) if run else 1


def _store(statement: Code) -> _Store | None:
    if statement.text != "=" or statement.operand.kind != Kind.SUBSCRIPT:
        return None
    (place, value), type = statement.children, statement.type
    pointer, index = place.children
    is_shared = pointer.type.space in ("global", "local") and "volatile" not in pointer.type.qualifiers
    if not (is_shared and pointer.kind == Kind.NAME and 0 < type.bits < 32 and not type.is_vector):
        return None
    start, distance = None, _constant(index)
    if index.kind == Kind.NAME and distance is None:
        start, distance = index.variable, 0
    elif index.text == "+" and index.operand.kind == Kind.NAME and distance is None:
        start, distance = index.operand.variable, _constant(index.children[1])
    if distance is None or (start and start.space != "private") or not _is_independent(value, place.space):
        return None
    return _Store((pointer.variable, start), distance, statement)


def _constant(code: Code) -> int | None:
    if code.kind == Kind.IMPLICIT and code.type.bits >= 32:
        return _constant(code.operand)
    if code.kind == Kind.BINARY:
        left, right = map(_constant, code.children)
        value = None if left is None or right is None else build.folded(left, code.text, right)
    else:
        value = code.value if code.kind == Kind.INTEGER else None
    return value if value is not None and 0 <= value < 1 << 16 else None


def _is_independent(value: Code, space: str) -> bool:
    """Whether it has no effect, and no store to that address space can change it."""
    return not any(
        each.is_write
        or each.function
        or each.kind == Kind.STATEMENT_VALUE
        or (each.is_place and each.space in (space, "generic"))
        or (each.kind == Kind.CALL and any(argument.type.is_pointer for argument in each.children))
        for each in value.walk()
    )


def _run(stores: list[_Store | None], width: int) -> list[_Store] | None:
    """In the order of their addresses, if they leave no gap."""
    run = sorted(filter(None, stores), key=lambda store: store.distance)
    is_whole = len(run) == width and len({store.base for store in run}) == 1
    return (
        run
        if is_whole and all(each.distance == run[0].distance + at for at, each in enumerate(run))
        else None
    )


def _vector_store(run: list[_Store]) -> Code:
    first = run[0].statement
    value = build.join(vector(first.type, len(run)), [store.statement.children[1] for store in run])
    return build.call(f"vstore{len(run)}", VOID, value, build.number(0, UINT), build.address(first.operand))
