from collections.abc import Iterator

from clfixer.analysis.declarations import written_start
from clfixer.frontend.tree import Kind, Node, Span, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rewrite.edits import Edit, Fix
from clfixer.rules._errors import noted
from clfixer.rules._rule import Remark, Report, Rule
from clfixer.rules._warnings import quoted_name, warnings_of
from clfixer.targets import Target

_OPTIONS = ("-Wuninitialized", "-Wsometimes-uninitialized")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for warning in warnings_of(unit, *_OPTIONS):
        name = quoted_name(warning)
        is_sometimes = warning.option == "-Wsometimes-uninitialized"
        use = noted(warning, "uninitialized use occurs here") or warning.span
        variable = _variable(unit, use, name)
        message = f"`{name}` {'may be' if is_sometimes else 'is'} read before it is set, and need not be 0"
        notes = [Remark("when" + warning.message.partition("whenever")[2], warning.span)] * is_sometimes
        yield Report(use, "warning", message, tuple(notes), _fix(variable) if variable else None)


def _variable(unit: Unit, use: Span, name: str) -> Node | None:
    names = (node for node in unit.nodes_at(use) if node.kind == Kind.NAME and node.name == name)
    return next((node.declaration for node in names), None)


def _fix(variable: Node) -> Fix | None:
    is_number = variable.type.scalar.kind in (TypeKind.INTEGER, TypeKind.FLOAT, TypeKind.BOOL)
    if not is_number or variable.initializer or not written_start(variable):
        return None
    edit = Edit.after(variable.name_span, b" = 0")
    return Fix("start it at 0", (edit,), f"`{variable.name}` is meant to start at 0")


RULE = Rule("uninitialized-variable", check, fixable=True, warnings=_OPTIONS)
