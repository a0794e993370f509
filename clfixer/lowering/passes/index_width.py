"""64-bit variables that only count and index, in 32 bits.

Addresses have 32 bits, and the low bits of a sum or product depend on low bits alone. So this is exact until
such a value is compared: only that needs the assumption that indices are small.
"""

from clfixer.frontend.tree import COMPARISONS, Kind
from clfixer.lowering import SMALL_INDICES
from clfixer.lowering.ir import build
from clfixer.lowering.ir.nodes import STATEMENT_SLOTS, Code, Function, Module, Variable
from clfixer.lowering.ir.rewriter import Rewriter
from clfixer.lowering.ir.types import INT, UINT, Type, integer

_KEEP_LOW_BITS = frozenset({"+", "-", "*", "-x", "=", "+=", "-=", "*=", "++x", "--x"})
_INDEX, _ALL_BITS = "is an index", "needs all its bits"

_Web = set[Variable | Code | str]
"""Variables whose values meet, the comparisons among them, and how they are used."""


def _is_long(type: Type) -> bool:
    return type.bits == 64 and not type.is_vector


class _Webs:
    def __init__(self, function: Function) -> None:
        self.of: dict[Variable, _Web] = {}
        self._scan(function.body, is_discarded=True)

    def _scan(self, code: Code, is_discarded: bool = False) -> None:
        kind, children = code.kind, code.children
        if _is_long(code.type) and not (is_discarded and code.text == ","):
            is_store = kind == Kind.VARIABLE or (is_discarded and code.is_write)
            self._join(self._parts(code, is_store) | (set() if is_store else {_ALL_BITS}))
        elif kind == Kind.STATEMENT_VALUE:
            for statement in code.operand.children:
                self._scan(statement)
        elif code.text in COMPARISONS and _is_long(children[0].type):
            self._join({code} | self._parts(children[0]) | self._parts(children[1]))
        else:
            is_address = kind == Kind.SUBSCRIPT or (kind == Kind.BINARY and code.type.is_pointer)
            is_cut = code.is_cast and 0 < code.type.bits <= 32 and not code.type.is_pointer_sized
            for slot, child in enumerate(children):
                if code.text == ",":
                    self._scan(child, is_discarded or slot == 0)
                elif _is_long(child.type) and (is_address or is_cut):
                    self._join(self._parts(child) | ({_INDEX} if is_address else set()))
                else:
                    self._scan(child, kind == Kind.BLOCK or slot in STATEMENT_SLOTS.get(kind, ()))

    def _parts(self, code: Code, is_store: bool = False) -> _Web:
        """Of a 64-bit expression."""
        web: _Web = set()
        if code.kind in (Kind.NAME, Kind.VARIABLE):
            web.add(code.variable)
            fits = code.variable.space == "private"
        elif code.kind == Kind.INTEGER:
            fits = INT.limits[0] <= code.value <= INT.limits[1]
        else:
            fits = code.is_cast or (code.text in _KEEP_LOW_BITS and (is_store or not code.is_write))
        for child in code.children:
            if _is_long(child.type):
                web |= self._parts(child)
            else:
                fits &= child.type.bits > 0
                self._scan(child)
        return web if fits else web | {_ALL_BITS}

    def _join(self, web: _Web) -> None:
        for variable in _variables(web):
            web |= self.of.get(variable, set())
        self.of |= dict.fromkeys(_variables(web), web)


def _variables(web: _Web) -> list[Variable]:
    return [each for each in web if isinstance(each, Variable)]


class IndexWidth(Rewriter):
    def __init__(self, module: Module, may_assume: bool) -> None:
        super().__init__(module)
        self._may_assume = may_assume
        self._narrow: dict[Variable, Variable] = {}
        self._comparisons: set[Code] = set()

    def enter(self, function: Function) -> None:
        for variable, web in _Webs(function).of.items():
            comparisons = {each for each in web if isinstance(each, Code)}
            if _ALL_BITS in web or (comparisons and not (_INDEX in web and self._may_assume)):
                continue
            if comparisons:
                self.module.assumptions.add(SMALL_INDICES)
            self._narrow[variable] = Variable(variable.name, UINT, qualifiers=variable.qualifiers)
            self._comparisons |= comparisons
        for parameter in function.parameters:
            if narrow := self._narrow.get(parameter):
                narrow.name += "_low"
                self.prologue.append(build.declare(narrow, build.convert(build.name(parameter), UINT)))

    def visit(self, code: Code) -> Code:
        if code.kind == Kind.NAME and code.variable in self._narrow:
            return build.convert(build.name(self._narrow[code.variable]), code.type)
        if code.kind == Kind.VARIABLE and code.variable in self._narrow:
            values = [build.convert(self.visit(each), UINT) for each in code.children]
            return code.but(type=UINT, variable=self._narrow[code.variable], children=values)
        if code.is_write and code.operand.kind == Kind.NAME and code.operand.variable in self._narrow:
            values = [build.convert(self.visit(each), UINT) for each in code.children[1:]]
            return code.but(type=UINT, children=[build.name(self._narrow[code.operand.variable]), *values])
        if code in self._comparisons:
            word = integer(4, code.operand.type.signed)
            return code.but(children=[build.convert(self.visit(each), word) for each in code.children])
        return self.descend(code)
