"""Finds the sizes of a kernel template's shared arrays, which only its instances have."""

from collections.abc import Iterator

from clfixer.frontend import cursors, libclang
from clfixer.frontend.clang_tree import Tree, cursor_of
from clfixer.frontend.hip.types import PlacedType
from clfixer.frontend.libclang import Cursor
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import Kind, Node, Type
from clfixer.frontend.unit import Unit

_SHARED = Prefilter.word("__shared__", "shared")


def size_shared_arrays(unit: Unit, tree: Tree) -> None:
    """Gives each array the type that it has in the launched instance that needs the most."""
    for kernel in unit.kernels:
        declared = unit.search(_SHARED, kernel) if cursor_of(kernel).kind == cursors.FUNCTION_TEMPLATE else []
        variables = [each for node in declared if node.kind == Kind.DECLARATION for each in node.children]
        instances = [dict(_variables(tree, each)) for each in _launched(unit, kernel)] if variables else []
        largest = max(instances, key=lambda types: sum(type.size for type in types.values()), default={})
        for variable in variables:
            type = largest.get(libclang.cursor_position(cursor_of(variable)).raw)
            if type and variable.type.size < 0 and variable.type.space == "local":
                variable.type = PlacedType(type, lambda: "local", lambda: "generic")


def _launched(unit: Unit, kernel: Node) -> Iterator[Cursor]:
    for function in unit.host_functions:
        for node in unit.search(Prefilter.word(kernel.name), function):
            if node.kind == Kind.NAME and node.declaration is kernel:
                instance = libclang.cursor_definition(libclang.cursor_referenced(cursor_of(node)))
                yield from [instance] * (instance.kind in cursors.FUNCTIONS)


def _variables(tree: Tree, parent: Cursor) -> Iterator[tuple[int, Type]]:
    """Each one's place in the text, which an instance shares with its template, and its type."""
    for cursor in tree.list_children(parent):
        if cursor.kind == cursors.VARIABLE:
            yield libclang.cursor_position(cursor).raw, tree.types.of(libclang.cursor_type(cursor))
        elif cursor.kind in cursors.STATEMENTS:
            yield from _variables(tree, cursor)
