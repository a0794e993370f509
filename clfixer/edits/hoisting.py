"""Moves a misplaced `local` variable to the top of each kernel, and passes helpers a pointer to it."""

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.declarations import Declaration, redeclarations, written_declaration
from clfixer.analysis.syntax.source_text import (
    listed_after,
    may_spell,
    one_line,
    token_at,
    token_before,
    tokens,
)
from clfixer.edits.edit import Edit, Fix
from clfixer.edits.qualifiers import fresh_name
from clfixer.frontend import lexer
from clfixer.frontend.tree import Kind, Node, Span, TypeKind
from clfixer.frontend.unit import Unit

_TYPE_DECLARATIONS = (Kind.TYPEDEF, Kind.RECORD, Kind.ENUM, Kind.ENUMERATOR)
_ASKING_FOR_TYPE = {
    *(b"sizeof", b"_Alignof", b"__alignof", b"__alignof__"),
    *(b"typeof", b"__typeof", b"__typeof__", b"_Generic"),
}
_DESCRIPTION = "declare it at the top of the kernel"


def hoist_local(unit: Unit, variable: Node) -> Fix | None:
    declaration = written_declaration(unit, variable)
    owner, block = variable.owner, variable.parent and variable.parent.parent
    if not (declaration and owner and block) or not _is_movable(unit, variable, declaration):
        return None
    if len(declaration.declarators) > 1:
        return _split(declaration)
    calls = unit.analysis(CallGraph)
    chain = _callers_up_to_kernels(calls, owner)
    if any(not each.is_kernel and calls.has_unseen_callers(each) for each in chain):
        return None

    # clang drops the uses of a refused variable from the tree, so they are found in the text.
    scope = Span(declaration.span.file, declaration.span.start, block.span.end)
    old = variable.name.encode()
    uses = [
        Span.of_token(scope.file, at)
        for at in lexer.mentions(scope.file.code, old, variable.name_span.end, scope.end)
    ]
    is_taken = sum(len(list(lexer.mentions(each.span.code, old))) for each in chain) > len(uses) + 1
    name = fresh_name(unit, f"{owner.name}_{variable.name}").encode() if is_taken else old
    before = one_line(Span(scope.file, scope.start, variable.name_span.start))
    sizes = one_line(Span(scope.file, variable.name_span.end, declaration.span.end - 1))
    is_array = variable.type.kind == TypeKind.ARRAY
    if any(token_before(use.file, use.start).text in (b".", b"->") for use in uses):
        return None
    if not owner.is_kernel and not _works_as_pointer(unit, variable, scope, uses):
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
    return Fix(_DESCRIPTION, tuple(filter(None, edits))) if all(edits) else None


def _callers_up_to_kernels(calls: CallGraph, function: Node) -> list[Node]:
    """The function comes first."""
    chain = [function]
    for callee in chain:  # It grows.
        callers = () if callee.is_kernel else dict.fromkeys(call.function for call in calls.calls_to[callee])
        chain += [caller for caller in callers if caller and caller not in chain]
    return chain


def _is_movable(unit: Unit, variable: Node, declaration: Declaration) -> bool:
    """Whether the declaration means the same elsewhere, and no macro hides a use."""
    name = variable.name.encode()
    words = lexer.token_texts(declaration.span.code)
    return (
        b"=" not in words
        and unit.token_sources.spelling({name}) == {name}
        and not any(
            each.name == b"undef" and each.rest.strip() in words
            for file in unit.files
            for each in file.directives
        )
        and not any(
            node.kind == Kind.NAME and node.declaration and node.declaration.owner for node in variable.walk()
        )
        and not may_spell(unit, declaration.span, _inner_type_names(variable))
    )


def _inner_type_names(variable: Node) -> set[bytes]:
    """The types and enumerators that the variable's function declares, which a kernel would not see."""
    nodes = variable.owner.walk() if variable.owner else ()
    return {node.name.encode() for node in nodes if node.kind in _TYPE_DECLARATIONS}


def _works_as_pointer(unit: Unit, variable: Node, scope: Span, uses: list[Span]) -> bool:
    """Whether its uses mean the same once it is a pointer parameter."""
    if variable.type.kind != TypeKind.ARRAY:
        # Each use becomes `(*name)`, which would turn an inner declaration of the name into a pointer.
        nodes = variable.owner.walk() if variable.owner else ()
        namesakes = (
            node for node in nodes if node.kind in (Kind.VARIABLE, Kind.FIELD) and node.name == variable.name
        )
        return not any(node.name_span in uses for node in namesakes)
    return not (
        variable.attributes or may_spell(unit, scope, _ASKING_FOR_TYPE) or any(map(_may_take_address, uses))
    )


def _may_take_address(array: Span) -> bool:
    """`&array` has another type than the address of a pointer. `&array[0]` is the same for both."""
    before = token_before(array.file, array.start)
    while before.text == b"(":
        before = token_before(array.file, before.start)
    return before.text == b"&" and token_at(array.file, array.end).text != b"["


def _split(declaration: Declaration) -> Fix | None:
    """One declaration for each name, so that the next round can move them one by one."""
    if declaration.specifiers is None:
        return None
    text = b"; %s " % one_line(declaration.specifiers)
    commas = (Span(each.file, each.end, each.end + 1) for each in declaration.declarators[:-1])
    return Fix(_DESCRIPTION, tuple(Edit(at, text) for at in commas), is_preparation=True)


def _pointer(name: bytes, sizes: bytes) -> bytes:
    """The declarator of a pointer to the variable, or to an array's first element."""
    rows = sizes[lexer.closing_bracket(sizes, 0) :].lstrip() if sizes.startswith(b"[") else b""
    return b"(*%s)%s" % (name, rows) if rows.startswith(b"[") else b"*" + name


def _at_top(kernel: Node, text: bytes) -> Edit | None:
    body = kernel.body
    return Edit.after(Span.of_token(*body.span[:2]), text) if body and not body.from_macro else None


def _appended(name: Span, expected: str, item: bytes) -> Edit | None:
    """One more parameter or argument in the brackets after a function's name."""
    items = listed_after(name) if name.text == expected.encode() else None
    if items is None:
        return None
    if not items[1:] and [token.text for token in tokens(items[0])] in ([], [b"void"]):
        return Edit(items[0], item)
    return Edit.after(items[-1], b", " + item)
