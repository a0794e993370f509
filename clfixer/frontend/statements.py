"""Cuts a file's unexpanded text into statements, in all branches of its `#if`s, where clang shows only one.

A statement ends at `;`, `{` or `}`. The head of an `if` or a loop is one too, and so is each parameter.
"""

import re
from bisect import bisect_right
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from operator import attrgetter

from clfixer.frontend import lexer
from clfixer.frontend.lexer import Directive, Token
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Span

_HEADS = frozenset({b"if", b"for", b"while", b"switch"})
_CONTROL = _HEADS | {b"do"}
BEFORE_VALUES = frozenset({b"return", b"else", b"do", b"case", b"sizeof", b"goto"})
"""The keywords that a name may follow without being declared."""
_LINE_END = re.compile(rb"[ \t;]*(?:[\r\n]|\Z)")
_END = attrgetter("end")


@dataclass(eq=False)
class Statement:
    file: CodeFile
    is_at_top: bool
    """Whether it is outside all functions and structs."""
    controllers: "tuple[Statement, ...]"
    """The heads of the `if`s, loops and switches that it is under, and the macros that may be such heads."""
    tokens: list[Token] = field(default_factory=list)

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def end(self) -> int:
        return self.tokens[-1].end

    @property
    def texts(self) -> list[bytes]:
        return [token.text for token in self.tokens]

    def subscripts(self) -> Iterator[tuple[Token, range | None]]:
        """Each token, with the offsets of the outermost subscript that it is in."""
        subscript = None
        for token in self.tokens:
            if subscript and token.start not in subscript:
                subscript = None
            if token.text == b"[" and not subscript:
                end = lexer.closing_bracket(self.file.code, token.start)
                subscript = range(token.start, end or token.end)
            yield token, subscript

    def declaring_tokens(self) -> Iterator[Token]:
        """For a declaration, those outside its initialisers."""
        depth, is_initial = 0, False
        for token in self.tokens:
            text = token.text
            depth += (text in (b"(", b"[", b"{")) - (text in (b")", b"]", b"}"))
            is_initial = text == b"=" or (is_initial and (depth > 0 or text != b","))
            if not is_initial:
                yield token

    def has_line_alone(self, offset: int) -> bool:
        """Whether it starts at the offset with a name, and perhaps arguments, that end the line."""
        code = self.file.code
        end = lexer.end_of_arguments(code, self.tokens[0].end)
        return offset == self.start and bool(_LINE_END.match(code, end))

    def neighbours(self, offset: int) -> tuple[bytes, bytes]:
        """The tokens before and after the one at the offset. They are empty at the statement's ends."""
        index = bisect_right(self.tokens, offset, key=_END)
        before, after = self.tokens[max(index - 1, 0) : index], self.tokens[index + 1 : index + 2]
        return before[0].text if before else b"", after[0].text if after else b""


def statements_in(text: Span, macros: Container[bytes]) -> list[Statement]:
    """The text must start at program scope."""
    cutter = _Cutter(text.file, macros)
    at = text.start
    for directive in [*text.file.directives_in(at, text.end), None]:
        for token in lexer.each_token(text.file.code, at, directive.start if directive else text.end):
            cutter.add(token)
        if directive:
            cutter.follow(directive)
            at = directive.end
    return cutter.statements


def opens_declaration(texts: list[bytes]) -> bool:
    """Whether a statement with these tokens starts as a declaration does."""
    first, second, third, *_ = (*texts, b"", b"", b"")
    is_bracketed = (second, third) == (b"(", b"*") and texts[4:6] == [b")", b"["]  # As in `float (*x)[2]`.
    is_declarator = bool(lexer.WORD.match(second)) or second in (b"*", b"&", b"::", b"<") or is_bracketed
    return bool(lexer.WORD.match(first)) and first not in BEFORE_VALUES and is_declarator


