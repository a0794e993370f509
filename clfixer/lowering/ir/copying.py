"""Copies a function, giving the copy variables of its own, since passes change variables in place."""

from dataclasses import replace

from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Function


def copy_function(function: Function) -> Function:
    declared = [code.variable for code in function.body.walk() if isinstance(code, ir.Definition)]
    variables = {each: replace(each) for each in (*function.parameters, *declared, function.zero) if each}
    zero = variables[function.zero] if function.zero else None

    def copy(code: Code) -> Code:
        code = code.mapped(copy)
        if isinstance(code, (ir.Name, ir.Definition)) and code.variable in variables:
            return type(code)(variables[code.variable], *code.children).but(line=code.line)
        return code

    parameters = [variables[each] for each in function.parameters]
    body, attributes = copy(function.body), [*function.attributes]
    return replace(function, parameters=parameters, body=body, attributes=attributes, zero=zero)
