"""Adds `const` to all that a pointer flows into, which is the fix for two rules that find it dropped."""

import re

from clfixer.analysis.pointers.const_flow import ConstFlow, Obstacle, held_type
from clfixer.analysis.syntax.declarations import Declaration, written_declaration, written_start
from clfixer.analysis.syntax.source_text import macro_at, one_line
from clfixer.analysis.syntax.type_mentions import TYPE_OPERATORS
from clfixer.edits.edit import Edit, Fix, Remark
from clfixer.frontend import lexer
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import Kind, Node, Span
from clfixer.frontend.unit import Unit

_CONST = b"const "
_MOST_NAMED = 3
_DEDUCING = {word.encode() for word in ("auto", *TYPE_OPERATORS)}
_STARRED_AUTO = re.compile(rb"\bauto\s*\*")


def add_const(unit: Unit, pointer: Node) -> tuple[Fix | None, tuple[Remark, ...]]:
    """The fix for a pointer whose `const` is dropped, or the note that says why there is none."""
    flow = ConstFlow(unit)
    try:
        flow.follow(pointer)
        # The list grows: an edit in a macro's body changes all its uses, whose pointers flow on.
        for holder in flow.holders:
            for twin in _other_expansions(unit, holder):
                flow.hold(twin)
        edits = {edit for holder in flow.holders for edit in _edits(unit, holder, flow.holders)}
    except Obstacle as obstacle:
        node = obstacle.node
        span = node.name_span if node.kind == Kind.FUNCTION else node.span
        return None, (Remark(f"not fixed: {obstacle.reason}", span),)
    if not edits:
        return None, ()
    return Fix(_description(flow.holders), tuple(sorted(edits, key=_place))), ()


def _place(edit: Edit) -> tuple[str, int]:
    return edit.span.file.path, edit.span.start


def _description(holders: list[Node]) -> str:
    names = list(dict.fromkeys(filter(None, map(_holder_name, holders))))
    rest = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
    return f"add `const` to what these point to: {', '.join(names[:_MOST_NAMED])}{rest}"


def _holder_name(holder: Node) -> str:
    if holder.kind == Kind.CAST:
        return "the cast"
    return holder.name and f"`{holder.name}{'()' if holder.kind == Kind.FUNCTION else ''}`"


def _edits(unit: Unit, holder: Node, holders: list[Node]) -> list[Edit]:
    if holder.kind == Kind.CAST and not holder.from_macro:
        opening = re.match(rb"\(|(?:static|reinterpret)_cast\s*<", holder.span.code)
        after = holder.start + opening.end() if opening else 0
        start = Span(holder.span.file, after, after) if opening else None
    else:
        start = _start_in_macro(holder) or (written_start(holder) if holder.kind != Kind.CAST else None)
    if start is None:
        raise Obstacle("a macro writes this type", holder)
    if _may_be_deduced(unit, holder, start):
        raise Obstacle("this type is taken from another", holder)
    declaration = None
    if holder.kind in (Kind.VARIABLE, Kind.FIELD) and not start.file.directive_at(start.start):
        declaration = written_declaration(unit, holder)
        if declaration is None:
            raise Obstacle("a macro or a directive is part of this declaration", holder)
    is_shared = declaration is not None and len(declaration.declarators) > 1
    if not re.search(r"[*\[]", held_type(holder).spelling):
        if is_shared:
            raise Obstacle("a typedef hides the pointer, and other names share it here", holder)
        return [_typedef_written_out(unit, holder, start)]
    if declaration and is_shared:
        return _split(declaration, holder, holders)
    return [Edit(start, _CONST)]


def _split(declaration: Declaration, holder: Node, holders: list[Node]) -> list[Edit]:
    """Give const to some declarators, ending the declaration wherever the next one differs."""
    file, start, end = declaration.span
    chosen = {
        declaration.position_of(each)
        for each in holders
        if each.kind == holder.kind and each.name_span.file is file and start <= each.name_span.start < end
    }
    edits = [Edit.before(declaration.span, _CONST)] if 0 in chosen else []
    for index, declarator in enumerate(declaration.declarators[1:], 1):
        if (index in chosen) != (index - 1 in chosen):
            if not declaration.specifiers or _is_in_for_header(holder):
                raise Obstacle("other names share this declaration, which cannot be split", holder)
            gap = b"" if declarator.code[:1].isspace() else b" "
            text = b"; " + _CONST * (index in chosen) + one_line(declaration.specifiers) + gap
            edits.append(Edit(Span(file, declarator.start - 1, declarator.start), text))
    return edits


def _is_in_for_header(variable: Node) -> bool:
    around = variable.parent.parent if variable.parent else None
    return around is not None and around.kind == Kind.FOR


def _may_be_deduced(unit: Unit, holder: Node, start: Span) -> bool:
    """Whether `auto` or `typeof` may write the type. A `const` before that would go to the pointer itself."""
    file, offset, _ = start
    if directive := file.directive_at(offset):
        end = directive.end
    else:
        end = holder.operand.start if holder.kind == Kind.CAST else holder.name_span.end
    # `auto *` has its star in plain sight.
    words = lexer.words_in(_STARRED_AUTO.sub(b"", file.code[offset:end]))
    return not words.isdisjoint(unit.token_sources.spelling(_DEDUCING))


def _typedef_written_out(unit: Unit, holder: Node, start: Span) -> Edit:
    """Replaces this use of a typedef by its text with `const`. Other users of it may need to write."""
    word = lexer.WORD.search(start.file.code, start.start)
    name = word[0] if word else b""
    for typedef in unit.declarations:
        if word and typedef.kind == Kind.TYPEDEF and typedef.name.encode() == name:
            text = re.fullmatch(rb"typedef ([\w ]+\*) ?\w+", one_line(typedef.span))
            # A function may have a typedef of its own by this name.
            is_meant = typedef.type.identity == held_type(holder).identity
            if text and is_meant and not typedef.span.file.is_conditional(typedef.start):
                return Edit(Span(start.file, *word.span()), _CONST + text[1])
    raise Obstacle("a typedef hides the pointer", holder)


def _start_in_macro(holder: Node) -> Span | None:
    """Where the type starts, if one macro's body holds it all."""
    file, start = holder.spelled_at if holder.from_macro else (None, 0)
    directive = file.directive_at(start) if file else None
    if not file or not directive or holder.kind not in (Kind.CAST, Kind.VARIABLE, Kind.PARAMETER):
        return None
    is_cast = holder.kind == Kind.CAST
    shape = (
        rb"\([\w\s]+\*[\w\s]*\)" if is_cast else rb"[\w\s]+\*[\w\s]*\b%s\b" % re.escape(holder.name.encode())
    )
    if not re.compile(shape).match(file.code, start, directive.end):
        return None
    return Span(file, start + is_cast, start + is_cast)


def _other_expansions(unit: Unit, holder: Node) -> list[Node]:
    """If the holder is written in a macro's body, what that text becomes in all uses of the macro."""
    start = _start_in_macro(holder)
    name = macro_at(start.file, start.start) if start else None
    if name is None:
        return []
    macro = name.decode("utf-8", "replace")
    if unit.is_hidden_in_skipped_code(macro):
        raise Obstacle(f"code that `#if` left out also uses `{macro}`", holder)
    twins = [
        node
        for node in unit.search(Prefilter.word(macro))
        if node.kind == holder.kind and node.spelled_at == holder.spelled_at
    ]
    for twin in twins:
        if twin.parent and twin.parent.kind == Kind.DECLARATION and twin.parent.children[1:]:
            raise Obstacle("other names share this declaration, which cannot be split", twin)
    return twins
