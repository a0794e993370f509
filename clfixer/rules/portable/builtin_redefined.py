import re
from collections.abc import Iterator

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.declarations import is_overloaded
from clfixer.edits.edit import Edit, Fix
from clfixer.edits.qualifiers import fresh_name, redeclarations
from clfixer.frontend.builtins.names import is_builtin_name
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import Kind, Node, Span, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.clang_errors import report
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for function in unit.functions:
        if not is_builtin_name(function.name) or _is_stand_in(function) or _extends(function):
            continue
        message = (
            f"`{function.name}` is the name of a built-in: some drivers refuse this, and some call their own"
        )
        errors = [error for error in unit.errors if error.span == function.name_span]
        for error in errors:
            yield report(function.name_span, "error", message, _cure(unit, function), error)
        if not errors:
            yield report(function.name_span, "warning", message, _cure(unit, function))


def _is_stand_in(function: Node) -> bool:
    """Whether it is under an `#if` that asks if the driver has the built-in."""
    file = function.span.file
    return any(
        re.search(rb"VERSION|\bcl_|__opencl_c_", directive.rest)
        for start, end in file.conditionals
        if start <= function.start < end
        for directive in file.directives_in(start, function.start)
        if directive.name.startswith((b"if", b"elif"))
    )


def _extends(function: Node) -> bool:
    """An overload for a type of the program's own clashes with nothing."""
    return is_overloaded(function) and any(
        (each.type.element if each.type.kind == TypeKind.POINTER else each.type).kind == TypeKind.RECORD
        for each in function.parameters
    )


def _cure(unit: Unit, function: Node) -> Fix | str:
    if function.is_kernel:
        return "rename it, here and in the host's `clCreateKernel`"
    name = function.name
    if unit.analysis(CallGraph).has_unseen_callers(function) or name.encode() in unit.macros.definitions:
        return "not fixed: code that was not checked may call it; rename it"
    # clang binds every call to this function. A driver that also declares the built-in may not.
    mentions = [
        node for node in unit.search(Prefilter.word(name)) if node.kind == Kind.NAME and node.name == name
    ]
    calls = [node for node in mentions if node.declaration is function]
    spans = [each.name_span for each in redeclarations(unit, function)]
    spans += [Span.of_token(file, at) for file, at in (node.spelled_at for node in calls) if file]
    others = {node.spelled_at for node in mentions if node.declaration is not function}
    if any(span.text != name.encode() or span[:2] in others for span in spans):
        return "not fixed: a macro writes the name; rename it"
    if is_overloaded(function) and not all(_matches(node, function) for node in calls):
        return "not fixed: some calls may mean the built-in; rename it"
    new = fresh_name(unit, f"my_{name}")
    return Fix(f"rename it to `{new}`", tuple(Edit(span, new.encode()) for span in dict.fromkeys(spans)))


def _matches(callee: Node, function: Node) -> bool:
    call = callee.user
    given = [each.written.type.identity for each in call.arguments] if call else None
    return given == [each.type.identity for each in function.parameters] and callee.function is not function


RULE = Rule("builtin-redefined", check, fixable=True)
