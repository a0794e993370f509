"""Finds the text to edit to change an expression, which may lie in a macro's argument or definition."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from clfixer.core.lazy import LazyTable, lazy
from clfixer.frontend import lexer
from clfixer.frontend.alignment import Alignment
from clfixer.frontend.expansion import Expansion, SpelledToken, Step, spelled_tokens, split_arguments
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Node, Span

if TYPE_CHECKING:
    from clfixer.frontend.unit import Unit


class Spelling(NamedTuple):
    span: Span
    """Text that expands to exactly the expression."""
    nodes: tuple[Node, ...]
    """All that this text becomes, each with its implicit conversions: an edit changes every one."""
    in_definition: bool = False


class Spellings:
    def __init__(self, unit: "Unit") -> None:
        self._unit = unit
        self._alignments = LazyTable(self._align)
        self._in_definitions = LazyTable(self._in_definition)
        unit.scratch.append(vars(self))

    @lazy
    def _included_twice(self) -> set[CodeFile]:
        files = [inclusion.file for inclusion in self._unit.inclusions]
        return {file for file in set(files) if files.count(file) > 1}

    def of(self, node: Node) -> Iterator[Spelling]:
        """The texts that are exactly this expression, outermost first. Empty if there is none for certain."""
        if span := self.plain(node):
            while node.parent and node.parent.written is node.written:
                node = node.parent
            yield Spelling(span, (node,))
        elif (function := node.function) and (alignment := self._alignments[function]):
            for span in _texts(alignment, *alignment.ranges[node]) if node in alignment.ranges else ():
                if span.file.directive_at(span.start):
                    yield from filter(None, [self._in_definitions[span]])
                elif nodes := self._becomes(span, function):
                    yield Spelling(span, tuple(nodes))

    def only(self, node: Node) -> Span | None:
        """Text that is this expression and nothing else, so that an edit has no other effect."""
        return next((spelling.span for spelling in self.of(node) if len(spelling.nodes) == 1), None)

    def plain(self, node: Node) -> Span | None:
        """The node's text, if none of the program's macros or directives has a part in it."""
        file, start, end = span = node.span
        if node.from_macro or file in self._included_twice:
            return None
        code = file.code[start:end]
        if b"#" in code or lexer.find_words(file.code, self._unit.macros.definitions, start, end):
            return None
        # clang's extent for a splat, `(float4)(x)`, stops short of the last bracket.
        unclosed = code.count(b"(") - code.count(b")")
        return Span(file, start, lexer.closing_bracket(file.code, end, unclosed) or end) if unclosed else span

    def tokens_from(self, node: Node) -> Iterator[bytes]:
        """The expanded tokens from the node's first to the end of its function; none if that is not known."""
        alignment = self._alignments[node.function]
        return alignment.texts_from(node) if alignment else iter(())

    def expanded_once(self, node: Node) -> tuple[Span, bytes] | None:
        """The use of a macro that the node starts in, and text that can stand in for it.

        None if the macro could mean something else under other options, or if copying would not be exact.
        """
        alignment = self._alignments[node.function]
        if not alignment or node not in alignment.ranges:
            return None
        first, last = alignment.ranges[node]
        steps = dict.fromkeys(each.trail[0] for each in alignment.expansion.tokens[first : last + 1])
        return next(filter(None, map(self._substituted, steps)), None)

    def _substituted(self, step: Step) -> tuple[Span, bytes] | None:
        file = step.file
        uses = self._unit.macro_record.uses.get((file, step.start)) if file else None
        if not file or not uses or file.directives_in(step.start, step.end):
            return None
        name, time = uses[0]
        macro = self._unit.macro_record.lookup(name, time)
        definitions = self._unit.macros.definitions.get(name, [])
        defined = definitions[0].span if len(definitions) == 1 else None
        if not macro or not defined or defined.file.is_conditional(defined.start):
            return None
        if any(token.text in (name, b"#", b"##", b"__LINE__") for token in macro.body):
            return None
        tokens = spelled_tokens(file, step.start, step.end)
        call = split_arguments(tokens, 1) if macro.parameters is not None else ([], 0)
        if call is None or call[1] != len(tokens) - 1:
            return None
        arguments = {key: _joined(value, {}) for key, value in macro.bind(call[0]).items()}
        text = _joined(macro.body, arguments)
        before, after = file.data[step.start - 1 : step.start], file.data[step.end : step.end + 1]
        return Span(file, step.start, step.end), _gap(before, text) + text + _gap(text, after)

    def _align(self, function: Node | None) -> Alignment | None:
        if function is None or function.span.file in self._included_twice:
            return None
        file, _, end = function.span
        gaps = [(each.start, each.end) for each in file.directives_in(function.start, end)]
        gaps += [(each.start, each.end) for each in self._unit.skipped if each.file is file]
        tokens, at = [], function.start
        for gap_start, gap_end in [*sorted(gaps), (end, end)]:
            tokens += spelled_tokens(file, at, min(gap_start, end))
            at = max(at, gap_end)
        try:
            return Alignment(function, Expansion(self._unit.macro_record, tokens))
        except OverflowError:
            return None

    def _in_definition(self, span: Span) -> Spelling | None:
        unit, directive = self._unit, span.file.directive_at(span.start)
        assert directive
        name = lexer.WORD.findall(directive.rest)[0]
        # A file without kernels is a part of programs whose uses of the macro are not seen.
        if not unit.kernels or unit.is_hidden_in_skipped_code(name.decode("utf-8", "replace")):
            return None
        names = unit.macros.leading_to({name})
        functions: dict[Node, None] = {}
        for (file, offset), uses in unit.macro_record.uses.items():
            if uses[0][0] in names:
                around = [f for f in unit.functions if f.span.file is file and f.start <= offset < f.span.end]
                if not around or file.directive_at(offset):
                    return None
                functions.update(dict.fromkeys(around))
        nodes: list[Node] = []
        for function in functions:
            found = self._becomes(span, function)
            if found is None:
                return None
            nodes += found
        return Spelling(span, tuple(nodes), in_definition=True) if nodes else None

    def _becomes(self, span: Span, function: Node) -> list[Node] | None:
        """The expressions that a text becomes in a function; None if it also becomes something else."""
        alignment = self._alignments[function]
        if alignment is None or any(_overlap(span, quoted) for quoted in alignment.expansion.quoted):
            return None
        tokens = alignment.expansion.tokens
        nodes = []
        for first, opening in alignment.expansion.openings.get((span.file, span.start), ()):
            last = first
            while last + 1 < len(tokens) and any(
                step.reading == opening.reading and step.end <= span.end for step in tokens[last + 1].trail
            ):
                last += 1
            node = alignment.nodes.get((first, last))
            if node is None or span not in _texts(alignment, first, last):
                return None
            nodes.append(node)
        return nodes


