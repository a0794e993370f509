"""Finds a variable that is read before it is set, which works only on drivers that happen to clear it."""

from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import written_declaration
from clfixer.analysis.syntax.places import access, is_part, is_private, root_variable
from clfixer.analysis.syntax.source_text import outer_tokens, token_before
from clfixer.analysis.syntax.type_layout import parts
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Diagnostic, Kind, Node, Prefilter, Span, TypeKind, Unit, ancestors_of
from clfixer.rules.diagnostics import noted, quoted_name
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_ACCUMULATING = ("+", "-", "*", "|", "^")
_UPDATE = Prefilter.sign("++", "--", *(f"{sign}=" for sign in _ACCUMULATING))
_OPTIONS = ("-Wuninitialized", "-Wsometimes-uninitialized")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for warning in unit.warnings(*_OPTIONS):
        name = quoted_name(warning)
        span = noted(warning, "uninitialized use occurs here") or warning.span
        use = _use(unit, span, name)
        if _may_be_impossible(unit, warning) or (use and _is_overwritten_by_callee(unit, use)):
            continue
        if use and use.type.space == "local":
            continue  # clang does not know that another work-item may have set it.
        condition = warning.message.partition("whenever")[2]
        message = f"`{name}` {'may be' if condition else 'is'} read before it is set, and need not be 0"
        notes = (Remark(f"when{condition}", warning.span),) if condition else ()
        fix = _fix(unit, use.declaration) if use and use.declaration else None
        yield Report(span, "warning", message, notes, fix)
    yield from () if unit.errors else _accumulators(unit)


def _accumulators(unit: Unit) -> Iterator[Report]:
    """Arrays, structs and vectors whose parts are updated and never set: clang does not follow parts."""
    updates = (node for node in unit.search(_UPDATE) if node.is_write and node.operation in _ACCUMULATING)
    firsts: dict[Node, Node] = {}
    for place in filter(is_part, (node.children[0].bare for node in updates)):
        if (variable := root_variable(place)) and variable.kind == Kind.VARIABLE and is_private(variable):
            firsts.setdefault(variable, place)
    for variable, place in firsts.items():
        sets = (by for how, by in map(access, unit.uses(variable)) if how == "escape" or by.operator == "=")
        if not variable.initializer and not any(sets):
            message = f"`{variable.name}` is updated but never set, and need not start at 0"
            yield Report(place.span, "warning", message, fix=_fix(unit, variable))


def _use(unit: Unit, span: Span, name: str) -> Node | None:
    return next((node for node in unit.nodes_at(span) if node.kind == Kind.NAME and node.name == name), None)


def _may_be_impossible(unit: Unit, warning: Diagnostic) -> bool:
    """The author may know that a `switch` or a chain of `else if` covers all cases, or that a loop runs."""
    if "switch default" in warning.message or "loop exits" in warning.message:
        return True
    tests = [node for node in unit.nodes_at(warning.span) if node.kind == Kind.IF]
    outer = tests[-1].parent if tests and "condition is false" in warning.message else None
    return outer is not None and outer.kind == Kind.IF and outer.children[2:] == tests[-1:]


def _is_overwritten_by_callee(unit: Unit, use: Node) -> bool:
    """As in `sum = add(sum, a, b)`, where `add` assigns its first parameter before it reads it."""
    call = use.user
    if not (call and call.kind == Kind.CALL and call.declaration and call.declaration.body):
        return False
    pairs = zip(call.arguments, call.declaration.parameters, strict=False)
    uses = (each for argument, parameter in pairs if argument.bare is use for each in unit.uses(parameter))
    users = [access(each)[1] for each in uses]
    return not users or (users[0].operator == "=" and users[0] not in ancestors_of(users[1:]))


def _fix(unit: Unit, variable: Node) -> Fix | None:
    declaration = written_declaration(unit, variable)
    if variable.initializer or variable.type.kind == TypeKind.POINTER or not declaration:
        return None
    # `{0}` sets only the first member of a union.
    unions = (each for each in parts(variable.type) if each.is_union and each.fields)
    if _may_be_bypassed(variable) or any(each.fields[0].type.size < each.size for each in unions):
        return None
    # The value goes last, after any attributes. A macro among those might declare more names.
    file, _, end = declaration.declarators[declaration.position_of(variable)]
    end = token_before(file, end).end
    rest = outer_tokens(file, variable.name_span.end, end)
    if any(token.text in unit.macros.definitions for token in rest):
        return None
    edit = Edit(Span(file, end, end), b" = {0}" if variable.type.is_aggregate else b" = 0")
    return Fix(
        "start it at 0", (edit,), f"`{variable.name}` is meant to start at 0", basis=Basis.DECLARATIONS
    )


def _may_be_bypassed(variable: Node) -> bool:
    """Whether a `goto` or a `switch` can jump into its scope, past an initialiser."""
    nodes = list(variable.owner.walk()) if variable.owner else []  # The walk gives the variable its parent.
    statement = variable.parent
    if not (statement and statement.parent):
        return True
    siblings = statement.parent.children
    scope = {node for each in siblings[siblings.index(statement) :] for node in each.walk()}
    has_label = any(node.kind == Kind.LABEL for node in scope)
    cases = (node for node in scope if node.kind in (Kind.CASE, Kind.DEFAULT))
    jumps = [next(up for up in case.ancestors() if up.kind == Kind.SWITCH) for case in cases]
    jumps += [node for node in nodes if node.kind == Kind.GOTO] if has_label else []
    return not scope.issuperset(jumps)


RULE = Rule("uninitialized-variable", check, fixable=True, warnings=_OPTIONS)
