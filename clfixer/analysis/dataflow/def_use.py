"""Finds the writes of each variable once, so that all analyses agree on what can change it."""

from functools import lru_cache

from clfixer.analysis.syntax.places import access
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import WRITES, Kind, Node, TypeKind
from clfixer.frontend.unit import Unit

_UPDATE_SIGNS = sorted({operator.strip("x") for operator in WRITES} - {"="})
# These yield their operand itself, not its value.
_LVALUE_PREFIXES = ("__extension__", "__real", "__real__", "__imag", "__imag__")
_DECLARATOR_SUFFIXES = ("__attribute__", "__attribute", "asm", "__asm", "__asm__")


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
        # An array gives its address away wherever it is named, and C++ can bind a reference anywhere.
        is_anywhere = variable.type.kind == TypeKind.ARRAY or self._unit.has_references
        prefilter = Prefilter.word(variable.name) if is_anywhere else _lvalue_contexts(variable.name)
        table = self._tables.get((variable.owner, prefilter))
        if table is None:
            table = self._tables[variable.owner, prefilter] = {}
            found = self._unit.search(prefilter, variable.owner)
            names = (node.children[0].bare if node.is_write else node for node in found)
            for name in dict.fromkeys(node for node in names if node.kind == Kind.NAME):
                if name.name == variable.name and access(name)[0] != "read":
                    table.setdefault(name.declaration, []).append(name)
        return table.get(variable, [])


@lru_cache(maxsize=1024)
def _lvalue_contexts(name: str) -> Prefilter:
    """Where C's grammar lets a name be declared or stay an lvalue. Beside any other token it is loaded.

    A closing bracket or a comma covers `(x)`, `asm` operands, `_Generic` and built-ins that take an lvalue.
    """
    word = Prefilter.word(name)
    return (
        word.followed_by("=", ".", "[", ")", ",", ";", *_DECLARATOR_SUFFIXES)
        | word.preceded_by("&", *_LVALUE_PREFIXES)
        | Prefilter.sign(*_UPDATE_SIGNS).preceded_by(name)
        | Prefilter.sign("++", "--").followed_by(name)
    )
