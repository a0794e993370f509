"""Adds `const` to all that a pointer flows into, which is the fix for two rules that find it dropped."""

import re

from clfixer.analysis.pointers.const_flow import ConstFlow, held_type, require_all_parsed
from clfixer.analysis.syntax.declarations import (
    Declaration,
    expansions,
    is_in_for_head,
    written_declaration,
    written_start,
)
from clfixer.analysis.syntax.obstacle import Obstacle
from clfixer.analysis.syntax.source_text import macro_at, one_line, span_of, token_at
from clfixer.analysis.syntax.type_mentions import TYPE_OPERATORS
from clfixer.edits.edit import Edit, Fix
from clfixer.edits.qualifiers import for_any_number_type
from clfixer.frontend import Kind, Node, Span, Unit, lexer

_CONST = b"const "
_MOST_NAMED = 3
_UNSPLIT = "other names share this declaration, which cannot be split"
_DEDUCING = {word.encode() for word in ("auto", *TYPE_OPERATORS)}
_POINTER = rb"[\w\s]+\*[\w\s]*"
_STARRED_AUTO = re.compile(rb"\bauto\s*\*")


def add_const(unit: Unit, pointer: Node) -> Fix | Obstacle | None:
    """The fix for a pointer whose `const` is dropped, or why there is none."""
    flow = ConstFlow(unit)
    try:
        flow.follow(pointer)
        # The list grows: an edit in a macro's body changes all its uses, whose pointers flow on.
        for holder in flow.holders:
            for twin in _other_expansions(unit, holder):
                flow.hold(twin)
        edits = [edit for holder in flow.holders for edit in _edits(unit, holder, flow.holders)]
    except Obstacle as obstacle:
        return obstacle
    return Fix.of_all(_description(flow.holders), edits, basis=unit.analysis(for_any_number_type))


def _description(holders: list[Node]) -> str:
    names = list(dict.fromkeys(filter(None, map(_holder_name, holders))))
    rest = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
    return f"add `const` to what these point to: {', '.join(names[:_MOST_NAMED])}{rest}"


def _holder_name(holder: Node) -> str:
    if holder.kind == Kind.CAST:
        return "the cast"
    return holder.name and f"`{holder.name}{'()' if holder.kind == Kind.FUNCTION else ''}`"


def _edits(unit: Unit, holder: Node, holders: list[Node]) -> list[Edit]:
    start = _start_in_macro(holder) or (_cast_type if holder.kind == Kind.CAST else written_start)(holder)
    if start is None:
        raise Obstacle("a macro writes this type", holder)
    if _may_be_deduced(unit, holder, start):
        raise Obstacle("this type is taken from another", holder)
    declaration = None
    if holder.kind in (Kind.VARIABLE, Kind.FIELD) and not start.file.directive_at(start.start):
        declaration = written_declaration(unit, holder)
        if declaration is None:
            raise Obstacle("a macro or a directive is part of this declaration", holder)
    shared = declaration if declaration and declaration.declarators[1:] else None
    if not re.search(r"[*\[]", held_type(holder).spelling):
        if shared:
            raise Obstacle("a typedef hides the pointer, and other names share it here", holder)
        return [_typedef_written_out(unit, holder, start)]
    return _split(shared, holder, holders) if shared else [Edit(start, _CONST)]


def _cast_type(cast: Node) -> Span | None:
    """Where it starts, if no macro writes that."""
    opening = None if cast.from_macro else re.match(rb"\(|(?:static|reinterpret)_cast\s*<", cast.span.code)
    return Span(cast.span.file, cast.start, cast.start).shifted(opening.end()) if opening else None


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
            if not declaration.specifiers or is_in_for_head(holder):
                raise Obstacle(_UNSPLIT, holder)
            gap = b"" if declarator.code[:1].isspace() else b" "
            text = b"; " + _CONST * (index in chosen) + one_line(declaration.specifiers) + gap
            edits.append(Edit(Span(file, declarator.start - 1, declarator.start), text))
    return edits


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
    word = token_at(start.file, start.start)
    for typedef in unit.declarations:
        if typedef.kind == Kind.TYPEDEF and typedef.name.encode() == word.text:
            text = re.fullmatch(rb"typedef ([\w ]+\*) ?\w+", one_line(typedef.span))
            # A function may have a typedef of its own by this name.
            is_meant = typedef.type.identity == held_type(holder).identity
            if text and is_meant:
                return Edit(span_of(start.file, word), _CONST + text[1])
    raise Obstacle("a typedef hides the pointer", holder)


def _start_in_macro(holder: Node) -> Span | None:
    """Where the type starts, if one macro's body holds it all."""
    file, start = holder.spelled_at if holder.from_macro else (None, 0)
    directive = file.directive_at(start) if file else None
    if not file or not directive or holder.kind not in (Kind.CAST, Kind.VARIABLE, Kind.PARAMETER):
        return None
    is_cast = holder.kind == Kind.CAST
    shape = rb"\(%s\)" % _POINTER if is_cast else rb"%s\b%s\b" % (_POINTER, re.escape(holder.name.encode()))
    is_whole = re.compile(shape).match(file.code, start, directive.end)
    return Span(file, start + is_cast, start + is_cast) if is_whole else None


def _other_expansions(unit: Unit, holder: Node) -> list[Node]:
    """If the holder is written in a macro's body, what that text becomes in all uses of the macro."""
    start = _start_in_macro(holder)
    name = macro_at(start.file, start.start) if start else None
    if name is None:
        return []
    require_all_parsed(unit, name.decode("utf-8", "replace"), holder)
    twins = expansions(unit, holder)
    for twin in twins:
        if twin.parent and twin.parent.kind == Kind.DECLARATION and twin.parent.children[1:]:
            raise Obstacle(_UNSPLIT, twin)
    return twins
