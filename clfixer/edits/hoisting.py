"""The fix of misplaced-local: the variable moves to the top of each kernel, and helpers get a pointer."""

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.declarations import Declaration, one_line, written_declaration
from clfixer.edits.edit import Edit, Fix
from clfixer.edits.qualifiers import fresh_name, redeclarations
from clfixer.frontend import lexer
from clfixer.frontend.tree import Kind, Node, Span, TypeKind
from clfixer.frontend.unit import Unit

_TYPE_DECLARATIONS = (Kind.TYPEDEF, Kind.RECORD, Kind.ENUM, Kind.ENUMERATOR)


def hoist_local(unit: Unit, variable: Node) -> Fix | None:
    declaration = written_declaration(unit, variable)
    owner, block = variable.owner, variable.parent and variable.parent.parent
    if not (declaration and owner and block) or not _is_movable(unit, variable, declaration):
        return None
    if len(declaration.declarators) > 1:
        return _split(declaration)
    calls = unit.analysis(CallGraph)
    chain = [owner]
    for function in chain:
        if not function.is_kernel:
            if calls.has_unseen_callers(function):
                return None
            callers = dict.fromkeys(call.function for call in calls.calls_to[function])
            chain += [caller for caller in callers if caller and caller not in chain]

    # clang drops the uses of a refused variable from the tree, so they are found in the text.
    scope = Span(declaration.span.file, declaration.span.start, block.span.end)
    old = variable.name.encode()
    uses = [Span.of_token(scope.file, at) for at in lexer.mentions(scope.file.code, old, *scope[1:])][1:]
    is_taken = sum(len(list(lexer.mentions(each.span.code, old))) for each in chain) > len(uses) + 1
    name = fresh_name(unit, f"{owner.name}_{variable.name}").encode() if is_taken else old
    before = one_line(Span(scope.file, scope.start, variable.name_span.start))
    sizes = one_line(Span(scope.file, variable.name_span.end, declaration.span.end - 1))
    is_array = variable.type.kind == TypeKind.ARRAY
    if not owner.is_kernel and is_array and not _works_as_pointer(unit, scope, uses, sizes):
        return None
    if any(scope.file.code[: use.start].rstrip().endswith((b".", b"->")) for use in uses):
        return None

    use_text = name if is_array or owner.is_kernel else b"(*%s)" % name
    edits: list[Edit | None] = [Edit(declaration.span, b"")]
    edits += [Edit(use, use_text) for use in uses if use_text != old]
    for function in chain:
        if function.is_kernel:
            edits.append(_at_top(function, b" %s %s%s;" % (before, name, sizes)))
            continue
        parameter = b"%s %s" % (before, _pointer(name, sizes))
        edits += [_appended(each.name_span, each.name, parameter) for each in redeclarations(unit, function)]
        for call in calls.calls_to[function]:
            is_value = not is_array and call.function is not None and call.function.is_kernel
            edits.append(_appended(Span.of_token(*call.span[:2]), call.name, b"&" * is_value + name))
    return Fix("declare it at the top of the kernel", tuple(filter(None, edits))) if all(edits) else None


def _is_movable(unit: Unit, variable: Node, declaration: Declaration) -> bool:
    """Whether the declaration means the same elsewhere, and no macro hides a use."""
    name = variable.name.encode()
    words = lexer.WORD.findall(declaration.span.code)
    return (
        b"=" not in declaration.span.code
        and unit.macros.leading_to({name}) == {name}
        and not any(
            each.name == b"undef" and each.rest.strip() in words
            for file in unit.files
            for each in file.directives
        )
        and not any(
            node.kind == Kind.NAME and node.declaration and node.declaration.owner for node in variable.walk()
        )
        and unit.macros.leading_to(_inner_type_names(variable)).isdisjoint(words)
    )


def _inner_type_names(variable: Node) -> set[bytes]:
    """What the variable's function declares, beside variables. Elsewhere these may mean other things."""
    nodes = variable.owner.walk() if variable.owner else ()
    return {node.name.encode() for node in nodes if node.kind in _TYPE_DECLARATIONS}


def _works_as_pointer(unit: Unit, scope: Span, uses: list[Span], sizes: bytes) -> bool:
    """Whether nothing asks for the array's own size, type or address, and it has no attribute."""
    code = scope.file.code
    asking = unit.macros.leading_to({b"sizeof", b"__typeof__", b"__alignof__"})
    return (
        not lexer.find_words(code, asking, *scope[1:])
        and sizes.count(b"(") <= sizes.count(b"[")
        and not any(code.endswith(b"&", 0, use.start) and code[use.end] != ord("[") for use in uses)
    )


def _split(declaration: Declaration) -> Fix | None:
    if declaration.specifiers is None:
        return None
    text = b"; %s " % one_line(declaration.specifiers)
    commas = (Span(each.file, each.end, each.end + 1) for each in declaration.declarators[:-1])
    return Fix(
        "declare it at the top of the kernel", tuple(Edit(at, text) for at in commas), is_preparation=True
    )


def _pointer(name: bytes, sizes: bytes) -> bytes:
    rows = sizes[lexer.closing_bracket(sizes, 0) :] if sizes.startswith(b"[") else b""
    return b"(*%s)%s" % (name, rows) if rows.startswith(b"[") else b"*" + name


def _at_top(kernel: Node, text: bytes) -> Edit | None:
    body = kernel.body
    return Edit.after(Span.of_token(*body.span[:2]), text) if body and not body.from_macro else None


def _appended(name: Span, expected: str, item: bytes) -> Edit | None:
    """One more parameter or argument in the brackets after a function's name."""
    file = name.file
    end = lexer.closing_bracket(file.code, name.end)
    listed = file.code[name.end : end].strip()
    if name.text != expected.encode() or end is None or not listed.startswith(b"("):
        return None
    if listed[1:-1].strip() in (b"", b"void"):
        return Edit(Span(file, name.end, end), b"(%s)" % item)
    return Edit(Span(file, end - 1, end - 1), b", " + item)
