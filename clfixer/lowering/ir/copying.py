"""Copies code, giving the copy variables of its own, since passes change variables in place."""

from dataclasses import replace

from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code, Function, Variable


def copy_function(function: Function) -> Function:
    variables = {each: replace(each) for each in (*function.parameters, function.zero) if each}
    zero = variables[function.zero] if function.zero else None
    parameters = [variables[each] for each in function.parameters]
    body, attributes = _copied(function.body, variables), [*function.attributes]
    return replace(function, parameters=parameters, body=body, attributes=attributes, zero=zero)


def copy_statement(code: Code) -> Code:
    return _copied(code, {})


def _copied(code: Code, variables: dict[Variable, Variable]) -> Code:
    """`variables` has the copies of those that are declared outside, and gains those declared inside."""
    if isinstance(code, ir.Definition):
        variables[code.variable] = replace(code.variable)
    code = code.mapped(lambda child: _copied(child, variables))
    if isinstance(code, (ir.Name, ir.Definition)) and code.variable in variables:
        return type(code)(variables[code.variable], *code.children).but(line=code.line)
    return code
