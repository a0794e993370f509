"""`p[0] = a; p[1] = b; p[2] = c;` on small integers as one store. Each part of a word costs two atomics."""

import re
from typing import NamedTuple

from clfixer.frontend.tree import Kind, TypeKind
from clfixer.lowering import build
from clfixer.lowering.code import Code, Variable
from clfixer.lowering.rewriter import Rewriter
from clfixer.lowering.types import UINT, VOID, vector

_LONGEST = 4
_SYNCHRONISES = re.compile("group|barrier|fence")


class _Store(NamedTuple):
    pointer: Variable
    position: int


class StoreRuns(Rewriter):
    def visit(self, code: Code) -> Code:
        code = self.descend(code)
        if code.kind != Kind.BLOCK:
            return code
        runs: list[list[Code]] = []
        awaited = None
        for statement in code.children:
            store = _movable_store(statement)
            if store and store == awaited and len(runs[-1]) < _LONGEST:
                runs[-1].append(statement)
            else:
                runs.append([statement])
            awaited = store and store._replace(position=store.position + 1)
        return code if len(runs) == len(code.children) else code.but(children=list(map(_joined, runs)))


def _movable_store(statement: Code) -> _Store | None:
    if statement.kind != Kind.ASSIGN or statement.text != "=" or statement.operand.kind != Kind.SUBSCRIPT:
        return None
    place, value = statement.children
    base, index = place.children
    if base.kind != Kind.NAME or index.kind != Kind.INTEGER or not base.type.is_pointer:
        return None
    is_small = place.type.bits in (8, 16) and not place.type.is_vector
    is_plain = base.type.space == "global" and "volatile" not in base.type.qualifiers
    if is_small and is_plain and all(map(_is_blind_to_buffers, value.walk())):
        return _Store(base.variable, index.value)
    return None


def _is_blind_to_buffers(code: Code) -> bool:
    """Whether it has no effect, and is the same before and after a store to global memory."""
    if code.kind == Kind.CALL:
        takes_numbers = all(
            each.type.scalar.kind in (TypeKind.INTEGER, TypeKind.FLOAT) for each in code.children
        )
        return takes_numbers and not code.function and not _SYNCHRONISES.search(code.text)
    if code.is_write or code.kind == Kind.STATEMENT_VALUE:
        return False
    return not code.is_place or code.space in ("private", "local", "constant")


def _joined(run: list[Code]) -> Code:
    if len(run) == 1:
        return run[0]
    first = run[0].operand
    lanes = [build.convert(statement.children[1], first.type) for statement in run]
    value = build.join(vector(first.type, len(run)), lanes)
    start = build.binary(first.operand, "+", first.children[1])
    return build.call(f"vstore{len(run)}", VOID, value, build.number(0, UINT), start).but(line=run[0].line)
