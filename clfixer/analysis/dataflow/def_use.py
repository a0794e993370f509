"""Finds the writes of each variable once, so that all analyses agree on what can change it."""

from functools import lru_cache

from clfixer.analysis.syntax.places import access
from clfixer.core.lazy import LazyTable
from clfixer.frontend import WRITES, Kind, Node, Prefilter, TypeKind, Unit

_Table = dict[Node | None, set[Node]]
"""For each declaration, the names that change it."""

_DECLARATIONS = frozenset({Kind.VARIABLE, Kind.TYPEDEF, Kind.ENUMERATOR})
_UPDATE_SIGNS = sorted({operator.strip("x") for operator in WRITES} - {"="})
_LVALUE_PREFIXES = ("__extension__", "__real", "__real__", "__imag", "__imag__")
_LVALUE_OPERATORS = Prefilter.sign("&", *_UPDATE_SIGNS) | Prefilter.word(*_LVALUE_PREFIXES)
"""All that take an lvalue, except `=`, which is in nearly every statement."""
_AFTER_DECLARATORS = (";", "}", "__attribute__", "__attribute", "asm", "__asm", "__asm__")


def changing_uses(unit: Unit, variable: Node) -> list[Node]:
    """The names that write a function's variable or parameter, or let its address escape, in source order."""
    return unit.analysis(DefUse).changes[variable]


def is_never_changed(unit: Unit, variable: Node) -> bool:
    """Whether it keeps the value that its initialiser or its caller gave it."""
    return not changing_uses(unit, variable)


class DefUse:
    """A table for each function, filled on demand, since most variables are never asked about."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._tables: dict[tuple[Node | None, Prefilter], _Table] = {}
        self.changes = LazyTable(self._changes)
        """Asking also builds the tree down to the variable's declaration, which gives that its parent."""
        unit.scratch.append(vars(self))

    def is_shadowed(self, variable: Node) -> bool:
        """Whether its function declares another variable, type or enumerator with its name."""
        table = self._table(variable.owner, self._mentions(variable))
        return any(each and each is not variable and each.name == variable.name for each in table)

    def _changes(self, variable: Node) -> list[Node]:
        tables = (self._table(variable.owner, each) for each in (_LVALUE_OPERATORS, self._mentions(variable)))
        names = {name for table in tables for name in table.get(variable, ())}
        return sorted(names, key=lambda name: (name.start, name.first_token))

    def _mentions(self, variable: Node) -> Prefilter:
        # An array gives its address away wherever it is named, and C++ can bind a reference anywhere.
        if variable.type.kind == TypeKind.ARRAY or self._unit.has_references:
            return Prefilter.word(variable.name)
        return _lvalue_mentions(
            variable.name, has_parts=variable.type.is_vector or variable.type.is_aggregate
        )

    def _table(self, function: Node | None, prefilter: Prefilter) -> _Table:
        table = self._tables.get((function, prefilter))
        if table is None:
            table = self._tables[function, prefilter] = {}
            for found in self._unit.search(prefilter, function):
                # A search for an operator need not lead on to its operand.
                node = found.children[0].bare if found.is_write or found.kind == Kind.UNARY else found
                if node.kind in _DECLARATIONS:
                    table.setdefault(node, set())
                elif node.kind == Kind.NAME and access(node)[0] != "read":
                    table.setdefault(node.declaration, set()).add(node)
        return table


@lru_cache(maxsize=1024)
def _lvalue_mentions(name: str, *, has_parts: bool) -> Prefilter:
    """The other places where C's grammar lets a name be declared or stay an lvalue.

    A closing bracket or a comma covers `(x)`, `asm` operands, `_Generic` and built-ins that take an lvalue.
    """
    return Prefilter.word(name).followed_by("=", ")", ",", *_AFTER_DECLARATORS, *(".", "[") * has_parts)
