"""Reads the text around a node as tokens, so that no fix depends on blanks, comments or line breaks."""

from collections.abc import Callable, Iterator, Sequence, Set

from clfixer.analysis.syntax.closure import closure
from clfixer.analysis.syntax.inactive_code import is_skipped
from clfixer.frontend import CodeFile, Node, Span, Unit, lexer
from clfixer.frontend.lexer import Token

_OPENING = (b"(", b"[", b"{")
_CLOSING = (b")", b"]", b"}")


def tokens(span: Span) -> list[Token]:
    return lexer.tokens(span.file.code, span.start, span.end)


def span_of(file: CodeFile, token: Token) -> Span:
    return Span(file, token.start, token.end)


def token_at(file: CodeFile, offset: int) -> Token:
    """The first token from the offset on. At the end of the file its text is empty."""
    return next(lexer.each_token(file.code, offset), Token(b"", offset, offset))


def token_before(file: CodeFile, offset: int, skipping: bytes | None = None) -> Token:
    """The last one that is not `skipping`. At the start of the file its text is empty."""
    end = len(file.code[:offset].rstrip())
    found = lexer.tokens(file.code, file.code.rfind(b"\n", 0, end) + 1, end) or [Token(b"", offset, offset)]
    return token_before(file, found[-1].start, skipping) if found[-1].text == skipping else found[-1]


def blank_before(span: Span) -> bytes:
    """What keeps a word that replaces the text apart from one before it, as in `return(uint)x`."""
    return b" " * (span.file.data[span.start - 1] in lexer.WORD_BYTES)


def outer_tokens(file: CodeFile, start: int, end: int | None = None) -> Iterator[Token]:
    """The tokens outside brackets. A pair of brackets is one token, with the opening one for its text.

    They stop after a closing bracket that has no partner, and at the end of the directive that they start in.
    """
    directive = file.directive_at(start)
    end = min(len(file.code) if end is None else end, directive.end if directive else len(file.code))
    while token := next(lexer.each_token(file.code, start, end), None):
        if token.text in _OPENING:
            token = token._replace(end=lexer.closing_bracket(file.code, token.start) or len(file.code))
        yield token
        if token.text in _CLOSING:
            return
        start = token.end


def unclosed_brackets(run: Sequence[Token]) -> list[int]:
    """The indices of the brackets that are still open after the last token, outermost first."""
    opened: list[int] = []
    for index, token in enumerate(run):
        if token.text in _OPENING:
            opened.append(index)
        elif token.text in _CLOSING and opened:
            opened.pop()
    return opened


def split_at_commas(file: CodeFile, start: int) -> list[Span] | None:
    """The items from `start` up to a `;` or an unmatched bracket. None if a directive is among them."""
    items = []
    for token in outer_tokens(file, start):
        if token.text in (b",", b";", *_CLOSING):
            items.append(Span(file, start, token.start))
            start = token.end
            if token.text != b",":
                return None if b"#" in file.code[items[0].start : start] else items
    return None


def up_to_semicolon(file: CodeFile, start: int) -> Span | None:
    """With the semicolon. None if a comma or a directive comes first."""
    items = split_at_commas(file, start)
    last = token_at(file, items[0].end) if items else None
    return Span(file, start, last.end) if last and last.text == b";" else None


def listed_after(name: Span) -> list[Span] | None:
    """The parameters or arguments in the round brackets after a name. Empty brackets hold one empty item."""
    opening = token_at(name.file, name.end)
    return split_at_commas(name.file, opening.end) if opening.text == b"(" else None


def one_line(span: Span) -> bytes:
    """The text on one line and without comments, to be written somewhere else."""
    text, end = b"", span.start
    for token in tokens(span):
        is_quoted = token.text.endswith((b'"', b"'"))  # The code has blanks between its quotes.
        text += b" " * bool(text and token.start > end)
        text += lexer.joined_lines(span_of(span.file, token).text) if is_quoted else token.text
        end = token.end
    return text


def macro_at(file: CodeFile, offset: int) -> bytes | None:
    """The name of the macro whose `#define` holds the offset."""
    directive = file.directive_at(offset)
    names = lexer.token_texts(directive.rest) if directive and directive.name == b"define" else []
    return names[0] if names else None


def macros_with(unit: Unit, has_it: Callable[[list[bytes]], bool]) -> set[bytes]:
    """The macros whose replacement tokens pass the test in any build."""
    groups = unit.macros.definitions.items()
    return {name for name, group in groups for each in group if has_it(lexer.token_texts(each.replacement))}


def may_spell(unit: Unit, span: Span, words: Set[bytes]) -> bool:
    """Whether the text has one of the words, or a macro that may expand to one in some build."""
    return not unit.token_sources.spelling(words).isdisjoint(lexer.words_in(span.code))


def written_words(unit: Unit) -> set[bytes]:
    """Those of all files and build options. Use `unit.analysis`."""
    in_files = (file.words_in(0, len(file.code)) for file in unit.files)
    return lexer.words_in(unit.macros.option_text).union(unit.macros.definitions, *in_files)


def whole_text(node: Node) -> Span:
    """The node's span, widened to all of the macro use that it starts in."""
    file, _, end = node.span
    if node.from_macro:
        end = max(end, lexer.end_of_arguments(file.code, token_at(file, node.start).end))
    return Span(file, node.start, end)


def text_within(unit: Unit, node: Node, whole: Span) -> Span | None:
    """The spelling of an expression that lies inside a larger one's."""
    return next((each.span for each in unit.spellings.of(node) if whole.encloses(each.span)), None)


def with_definitions(unit: Unit, span: Span) -> list[Span]:
    """The text, and the active `#define`s of the macros that it uses, directly or not."""

    def used_in(text: Span) -> Iterator[Span]:
        names = sorted(lexer.words_in(text.code) & unit.macros.definitions.keys())
        places = (each.span for name in names for each in unit.macros.definitions[name])
        return (place for place in places if place and not is_skipped(unit, place))

    return closure([span], used_in)