class _Cutter:
    def __init__(self, file: CodeFile, macros: Container[bytes]) -> None:
        self._file, self._macros = file, macros
        self._is_in_parameters = False
        self.statements: list[Statement] = []
        self._open: Statement | None = None
        self._brackets: list[bytes] = []
        self._blocks: list[tuple[Statement, ...]] = []
        """For each open brace, the controllers of the block."""
        self._heads: tuple[Statement, ...] = ()
        """Those that control the next statement."""
        self._last_heads: tuple[Statement, ...] = ()
        """Those of the statement that has just ended, which an `else` or a `while` may go on."""
        self._at_ifs: list[tuple[list[bytes], list[tuple[Statement, ...]]]] = []

    def follow(self, directive: Directive) -> None:
        """Each arm starts with the brackets that were open at the `#if`."""
        if directive.name.startswith(b"if"):
            self._at_ifs.append((self._brackets.copy(), self._blocks.copy()))
        elif directive.name.startswith(b"el"):
            brackets, blocks = self._at_ifs[-1] if self._at_ifs else ([], [])
            self._brackets, self._blocks = brackets.copy(), blocks.copy()
        elif directive.name == b"endif":
            del self._at_ifs[-1:]

    def add(self, token: Token) -> None:
        text, brackets = token.text, self._brackets
        statement = self._open or self._begin(text)
        is_list = text == b"{" and (brackets or _takes_list(statement))
        statement.tokens.append(token)
        if text in (b"(", b"[") or is_list:
            brackets.append(text)
        elif text in (b")", b"]", b"}") and brackets:
            brackets.pop()
        elif text == b"{":
            if not (statement.is_at_top and _opens_namespace(statement)):
                self._blocks.append(self._heads_with(statement))
            self._open, self._heads = None, ()
        elif text in (b";", b"}") and not brackets:
            is_block = text == b"}" and self._blocks
            self._last_heads = self._blocks.pop() if is_block else self._heads_with(statement)
            self._open, self._heads = None, ()
        first = statement.tokens[0].text
        if (text == b")" and not brackets and first in _HEADS) or first in (b"else", b"do"):
            self._open, self._heads = None, (*self._heads, statement)
        elif statement.is_at_top and brackets == [b"("] and text in (b"(", b","):
            if text == b"(":
                name = statement.neighbours(token.start)[0]
                is_function = name not in self._macros and not name.startswith(b"__")  # Nor an attribute.
                self._is_in_parameters = is_function and not _assigns(statement)
            self._open = None if self._is_in_parameters else statement

    def _heads_with(self, statement: Statement) -> tuple[Statement, ...]:
        """A macro may be a head, and one may follow a label or a macro, as in `UNROLL for (...) {`."""
        texts = statement.texts
        may_control = texts[0] in self._macros or not _CONTROL.isdisjoint(texts)
        return (*self._heads, statement) if may_control and not statement.is_at_top else self._heads

    def _begin(self, first: bytes) -> Statement:
        loops = [each for each in self._last_heads if first == b"while" and b"do" in each.texts]
        if first == b"else" or loops:
            self._heads = self._last_heads
        outer = (head for block in self._blocks for head in block)
        statement = self._open = Statement(self._file, not self._blocks, (*outer, *self._heads))
        self.statements.append(statement)
        for loop in loops:
            loop.controllers += (statement,)
        return statement


def _opens_namespace(statement: Statement) -> bool:
    """Also `extern "C" {`. What they hold is still at program scope."""
    first, *rest = statement.texts
    return b"namespace" in (first, *rest[:1]) or (first == b"extern" and len(rest) == 2)


def _takes_list(statement: Statement) -> bool:
    """Whether a brace that comes next opens an initialiser or a compound literal."""
    last = statement.tokens[-1].text if statement.tokens else b""
    return last == b"=" or (last == b")" and not statement.is_at_top and _assigns(statement))


def _assigns(statement: Statement) -> bool:
    return any(each.text == b"=" for each in statement.tokens)
