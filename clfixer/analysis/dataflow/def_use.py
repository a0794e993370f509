"""Finds the writes of each variable once, so that all analyses agree on what can change it."""

from functools import lru_cache

from clfixer.analysis.syntax.places import access
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import WRITES, Kind, Node, TypeKind
from clfixer.frontend.unit import Unit

_DECLARATIONS = frozenset({Kind.VARIABLE, Kind.TYPEDEF, Kind.ENUMERATOR})
_UPDATE_SIGNS = sorted({operator.strip("x") for operator in WRITES} - {"="})
# These yield their operand itself, not its value.
_LVALUE_PREFIXES = ("__extension__", "__real", "__real__", "__imag", "__imag__")
_AFTER_DECLARATORS = (";", "}", "__attribute__", "__attribute", "asm", "__asm", "__asm__")


def changing_uses(unit: Unit, variable: Node) -> list[Node]:
    """The names that write a function's variable or parameter, or let its address escape, in source order."""
    return unit.analysis(DefUse).changes(variable)


def is_never_changed(unit: Unit, variable: Node) -> bool:
    """Whether it keeps the value that its initialiser or its caller gave it."""
    return not changing_uses(unit, variable)


class DefUse:
    """A table for each function, filled one name at a time, since most variables are never asked about."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._tables: dict[tuple[Node | None, Prefilter], dict[Node | None, list[Node]]] = {}

    def changes(self, variable: Node) -> list[Node]:
        """This also builds the tree down to the variable's declaration, which gives that its parent."""
        return self._namesakes(variable).get(variable, [])

    def is_shadowed(self, variable: Node) -> bool:
        """Whether its function declares another variable, type or enumerator with its name."""
        return any(each is not variable for each in self._namesakes(variable))

    def _namesakes(self, variable: Node) -> dict[Node | None, list[Node]]:
        """The changes of each declaration in the function that has the variable's name."""
        name, type = variable.name, variable.type
        # An array gives its address away wherever it is named, and C++ can bind a reference anywhere.
        if type.kind == TypeKind.ARRAY or self._unit.has_references or not name:
            prefilter = Prefilter.word(name)
        else:
            prefilter = _lvalue_contexts(name, has_parts=type.is_vector or type.is_aggregate)
        table = self._tables.get((variable.owner, prefilter))
        if table is None:
            table = self._tables[variable.owner, prefilter] = {}
            for node in dict.fromkeys(map(_operand_or_self, self._unit.search(prefilter, variable.owner))):
                if node.kind in _DECLARATIONS and node.name == name:
                    table.setdefault(node, [])
                elif node.kind == Kind.NAME and node.name == name and access(node)[0] != "read":
                    table.setdefault(node.declaration, []).append(node)
        return table


def _operand_or_self(node: Node) -> Node:
    """A search for an operator's sign need not lead on to its operand."""
    return node.children[0].bare if node.is_write or node.kind == Kind.UNARY else node


@lru_cache(maxsize=1024)
def _lvalue_contexts(name: str, *, has_parts: bool) -> Prefilter:
    """Where C's grammar lets a name be declared or stay an lvalue. Beside any other token it is loaded.

    A closing bracket or a comma covers `(x)`, `asm` operands, `_Generic` and built-ins that take an lvalue.
    """
    return (
        Prefilter.word(name).followed_by("=", ")", ",", *_AFTER_DECLARATORS, *(".", "[") * has_parts)
        | Prefilter.sign(*_UPDATE_SIGNS).preceded_by(name)
        | (Prefilter.sign("&", "++", "--") | Prefilter.word(*_LVALUE_PREFIXES)).followed_by(name)
    )