def _texts(alignment: Alignment, first: int, last: int) -> Iterator[Span]:
    """The runs of the user's text that expand to exactly this range of tokens."""
    tokens = alignment.expansion.tokens
    before = tokens[first - 1].trail if first else ()
    after = tokens[last + 1].trail if last + 1 < len(tokens) else ()
    closing = {step.reading: step for step in tokens[last].trail if step not in after}
    for step in tokens[first].trail:
        if step.file and not step.file.system and step not in before and step.reading in closing:
            yield Span(step.file, step.start, closing[step.reading].end)


def _joined(tokens: list[SpelledToken], arguments: dict[bytes, bytes]) -> bytes:
    """Tokens as one line of text, spaced as they were written or where they would run together."""
    text = b""
    for index, token in enumerate(tokens):
        piece = arguments.get(token.text, token.text)
        text += (b" " if index and tokens[index - 1].end != token.start else _gap(text, piece)) + piece
    return text


def _gap(left: bytes, right: bytes) -> bytes:
    """A blank, if the two texts would otherwise run together into a token or a comment."""
    seam = (left[-1:] + right[:1]).strip()
    return b" " * (len(lexer.tokens(lexer.blank_comments(seam))) < len(seam))


def _overlap(one: Span, other: Span) -> bool:
    return one.file is other.file and one.start < other.end and other.start < one.end
