"""Parts a variable's definition from its initial value, so that a jump or a guard can come between them."""

from dataclasses import replace

from clfixer.frontend import TypeKind
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code
from clfixer.lowering.ir.packing import image
from clfixer.lowering.ir.types import UINT
from clfixer.lowering.rewriter import Pass


def split(rewriter: Pass, definition: ir.Definition) -> tuple[Code, list[Code]]:
    """A declaration that may stand earlier, and the statements that take the definition's place."""
    variable = definition.variable
    if not definition.children or never_changes(definition):
        return ir.Declaration(definition), []
    variable.qualifiers = variable.qualifiers.replace("const", "").strip()
    place, value = ir.Name(variable), definition.operand
    if variable.type.kind == TypeKind.ARRAY:
        first = replace(variable, name=f"{variable.name}_start")
        store: Code = ir.Block(build.declare(first, value), _copy(rewriter, place, ir.Name(first)))
    elif isinstance(value, ir.Initializers):
        store = build.assign(place, ir.CompoundLiteral(value.type, value))
    elif isinstance(value, ir.BracedVector):
        store = build.assign(place, ir.VectorLiteral(value.type, *value.children))
    else:
        store = build.assign(place, value)
    return build.declare(variable), [store.but(line=definition.line)]


def never_changes(definition: ir.Definition) -> bool:
    variable = definition.variable
    is_literal = "const" in variable.qualifiers and any(image(each) for each in definition.children)
    is_constant = is_literal or variable.constant is not None or variable.space == "constant"
    return is_constant or variable.type.name == "sampler_t"


def _copy(rewriter: Pass, place: Code, source: Code) -> Code:
    if place.type.kind != TypeKind.ARRAY:
        return build.assign(place, source)
    index = rewriter.temporary(UINT)
    element = _copy(rewriter, build.subscript(place, index), build.subscript(source, index))
    return build.loop(index, build.number(0, UINT), build.number(place.type.count, UINT), 1, element)
