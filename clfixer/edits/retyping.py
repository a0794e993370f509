"""Writes the edits that give a web of 64-bit values a 32-bit type."""

import re
from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import declared_with, redeclarations, redefines
from clfixer.analysis.syntax.effects import has_effect
from clfixer.analysis.syntax.obstacle import Obstacle
from clfixer.analysis.syntax.source_text import one_line, text_within
from clfixer.analysis.values.def_use_webs import HighHalf, Web, is_folded
from clfixer.analysis.values.demanded_bits import NewType, is_source
from clfixer.analysis.values.value_types import DECLARATIONS
from clfixer.edits.edit import Edit
from clfixer.frontend import Kind, Node, Span, Unit, lexer

_QUALIFIERS = frozenset(b"const volatile private __private static inline __inline".split())
_WIDE_WORDS = frozenset({b"long", b"ulong"})
_INTEGER_WORDS = _WIDE_WORDS | {b"int", b"signed", b"unsigned"}
_ATTRIBUTE = re.compile(rb"__attribute__\s*\(\(\s*\w+\s*\)\)")
_LITERAL = re.compile(rb"(0[xX][0-9a-fA-F]+|\d+)[uUlL]*")
_UNEDITABLE = "macros decide this text"


class Retyper:
    def __init__(self, unit: Unit, web: Web, new_type: NewType) -> None:
        self._unit = unit
        self._web = web
        self._members = set(web.members)
        self._type = new_type
        self._name = new_type.name.encode()

    def edits(self) -> Iterator[Edit]:
        # `mul_hi` replaces the whole shift, so its count needs no edit.
        counts = {shift.children[1] for shift in self._web.high_halves}
        for node in self._web.members:
            if node in self._web.high_halves:
                yield from self._high_half(node, self._web.high_halves[node])
            elif not is_source(self._web, node) or node in counts:
                continue
            elif node.kind in DECLARATIONS:
                # In `long a, b` the first variable has the words of the type.
                first = declared_with(self._unit, node)[0]
                yield from map(self._declared, redeclarations(self._unit, first))
            elif is_folded(node):
                yield from self._constant(node)
            else:
                span = self._text(node, starting=b"(")
                end = lexer.closing_bracket(span.file.code, span.start) or span.end
                yield self._type_words(node, Span(span.file, span.start + 1, end - 1))

    def _text(self, node: Node, starting: bytes = b"") -> Span:
        """The node's text. In a macro, it may also expand to other members of the web, but no further."""
        for span, twins, _ in self._unit.spellings.of(node):
            if span.code.startswith(starting) and all(
                twin.written.kind == node.written.kind and not self._members.isdisjoint((twin, twin.written))
                for twin in twins
            ):
                return span
        raise Obstacle(_UNEDITABLE, node)

    def _declared(self, node: Node) -> Edit:
        file, start, end = node.span
        name = node.name_span
        is_written = name.file is file and (not node.name or name.text == node.name.encode())
        before = file.code[start : name.start]
        if not is_written or (node.from_macro and before.count(b"(") != before.count(b")")):
            raise Obstacle(_UNEDITABLE, node)
        # A macro may repeat its argument, and a header may be read twice: then one text declares several.
        twins = (each for each in self._unit.nodes_at(name) if each.kind == node.kind and each is not node)
        if any(each.name_span == name and each not in self._members for each in twins):
            raise Obstacle(_UNEDITABLE, node)
        return self._type_words(node, Span(file, start, name.start if node.name else end))

    def _type_words(self, node: Node, span: Span) -> Edit:
        code = _ATTRIBUTE.sub(lambda match: b" " * len(match[0]), span.code)
        words = [token for token in lexer.tokens(code) if token.text not in _QUALIFIERS]
        texts = {word.text for word in words}
        is_alias = len(words) == 1 and self._is_alias(words[0].text)
        # A `mode` attribute sets the width, whatever the words say.
        has_mode = any(attribute.name == "mode" for attribute in node.attributes)
        if has_mode or not (is_alias or (texts <= _INTEGER_WORDS and not texts.isdisjoint(_WIDE_WORDS))):
            raise Obstacle(_UNEDITABLE, node)
        between = code[words[0].start : words[-1].end].split()
        text = b" ".join([*(word for word in between if word in _QUALIFIERS), self._name])
        return Edit(Span(span.file, span.start + words[0].start, span.start + words[-1].end), text)

    def _is_alias(self, word: bytes) -> bool:
        """Whether it is a typedef or a macro that names nothing but a type."""
        if definitions := self._unit.macros.definitions.get(word):
            return len(definitions) == 1 and set(definitions[0].body.split()) <= _INTEGER_WORDS
        return any(each.name.encode() == word for each in self._unit.declarations)

    def _constant(self, node: Node) -> Iterator[Edit]:
        span = self._text(node)
        literal = _LITERAL.fullmatch(span.text)
        value = node.written.constant or 0
        if literal and not self._type.is_size and value < 1 << 31 + (not self._type.signed):
            yield Edit(span, literal[1] + (b"" if self._type.signed else b"u"))
        elif node.written.kind in (Kind.INTEGER, Kind.PAREN, Kind.NAME):
            yield Edit.before(span, b"(%s)" % self._name)
        else:
            yield from (Edit.before(span, b"(%s)(" % self._name), Edit.after(span, b")"))

    def _high_half(self, shift: Node, half: HighHalf) -> Iterator[Edit]:
        if redefines(self._unit, {b"mul_hi"}):
            raise Obstacle(_UNEDITABLE, shift)
        whole = self._text(shift, starting=b"(" if shift.children[0].written.kind == Kind.PAREN else b"")
        if half.variable:
            name = f"{half.variable.name}_high".encode()
            statement = half.variable.parent
            plain = self._unit.spellings.plain(half.variable.children[-1]) or self._text(half.product)
            is_free = not self._unit.token_sources.may_have_word(name)
            is_repeatable = not has_effect(half.product)
            if not (is_free and is_repeatable and statement and _ends_plainly(statement, half.variable)):
                raise Obstacle(_UNEDITABLE, shift)
            declared = b" const %s %s = " % (b"int" if half.signed else b"uint", name)
            yield Edit.after(statement.span, declared + self._call(half, plain) + b";")
        else:
            name = self._call(half, whole)
        value = b"(%s >> %d)" % (name, half.extra_shift) if half.extra_shift else name
        keeps_type = not self._type.is_size and self._type.signed == half.signed
        yield Edit(whole, value if keeps_type else b"(%s)%s" % (self._name, value))

    def _call(self, half: HighHalf, around: Span) -> bytes:
        wanted = "int" if half.signed else "unsigned int"
        arguments = []
        for factor in half.factors:
            span = text_within(self._unit, factor, around)
            if span is None or b"#" in span.code:
                raise Obstacle(_UNEDITABLE, factor)
            text = one_line(span)
            if factor.type.identity != wanted or factor.from_macro or factor.operator == ",":
                text = b"(%s)(%s)" % (b"int" if half.signed else b"uint", text)
            arguments.append(text)
        return b"mul_hi(%s, %s)" % tuple(arguments)


def _ends_plainly(statement: Node, variable: Node) -> bool:
    """Whether another declaration can follow the variable's at once."""
    in_block = statement.parent is not None and statement.parent.kind == Kind.BLOCK
    is_last = statement.children[-1] is variable
    return in_block and is_last and not variable.from_macro and statement.span.text.endswith(b";")
