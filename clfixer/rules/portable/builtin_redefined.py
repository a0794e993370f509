"""Finds a function with the name of a built-in, which drivers either refuse or replace with their own."""

from collections.abc import Iterator

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.declarations import is_overloaded, redeclarations
from clfixer.analysis.syntax.inactive_code import is_test
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.qualifiers import fresh_name
from clfixer.frontend import Kind, Node, Prefilter, Span, TypeKind, Unit, lexer
from clfixer.frontend.builtins.names import is_builtin_name
from clfixer.rules.diagnostics import explained
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for function in unit.functions:
        if not is_builtin_name(function.name) or _is_fallback(function) or _is_new_overload(function):
            continue
        name, span = function.name, function.name_span
        message = f"`{name}` is the name of a built-in: some drivers refuse this, and some call their own"
        cure = _cure(unit, function)
        refusals = [explained(error, message, cure) for error in unit.errors if error.span == span]
        yield from refusals or [report(span, "warning", message, cure)]


def _is_fallback(function: Node) -> bool:
    """Whether it is under an `#if` that asks if the driver has the built-in."""
    file = function.span.file
    return any(
        b"VERSION" in word or word.startswith((b"cl_", b"__opencl_c_"))
        for start, end in file.conditionals
        if start <= function.start < end
        for directive in file.directives_in(start, function.start)
        if is_test(directive)
        for word in lexer.words_in(directive.rest)
    )


def _is_new_overload(function: Node) -> bool:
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
    found = unit.search(Prefilter.word(name))
    mentions = [node for node in found if node.kind == Kind.NAME and node.name == name]
    calls = [node for node in mentions if node.declaration is function]
    spans = [each.name_span for each in redeclarations(unit, function)]
    spans += [Span.of_token(file, at) for file, at in (node.spelled_at for node in calls) if file]
    others = {node.spelled_at for node in mentions if node.declaration is not function}
    # A name from `##` or `-D` is in no file. Left as it is, it would call the built-in.
    is_made = not all(node.spelled_at[0] for node in calls)
    if is_made or any(span.text != name.encode() or span[:2] in others for span in spans):
        return "not fixed: a macro writes the name; rename it"
    if is_overloaded(function) and not all(_is_exact_call(node, function) for node in calls):
        return "not fixed: some calls may mean the built-in; rename it"
    new = fresh_name(unit, f"my_{name}")
    edits = tuple(Edit(span, new.encode()) for span in dict.fromkeys(spans))
    return Fix(f"rename it to `{new}`", edits, basis=Basis.DECLARATIONS)


def _is_exact_call(callee: Node, function: Node) -> bool:
    """Whether the call would choose this overload also where the built-in's are declared."""
    call = callee.user
    given = [each.written.type.identity for each in call.arguments] if call else None
    return given == [each.type.identity for each in function.parameters] and callee.function is not function


RULE = Rule("builtin-redefined", check, fixable=True)
