"""Moves a misplaced `local` variable to the top of each kernel, and passes helpers a pointer to it."""

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.closure import closure
from clfixer.analysis.syntax.declarations import Declaration, redeclarations, written_declaration
from clfixer.analysis.syntax.source_text import listed_after, may_spell, one_line, token_at, token_before
from clfixer.analysis.syntax.type_mentions import TYPE_OPERATORS
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.qualifiers import fresh_name
from clfixer.frontend import Kind, Node, Span, TypeKind, Unit, lexer

_TYPE_DECLARATIONS = (Kind.TYPEDEF, Kind.RECORD, Kind.ENUM, Kind.ENUMERATOR)
_ASKING_FOR_TYPE = {b"sizeof", b"_Alignof", b"__alignof", b"__alignof__", b"_Generic"}
_ASKING_FOR_TYPE |= {word.encode() for word in TYPE_OPERATORS}
_DESCRIPTION = "declare it at the top of the kernel"


def hoist_local(unit: Unit, variable: Node) -> Fix | None:
    declaration = written_declaration(unit, variable)
    owner, block = variable.owner, variable.parent and variable.parent.parent
    if not (declaration and owner and block) or not _is_movable(unit, variable, owner, declaration):
        return None
    if len(declaration.declarators) > 1:
        return _split(declaration)
    calls = unit.analysis(CallGraph)
    chain = closure([owner], lambda function: () if function.is_kernel else calls.callers(function))
    if any(not each.is_kernel and calls.has_unseen_callers(each) for each in chain):
        return None
    if may_spell(unit, declaration.span, _macros_set_among(unit, chain)):
        return None

    # clang drops the uses of a refused variable from the tree, so they are found in the text.
    scope = Span(declaration.span.file, declaration.span.start, block.span.end)
    old = variable.name.encode()
    uses = [Span.of_token(scope.file, at) for at, _ in scope.find({old}) if at > variable.name_span.start]
    is_taken = sum(len(each.span.find({old})) for each in chain) > len(uses) + 1
    name = fresh_name(unit, f"{owner.name}_{variable.name}").encode() if is_taken else old
    before = one_line(Span(scope.file, scope.start, variable.name_span.start))
    sizes = one_line(Span(scope.file, variable.name_span.end, declaration.span.end - 1))
    is_array = variable.type.kind == TypeKind.ARRAY
    if any(token_before(use.file, use.start).text in (b".", b"->") for use in uses):
        return None
    if not owner.is_kernel and not _works_as_pointer(unit, variable, owner, scope, uses):
        return None

    use_text = name if is_array or owner.is_kernel else b"(*%s)" % name
    edits: list[Edit | None] = [Edit(declaration.span, b"")]
    edits += [Edit(use, use_text) for use in uses if use_text != old]
    for function in chain:
        if function.is_kernel:
            edits.append(at_top(function, b" %s %s%s;" % (before, name, sizes)))
            continue
        parameter = b"%s %s" % (before, _pointer(name, sizes))
        edits += [_appended(each.name_span, each.name, parameter) for each in redeclarations(unit, function)]
        for call in calls.calls_to[function]:
            is_value = not is_array and call.function is not None and call.function.is_kernel
            edits.append(_appended(Span.of_token(*call.span[:2]), call.name, b"&" * is_value + name))
    return Fix.of_all(_DESCRIPTION, edits, basis=Basis.USES)


def _is_movable(unit: Unit, variable: Node, function: Node, declaration: Declaration) -> bool:
    """Whether the declaration means the same elsewhere, and no macro hides a use."""
    name = variable.name.encode()
    # The top of a kernel sees neither the function's variables nor its types.
    inner_types = {node.name.encode() for node in function.walk() if node.kind in _TYPE_DECLARATIONS}
    named = (node.declaration for node in variable.walk() if node.kind == Kind.NAME)
    return (
        b"=" not in lexer.token_texts(declaration.span.code)
        and unit.token_sources.spelling({name}) == {name}
        and not any(each and each.owner for each in named)
        and not may_spell(unit, declaration.span, inner_types)
    )


def _macros_set_among(unit: Unit, functions: list[Node]) -> set[bytes]:
    """Those that one of the functions may see otherwise than another, or than its own first line."""
    spans = [each.span for function in functions for each in redeclarations(unit, function)]
    return {
        word
        for file in unit.files
        for each in file.directives
        if each.name == b"undef"
        or (each.name == b"define" and any(span.file is file and span.start < each.start for span in spans))
        for word in lexer.token_texts(each.rest)[:1]
    }


def _works_as_pointer(unit: Unit, variable: Node, function: Node, scope: Span, uses: list[Span]) -> bool:
    """Whether its uses mean the same once it is a pointer parameter."""
    if variable.type.kind != TypeKind.ARRAY:
        # Each use becomes `(*name)`, which would turn an inner declaration of the name into a pointer.
        declared = (node for node in function.walk() if node.kind in (Kind.VARIABLE, Kind.FIELD))
        return not any(node.name_span in uses for node in declared)
    is_asked_about = may_spell(unit, scope, _ASKING_FOR_TYPE) or any(map(_may_take_address, uses))
    return not variable.attributes and not is_asked_about


def _may_take_address(array: Span) -> bool:
    """`&array` has another type than the address of a pointer. `&array[0]` is the same for both."""
    before = token_before(array.file, array.start, skipping=b"(")
    return before.text == b"&" and token_at(array.file, array.end).text != b"["


def _split(declaration: Declaration) -> Fix | None:
    """One declaration for each name, so that the next round can move them one by one."""
    if declaration.specifiers is None:
        return None
    text = b"; %s " % one_line(declaration.specifiers)
    commas = (Span(each.file, each.end, each.end + 1) for each in declaration.declarators[:-1])
    return Fix(_DESCRIPTION, tuple(Edit(at, text) for at in commas), is_preparation=True, basis=Basis.SYNTAX)


def _pointer(name: bytes, sizes: bytes) -> bytes:
    """The declarator of a pointer to the variable, or to an array's first element."""
    rows = sizes[lexer.closing_bracket(sizes, 0) :].lstrip() if sizes.startswith(b"[") else b""
    return b"(*%s)%s" % (name, rows) if rows.startswith(b"[") else b"*" + name


def at_top(function: Node, text: bytes) -> Edit | None:
    """Right after the opening brace, unless a macro writes that."""
    body = function.body
    if body is None or body.from_macro:
        return None
    return Edit.after(body.span._replace(end=token_at(body.span.file, body.start).end), text)


def _appended(name: Span, expected: str, item: bytes) -> Edit | None:
    """One more parameter or argument in the brackets after a function's name."""
    items = listed_after(name) if name.text == expected.encode() else None
    if items is None:
        return None
    is_empty = not items[1:] and items[0].code.strip() in (b"", b"void")
    return Edit(items[0], item) if is_empty else Edit.after(items[-1], b", " + item)
