"""Macro expansion that remembers which text each token came from.

libclang tells where a token is spelled, but not through which macro uses it got there, nor where an
expression inside a macro ends. Edits need both. This follows macros that are complete in themselves;
`clfixer.frontend.spelling` checks the outcome against clang's tree before anything relies on it.
"""

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from clfixer.core.lazy import lazy
from clfixer.frontend import lexer
from clfixer.frontend.macros import parameter_names
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Span

MAX_TOKENS = 1_000_000


class SpelledToken(NamedTuple):
    text: bytes
    file: CodeFile | None
    start: int
    end: int

    @staticmethod
    def of(code: bytes, data: bytes, file: CodeFile | None, start: int, end: int) -> "SpelledToken":
        """It has the plain spelling that the code gives it, but a literal keeps its contents."""
        return SpelledToken(data if code[-1] in b"\"'" else code, file, start, end)


def spelled_tokens(file: CodeFile, start: int, end: int) -> list[SpelledToken]:
    return [
        SpelledToken.of(text, file.data[first:last], file, first, last)
        for text, first, last in lexer.tokens(file.code, start, end)
    ]


class Step(NamedTuple):
    """A token, a parameter or a whole macro use, in one reading of a text."""

    reading: int
    """A macro's body is read anew for each use, and an argument for each mention of its parameter."""
    file: CodeFile | None
    start: int
    end: int


class Expanded(NamedTuple):
    token: SpelledToken
    trail: tuple[Step, ...]
    """The way from the function's text to the token, outermost first."""


class Macro(NamedTuple):
    parameters: list[bytes] | None
    """None for an object-like macro."""
    body: list[SpelledToken]

    @staticmethod
    def of(name: SpelledToken, *tokens: SpelledToken) -> "Macro":
        rest = list(tokens)
        if rest and rest[0].start == name.end and (listed := split_arguments(rest, 0)):
            end = listed[1]
            return Macro(parameter_names(b"".join(token.text for token in rest[:end])), rest[end + 1 :])
        return Macro(None, rest)

    def bind(self, arguments: list[list[SpelledToken]]) -> dict[bytes, list[SpelledToken]]:
        """Each parameter's tokens. Every argument but the last ends with its comma."""
        names = self.parameters or []
        bound = {name: tokens[:-1] for name, tokens in zip(names, arguments, strict=False)}
        if names:
            bound[names[-1]] = [token for tokens in arguments[len(names) - 1 :] for token in tokens]
        return bound


class MacroRecord:
    """The definitions that clang read, and the uses written in the user's files, in its order."""

    def __init__(self) -> None:
        self._definitions: dict[bytes, list[tuple[int, Callable[[], Macro]]]] = {}
        self._time = 0
        self.uses: dict[tuple[CodeFile, int], list[tuple[bytes, int]]] = {}
        """By place: the name, and the count of definitions so far. A header read twice has two of each."""

    def define(self, name: bytes, read: Callable[[], Macro]) -> None:
        """Few macros are ever expanded, so each is read on first use."""
        self._time += 1
        self._definitions.setdefault(name, []).append((self._time, read))

    def use(self, name: bytes, file: CodeFile, offset: int) -> None:
        self.uses.setdefault((file, offset), []).append((name, self._time))

    def lookup(self, name: bytes, time: int) -> Macro | None:
        definitions = reversed(self._definitions.get(name, ()))
        return next((read() for since, read in definitions if since <= time), None)


class _Scope(NamedTuple):
    arguments: "dict[bytes, tuple[list[SpelledToken], _Scope]]"
    expanding: frozenset[bytes]
    time: int | None
    """How many definitions clang had read. None in the function's own text, where the record tells."""


def split_arguments(tokens: list[SpelledToken], opening: int) -> tuple[list[list[SpelledToken]], int] | None:
    """The arguments in the brackets that open at an index, and the index of the closing one."""
    if opening >= len(tokens) or tokens[opening].text != b"(":
        return None
    arguments: list[list[SpelledToken]] = [[]]
    depth = 0
    for index in range(opening + 1, len(tokens)):
        text = tokens[index].text
        if text == b")" and not depth:
            return arguments, index
        depth += (text == b"(") - (text == b")")
        arguments[-1].append(tokens[index])
        if text == b"," and not depth:
            arguments.append([])
    return None


