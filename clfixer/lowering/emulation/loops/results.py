"""Finds the loops from which no private value comes out, but for sums and the like."""

from collections import Counter

from clfixer.lowering.emulation.loops.variables import Variables, is_array_element, written
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Variable


def has_only_reductions(loop: ir.Loop, before: list[ir.Definition], variables: Variables) -> bool:
    nodes = list(loop.walk())
    pointers = sum(each.type.is_pointer and each.type.space in ("private", "generic") for each in nodes)
    subscripts = sum(is_array_element(each) and each.space in ("private", "generic") for each in nodes)
    if pointers > subscripts or any(isinstance(each, (ir.Return, ir.Goto)) for each in nodes):
        return False
    mentions = Counter(each.variable for each in nodes if isinstance(each, ir.Name))
    outer = {each for each in written(loop) if each.space == "private"}
    outer -= {each.variable for each in nodes if isinstance(each, ir.Definition)}
    outer -= {
        each.variable for each in before if mentions[each.variable] == variables.mentions[each.variable]
    }
    seen: set[Variable] = set()
    for code in nodes:
        name = code.operand if isinstance(code, ir.Write) else code
        if isinstance(name, ir.Name) and name.variable in outer - seen:
            variable = name.variable
            seen.add(variable)
            own = sum(_is_name(each, variable) for each in code.walk())
            is_set = isinstance(code, ir.Assign) and code.operator == "=" and own == 1
            is_temporary = is_set and mentions[variable] == variables.mentions[variable]
            if not (is_temporary or (own == mentions[variable] and _is_reduction(code, variable, own))):
                return False
    return True


def _is_reduction(code: Code, variable: Variable, mentions: int) -> bool:
    """`s += x`, `s++`, `s = s + x` or `s = max(s, x)`."""
    if not isinstance(code, ir.Write) or code.operator != "=":
        return isinstance(code, ir.Write) and mentions == 1
    value = code.children[1]
    is_operation = isinstance(value, (ir.Binary, ir.BuiltinCall))
    return is_operation and mentions == 2 and any(_is_name(each, variable) for each in value.children)


def _is_name(code: Code, variable: Variable) -> bool:
    return isinstance(code, ir.Name) and code.variable is variable
