"""Recognises `threadIdx.x`, its relatives and their usual sums, which analyses know as calls of built-ins."""

import re
from typing import NamedTuple

from clfixer.frontend import cursors, libclang
from clfixer.frontend.clang_tree import Tree
from clfixer.frontend.libclang import Cursor

_VARIABLES = ("threadIdx", "blockIdx", "blockDim", "gridDim")
_AXES = ("x", "y", "z")
_GLOBAL_ID = [["blockDim", "blockIdx"], ["threadIdx"]]
_GLOBAL_SIZE = [["blockDim", "gridDim"]]
_WRITTEN_AXIS = re.compile(rb"(?:\.\s*|\bhip\w+_)([xyz])\Z")


class Coordinate(NamedTuple):
    name: str
    """The variable's, or `get_global_id` or `get_global_size`."""
    axis: int
    variable: Cursor


def coordinate_of(tree: Tree, cursor: Cursor) -> Coordinate | None:
    """For `threadIdx.x`. Each toolkit has its own way to it: a field, a conversion operator or a property."""
    if cursor.kind == cursors.CALL:
        operator = libclang.cursor_referenced(cursor)
        if operator.kind != cursors.CONVERSION or not libclang.is_system(operator):
            return None
        cursor = _inside(tree, _inside(tree, cursor))
    if cursor.kind != cursors.MEMBER or (member := libclang.name_of(cursor)) not in (*_AXES, ""):
        return None
    whole = _inside(tree, cursor)
    name = libclang.name_of(whole) if whole.kind == cursors.NAME else ""
    if name not in _VARIABLES or not libclang.is_system(variable := libclang.cursor_referenced(whole)):
        return None
    axis = member or _property_name(tree, cursor)
    return Coordinate(name, _AXES.index(axis), variable) if axis else None


def global_coordinate_of(tree: Tree, cursor: Cursor) -> Coordinate | None:
    """For `blockIdx.x * blockDim.x + threadIdx.x` and `gridDim.x * blockDim.x`, in any order and brackets."""
    terms: list[list[Coordinate]] = []
    for term in _operands(tree, cursor, "+"):
        terms.append([])
        for factor in _operands(tree, term, "*"):
            if (coordinate := coordinate_of(tree, factor)) is None:
                return None
            terms[-1].append(coordinate)
    names = sorted(sorted(factor.name for factor in term) for term in terms)
    if names not in (_GLOBAL_ID, _GLOBAL_SIZE) or len({each.axis for term in terms for each in term}) > 1:
        return None
    return terms[0][0]._replace(name="get_global_id" if names == _GLOBAL_ID else "get_global_size")


def _operands(tree: Tree, cursor: Cursor, sign: str) -> list[Cursor]:
    """The two sides of this operator, or else the expression itself."""
    if cursor.kind != cursors.BINARY or cursors.operation_of(cursor)[1] != sign:
        return [cursor]
    return [_bare(tree, each) for each in tree.list_children(cursor)]


def _inside(tree: Tree, cursor: Cursor) -> Cursor:
    children = tree.list_children(cursor)
    return _bare(tree, children[0]) if children else cursor


def _bare(tree: Tree, cursor: Cursor) -> Cursor:
    while cursor.kind in (cursors.PAREN, cursors.UNEXPOSED) and len(inner := tree.list_children(cursor)) == 1:
        cursor = inner[0]
    return cursor


def _property_name(tree: Tree, cursor: Cursor) -> str:
    """libclang does not name a property, so it is read from the text. Empty if a macro hides it."""
    extent = libclang.cursor_extent(cursor)
    file, end = tree.shown_at(extent.position(extent.end))
    written = _WRITTEN_AXIS.search(file.code, max(0, end - 80), end) if file else None
    return written[1].decode() if written else ""