class Expansion:
    """The tokens that a text expands to. Past `MAX_TOKENS` it raises `OverflowError`."""

    def __init__(self, record: MacroRecord, tokens: list[SpelledToken]) -> None:
        self._record = record
        self._readings = count()
        self.tokens: list[Expanded] = []
        self.quoted: list[Span] = []
        """Arguments that `#` or `##` take as text, so that editing them changes more than an expression."""
        self._read(tokens, _Scope({}, frozenset(), None), ())

    @lazy
    def openings(self) -> dict[tuple[CodeFile | None, int], list[tuple[int, Step]]]:
        """By the place where a step starts: each reading of it, with the index of its first token."""
        found: dict[tuple[CodeFile | None, int], list[tuple[int, Step]]] = {}
        for index, each in enumerate(self.tokens):
            for step in each.trail:
                if not index or step not in self.tokens[index - 1].trail:
                    found.setdefault((step.file, step.start), []).append((index, step))
        return found

    def _read(self, tokens: list[SpelledToken], scope: _Scope, trail: tuple[Step, ...]) -> None:
        if len(self.tokens) > MAX_TOKENS:
            raise OverflowError
        reading = next(self._readings)
        index = 0
        while index < len(tokens):
            first = tokens[index]
            before = len(self.tokens)
            token, last = self._joined(tokens, index, scope)
            here = (*trail, Step(reading, first.file, first.start, tokens[last].end))
            if token.text in scope.arguments and token is first:
                self._read(*scope.arguments[token.text], here)
            elif (found := self._macro(token, scope)) and found[0].parameters is None:
                self._read(found[0].body, _Scope({}, scope.expanding | {token.text}, found[1]), here)
            elif token.text:
                self.tokens.append(Expanded(token, here))
            # The name of a function-like macro may itself come from a parameter or another macro.
            while len(self.tokens) == before + 1 and (call := split_arguments(tokens, last + 1)):
                name = self.tokens[-1].token
                time = scope.time if name is first else self._time(first, scope)
                found = self._macro(name, scope._replace(time=time))
                if not found or found[0].parameters is None:
                    break
                del self.tokens[-1]
                last = call[1]
                inner = scope._replace(time=found[1])
                bound = {key: (value, inner) for key, value in found[0].bind(call[0]).items()}
                here = (*trail, Step(reading, first.file, first.start, tokens[last].end))
                self._read(found[0].body, _Scope(bound, scope.expanding | {name.text}, found[1]), here)
            index = last + 1

    def _time(self, token: SpelledToken, scope: _Scope) -> int | None:
        if scope.time is not None or token.file is None:
            return scope.time
        uses = self._record.uses.get((token.file, token.start))
        return uses[0][1] if uses else None

    def _macro(self, token: SpelledToken, scope: _Scope) -> tuple[Macro, int] | None:
        time = self._time(token, scope)
        if time is None or token.text in scope.expanding:
            return None
        macro = self._record.lookup(token.text, time)
        return (macro, time) if macro else None

    def _joined(self, tokens: list[SpelledToken], index: int, scope: _Scope) -> tuple[SpelledToken, int]:
        """The token that starts at an index, after `#` and `##`, and the index of its last part."""
        if tokens[index].text == b"#" and index + 1 < len(tokens):
            self._as_text(tokens[index + 1], scope)
            return SpelledToken(b'""', None, -1, -1), index + 1
        last = index
        while last + 2 < len(tokens) and tokens[last + 1].text == b"##":
            last += 2
        if last == index:
            return tokens[index], index
        text = b"".join(self._as_text(part, scope) for part in tokens[index : last + 1 : 2])
        return SpelledToken(text, None, -1, -1), last

    def _as_text(self, token: SpelledToken, scope: _Scope) -> bytes:
        if token.text not in scope.arguments:
            return token.text
        tokens, outer = scope.arguments[token.text]
        if tokens and tokens[0].file:
            self.quoted.append(Span(tokens[0].file, tokens[0].start, tokens[-1].end))
        return b"".join(self._passed_on(each, outer) for each in tokens)

    def _passed_on(self, token: SpelledToken, scope: _Scope) -> bytes:
        """A token of an argument: the caller's own parameters were expanded before they got here."""
        if token.text not in scope.arguments:
            return token.text
        self._as_text(token, scope)
        before = len(self.tokens)
        self._read(*scope.arguments[token.text], ())
        text = b"".join(each.token.text for each in self.tokens[before:])
        del self.tokens[before:]
        return text
