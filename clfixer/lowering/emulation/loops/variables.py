"""How a function uses its variables."""

from collections import Counter
from collections.abc import Iterator
from itertools import takewhile

from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Function, Module, Variable


class Variables:
    def __init__(self, module: Module, function: Function) -> None:
        nodes = list(function.body.walk())
        self.calls = [each for each in nodes if isinstance(each, ir.FunctionCall)]
        self.mentions = Counter(each.variable for each in nodes if isinstance(each, ir.Name))
        self.definitions = [each.declaration for each in module.globals]
        self.definitions += [each for each in nodes if isinstance(each, ir.Definition)]
        self.unfollowed = {
            each
            for each in (*function.parameters, *(one.variable for one in self.definitions))
            if each.space not in ("private", "constant") or "volatile" in each.qualifiers
        }
        """Those that may change other than by name."""
        self.unfollowed |= _roots(each.operand for each in nodes if isinstance(each, ir.Address))
        self.changing = self.unfollowed | _roots(each.operand for each in nodes if isinstance(each, ir.Write))
        self._earlier: dict[Code, tuple[Code, ...]] = {
            child: block.children[:at]
            for block in nodes
            if isinstance(block, ir.Block)
            for at, child in enumerate(block.children)
            if isinstance(child, ir.Loop)
        }

    def defined_before(self, loop: Code) -> list[ir.Definition]:
        """The definitions that lead up to the loop. They serve it as a first clause would."""
        declarations = takewhile(
            lambda each: isinstance(each, ir.Declaration), self._earlier.get(loop, ())[::-1]
        )
        steps = [step for each in reversed([*declarations]) for step in each.children]
        return [each for each in steps if isinstance(each, ir.Definition)]


def written(code: Code) -> set[Variable]:
    """The variables that this code stores to by name, in whole or in part."""
    return _roots(each.operand for each in code.walk() if isinstance(each, ir.Write))


def _roots(places: Iterator[Code]) -> set[Variable]:
    found = set()
    for place in places:
        while place.is_part or is_array_element(place):
            place = place.operand if place.is_part else place.operand.operand
        if isinstance(place, ir.Name):
            found.add(place.variable)
    return found


def is_array_element(code: Code) -> bool:
    is_converted = isinstance(code, ir.Subscript) and isinstance(code.operand, ir.Conversion)
    return is_converted and code.operand.operand.type.is_aggregate


def parts(code: Code) -> Iterator[Code]:
    """The steps of a `for` loop's first or third clause."""
    if isinstance(code, (ir.Declaration, ir.Comma)):
        for child in code.children:
            yield from parts(child)
    else:
        yield code


def target(code: Code) -> Variable | None:
    """The variable that a step stores to as a whole."""
    if isinstance(code, ir.Definition):
        return code.variable if code.children else None
    return code.operand.variable if isinstance(code, ir.Write) and isinstance(code.operand, ir.Name) else None
