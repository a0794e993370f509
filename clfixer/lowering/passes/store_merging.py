"""Merges stores to neighbouring bytes into one `vstore`: only part of a word costs atomics."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from clfixer.core.arithmetic import fold
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.ir.types import UINT, VOID, vector
from clfixer.lowering.rewriter import Pass

_WIDTHS = (8, 4, 3, 2)


class _Store(NamedTuple):
    """`pointer[start + distance] = value`"""

    base: tuple[object, object]
    """The variables of the pointer and of the start, if there is one."""
    distance: int
    statement: Code


class StoreMerging(Pass):
    needs_any = (features.SMALL_STORE,)
    needs_absent = features.UNPREPARED

    def visit(self, code: Code) -> Code:
        if not isinstance(code, ir.Statement):
            return code
        code = self.descend(code)
        return code.but(children=_merged(code.children)) if isinstance(code, ir.Block) else code


def _merged(statements: Sequence[Code]) -> Iterator[Code]:
    stores = list(map(_store, statements))
    at = 0
    while at < len(statements):
        runs = (_run(stores[at : at + width], width) for width in _WIDTHS if stores[at])
        run = next(filter(None, runs), [])
        yield _vector_store(run).but(line=statements[at].line) if run else statements[at]
        at += len(run) or 1


def _store(code: Code) -> _Store | None:
    if not (isinstance(code, ir.Assign) and code.operator == "=" and features.is_small_store(code)):
        return None
    place, value = code.children
    pointer, index = place.children
    start, distance = None, _constant(index)
    if isinstance(index, ir.Name):
        start, distance = index.variable, 0
    elif isinstance(index, ir.Binary) and index.operator == "+" and isinstance(index.operand, ir.Name):
        start, distance = index.operand.variable, _constant(index.children[1])
    if not isinstance(pointer, ir.Name) or "volatile" in pointer.type.qualifiers:
        return None
    if distance is None or (start and start.space != "private") or not _is_independent(value, place.space):
        return None
    return _Store((pointer.variable, start), distance, code)


def _constant(code: Code) -> int | None:
    if isinstance(code, ir.Implicit) and code.type.bits >= 32:
        return _constant(code.operand)
    if isinstance(code, ir.Binary):
        left, right = map(_constant, code.children)
        value = None if left is None or right is None else fold(left, code.operator, right)
    else:
        value = code.value if isinstance(code, ir.Integer) else None
    return value if value is not None and 0 <= value < 1 << 16 else None


def _is_independent(value: Code, space: str) -> bool:
    """Whether the value has no side effect, and no store to that address space can change it."""
    return not any(
        isinstance(each, (ir.Write, ir.FunctionCall, ir.StatementValue))
        or (each.is_place and each.space in (space, "generic"))
        or (isinstance(each, ir.Call) and any(argument.type.is_pointer for argument in each.children))
        for each in value.walk()
    )


def _run(stores: list[_Store | None], width: int) -> list[_Store]:
    """The stores in the order of their addresses; none unless there are `width` of them without a gap."""
    run = sorted(filter(None, stores), key=lambda store: store.distance)
    starts = {(store.base, store.distance - at) for at, store in enumerate(run)}
    return run if len(run) == width and len(starts) == 1 else []


def _vector_store(run: list[_Store]) -> Code:
    first = run[0].statement
    value = build.join(vector(first.type, len(run)), [store.statement.children[1] for store in run])
    return build.call(f"vstore{len(run)}", VOID, value, build.number(0, UINT), build.address(first.operand))
