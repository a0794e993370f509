"""Cuts a file's unexpanded text into statements, in all branches of its `#if`s, where clang shows only one.

A statement ends at `;`, `{` or `}`. The head of an `if` or a loop is one too, and so is each parameter.
"""

from bisect import bisect_right
from collections.abc import Container
from dataclasses import dataclass, field
from operator import attrgetter

from clfixer.frontend import lexer
from clfixer.frontend.lexer import Directive, Token
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Span

_HEADS = frozenset({b"if", b"for", b"while", b"switch"})
_END = attrgetter("end")


@dataclass(eq=False)
class Statement:
    file: CodeFile
    is_at_top: bool
    """Whether it is outside all braces."""
    controllers: "tuple[Statement, ...]"
    """The heads of the `if`s, loops and switches that it is under."""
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

    def roles(self) -> list[tuple[Token, range | None, bool]]:
        """Each token, with the outermost subscript that it is in, and whether it is in an initialiser."""
        found, subscript, depth, is_initial = [], None, 0, False
        for token in self.tokens:
            text = token.text
            if subscript and token.start not in subscript:
                subscript = None
            if text == b"[" and not subscript:
                subscript = range(
                    token.start, lexer.closing_bracket(self.file.code, token.start) or token.end
                )
            depth += (text in (b"(", b"[", b"{")) - (text in (b")", b"]", b"}"))
            is_initial = text == b"=" or (is_initial and (depth > 0 or text != b","))
            found.append((token, subscript, is_initial))
        return found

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
            self._blocks.append(self._heads)
            self._open, self._heads = None, ()
        elif text in (b";", b"}") and not brackets:
            self._last_heads = self._blocks.pop() if text == b"}" and self._blocks else self._heads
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

    def _begin(self, first: bytes) -> Statement:
        loops = [each for each in self._last_heads if first == b"while" and each.tokens[0].text == b"do"]
        if first == b"else" or loops:
            self._heads = self._last_heads
        outer = (head for block in self._blocks for head in block)
        statement = self._open = Statement(self._file, not self._blocks, (*outer, *self._heads))
        self.statements.append(statement)
        for loop in loops:
            loop.controllers += (statement,)
        return statement


def _takes_list(statement: Statement) -> bool:
    """Whether a brace that comes next opens an initialiser or a compound literal."""
    last = statement.tokens[-1].text if statement.tokens else b""
    return last == b"=" or (last == b")" and not statement.is_at_top and _assigns(statement))


def _assigns(statement: Statement) -> bool:
    return any(each.text == b"=" for each in statement.tokens)
