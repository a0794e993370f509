"""Copies of a function, with variables of their own."""

from dataclasses import replace

from clfixer.frontend.tree import Kind
from clfixer.lowering.ir.nodes import Code, Function


def copy_function(function: Function) -> Function:
    declared = [code.variable for code in function.body.walk() if code.kind == Kind.VARIABLE]
    variables = {each: replace(each) for each in (*function.parameters, *declared)}

    def copy(code: Code) -> Code:
        changes: dict[str, object] = {"children": list(map(copy, code.children))} if code.children else {}
        if code.kind in (Kind.NAME, Kind.VARIABLE) and code.variable in variables:
            changes["variable"] = variables[code.variable]
        return code.but(**changes) if changes else code

    parameters = [variables[each] for each in function.parameters]
    return replace(
        function, parameters=parameters, body=copy(function.body), attributes=[*function.attributes]
    )
