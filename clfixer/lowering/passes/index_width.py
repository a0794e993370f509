"""Narrows 64-bit variables that only count and index to 32 bits, which spares their emulation.

Addresses have 32 bits, and the low bits of a sum or product depend on low bits alone. So this is exact until
such a value is compared: only that needs the assumption that indices are small.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from clfixer.analysis.values.low_bits import KEEP_LOW_BITS, connected_groups
from clfixer.frontend import COMPARISONS
from clfixer.lowering import SMALL_INDICES
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Function, Variable
from clfixer.lowering.ir.types import INT, UINT, Type, integer
from clfixer.lowering.rewriter import Pass

_ON_INDICES = KEEP_LOW_BITS - {"&", "|", "^", "&=", "|=", "^=", "~x", "+x", "x++", "x--"}
"""A value that is used with the others is more likely a hash or a set of bits, and need not be small."""


@dataclass
class _Link:
    """Variables and comparisons whose 64-bit values meet in one expression, and how they are used."""

    members: list[Variable | Code] = field(default_factory=list)
    is_index: bool = False
    needs_all_bits: bool = False


def _is_long(type: Type) -> bool:
    return type.is_wide_integer and not type.is_vector


class _Links:
    def __init__(self, function: Function) -> None:
        self.all: list[_Link] = []
        self._scan(function.body, is_discarded=True)

    def _scan(self, code: Code, is_discarded: bool = False) -> None:
        type, children, is_comma = code.type, code.children, isinstance(code, ir.Comma)
        if _is_long(type) and not (is_discarded and is_comma):
            is_store = isinstance(code, ir.Definition) or (is_discarded and isinstance(code, ir.Write))
            self._add(_Link(needs_all_bits=not is_store), [code], is_store)
        elif isinstance(code, ir.StatementValue):
            for statement in code.operand.children:
                self._scan(statement)
        elif isinstance(code, ir.Binary) and code.operator in COMPARISONS and _is_long(children[0].type):
            self._add(_Link([code]), children)
        else:
            is_address = isinstance(code, ir.Subscript) or (isinstance(code, ir.Binary) and type.is_pointer)
            is_cut = isinstance(code, ir.Conversion) and 0 < type.bits <= 32 and not type.is_pointer_sized
            for slot, child in enumerate(children):
                if is_comma:
                    self._scan(child, is_discarded or slot == 0)
                elif _is_long(child.type) and (is_address or is_cut):
                    self._add(_Link(is_index=is_address), [child])
                else:
                    self._scan(child, isinstance(code, ir.Block) or slot in code.statement_slots)

    def _add(self, link: _Link, values: Sequence[Code], is_store: bool = False) -> None:
        self.all.append(link)
        for each in values:
            self._follow(link, each, is_store)

    def _follow(self, link: _Link, code: Code, is_store: bool = False) -> None:
        if isinstance(code, (ir.Name, ir.Definition)):
            link.members.append(code.variable)
            fits = code.variable.space == "private"
        elif isinstance(code, ir.Integer):
            fits = INT.limits[0] <= code.value <= INT.limits[1]
        elif isinstance(code, ir.Operation):
            fits = code.operator in _ON_INDICES and (is_store or not isinstance(code, ir.Write))
        else:
            fits = isinstance(code, ir.Conversion)
        for child in code.children:
            if _is_long(child.type):
                self._follow(link, child)
            else:
                fits &= child.type.bits > 0
                self._scan(child)
        link.needs_all_bits |= not fits


class IndexWidth(Pass):
    needs_any = (features.WIDE_INTEGER,)
    needs_absent = features.UNPREPARED

    def run(self, functions: list[Function]) -> None:
        self._narrow: dict[Variable, Variable] = {}
        self._comparisons: set[Code] = set()
        if self.target.size_t_bits == 32:
            super().run(functions)

    def enter(self, function: Function) -> None:
        links = _Links(function).all
        indices = {each for link in links if link.is_index for each in link.members}
        whole = {each for link in links if link.needs_all_bits for each in link.members}
        for web in connected_groups(link.members for link in links):
            variables = [each for each in web if isinstance(each, Variable)]
            comparisons = {each for each in web if isinstance(each, Code)}
            may_compare = self.plan.small_indices and not indices.isdisjoint(web)
            if not variables or not whole.isdisjoint(web) or (comparisons and not may_compare):
                continue
            if comparisons:
                self.module.assumptions.add(SMALL_INDICES)
            self._narrow |= {old: Variable(old.name, UINT, qualifiers=old.qualifiers) for old in variables}
            self._comparisons |= comparisons
        for parameter in function.parameters:
            if narrow := self._narrow.get(parameter):
                narrow.name += "_low"
                self.prologue.append(build.declare(narrow, build.convert(ir.Name(parameter), UINT)))

    def visit(self, code: Code) -> Code:
        if isinstance(code, ir.Name) and code.variable in self._narrow:
            return build.convert(ir.Name(self._narrow[code.variable]), code.type)
        if isinstance(code, ir.Definition) and code.variable in self._narrow:
            values = [build.convert(self.visit(each), UINT) for each in code.children]
            return ir.Definition(self._narrow[code.variable], *values)
        place = code.operand if isinstance(code, ir.Write) else None
        if isinstance(place, ir.Name) and place.variable in self._narrow:
            values = [build.convert(self.visit(each), UINT) for each in code.children[1:]]
            return code.but(type=UINT, children=[ir.Name(self._narrow[place.variable]), *values])
        if code in self._comparisons:
            word = integer(4, code.operand.type.signed)
            return code.but(children=[build.convert(self.visit(each), word) for each in code.children])
        return self.descend(code)
