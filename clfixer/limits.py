"""Telling from its text that a program is past what clang can take.

This costs about as much as parsing, so the command asks only about a file that has crashed or is slow.
"""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise

from clfixer.frontend import lexing
from clfixer.frontend.macros import MacroTable
from clfixer.frontend.text import CodeFile
from clfixer.includes import included_names, reach
from clfixer.program import Program

MOST_EXPANDED_TOKENS = 10_000_000
MOST_INCLUSIONS = 100_000
SHALLOW_TOKENS = 800
"""clang's stack holds this many levels of any construct."""
_NESTING_WORDS = (b"if", b"for", b"while", b"do", b"switch", b"case", b":")

Size = Counter[int]
"""In tokens: under each parameter's index how often its argument is copied, and under OWN the rest."""
OWN = -1


class Measure:
    """Upper bounds: every `#if` counts as true, and a macro as its largest definition."""

    def __init__(self, program: Program) -> None:
        texts = {
            program.path: program.source,
            **dict(reach(program).headers),
            **dict(program.headers),
        }
        files = [CodeFile(path, data) for path, data in texts.items()]
        self._macros = MacroTable(
            files, [word for build in program.builds() for word in build.options.macros]
        )
        self._sizes: dict[bytes, Size] = {}
        self._added = self._longest_statement = self._nesting_words = self._inclusions = 0
        try:
            self._inclusions = _most_inclusions(files, program.options.include_dirs)
            for file in files:
                self._measure(file)
        except RecursionError:
            self._longest_statement = sys.maxsize

    @property
    def is_shallow(self) -> bool:
        return self._longest_statement + self._nesting_words <= SHALLOW_TOKENS

    def excess(self, *, crashed: bool) -> str | None:
        if self._added > MOST_EXPANDED_TOKENS:
            return f"its macros expand to over {MOST_EXPANDED_TOKENS:,} tokens, the most that clfixer reads"
        if self._inclusions > MOST_INCLUSIONS:
            return f"its headers are included over {MOST_INCLUSIONS:,} times, the most that clfixer reads"
        if crashed and not self.is_shallow:
            return "nested too deeply: clang ran out of stack on a chain of operators, statements or macros"
        return None

    def _measure(self, file: CodeFile) -> None:
        edges = [0, *(at for each in file.directives for at in (each.start, each.end)), len(file.code)]
        words = [
            word for at in range(0, len(edges), 2) for word in _words(file.code[edges[at] : edges[at + 1]])
        ]
        self._nesting_words += sum(map(words.count, _NESTING_WORDS))
        ends = [0, *(at + 1 for at, word in enumerate(words) if word == b";"), len(words)]
        closers = _closers(words)
        done = 0
        for start, end in pairwise(ends):
            size, reached = self._size(words, closers, max(start, done), end, {})
            self._added += size[OWN] - (reached - max(start, done))
            self._longest_statement = max(self._longest_statement, size[OWN])
            done = reached

    def _size(
        self,
        words: list[bytes],
        closers: dict[int, list[int]],
        at: int,
        end: int,
        parameters: dict[bytes, int],
    ) -> tuple[Size, int]:
        """Also where it stopped, which is past `end` if that lies within a macro's arguments."""
        size: Size = Counter()
        while at < end:
            word = words[at]
            at += 1
            if word in parameters or word not in self._macros.definitions:
                size[parameters.get(word, OWN)] += 1
                continue
            macro = self._macro(word)
            size[OWN] += macro[OWN]
            if at in closers and max(macro) > OWN:
                for index, (first, last) in enumerate(pairwise([at, *closers[at]])):
                    copies = macro[min(index, max(macro))]
                    for key, count in self._size(words, closers, first + 1, last, parameters)[0].items():
                        size[key] += count * copies
                at = closers[at][-1] + 1
        return size, at

    def _macro(self, name: bytes) -> Size:
        if name not in self._sizes:
            # Inside its own expansion a macro's name is one token.
            self._sizes[name] = largest = Counter({OWN: 1})
            for definition in self._macros.definitions[name]:
                head, _, body = (
                    definition.body.partition(b")")
                    if definition.body[:1] == b"("
                    else (b"", b"", definition.body)
                )
                names = [word for word in _words(head.replace(b"...", b" __VA_ARGS__")) if word not in b"(,"]
                words = _words(body)
                parameters = {word: index for index, word in enumerate(names)}
                largest = largest | self._size(words, _closers(words), 0, len(words), parameters)[0]
            self._sizes[name] = largest
        return self._sizes[name]


def _most_inclusions(files: list[CodeFile], folders: tuple[str, ...]) -> int:
    """A lower bound: in real libraries, `#if` and guards cut off millions of routes to a header."""
    by_path = {os.path.normpath(file.path): file for file in files}
    counts: dict[CodeFile, int] = {}

    def headers(file: CodeFile) -> Iterator[CodeFile]:
        for directive in file.directives:
            if directive.name == b"include" and not file.is_conditional(directive.start):
                for name in included_names(file.data[directive.start : directive.end]):
                    paths = (os.path.join(each, name) for each in (os.path.dirname(file.path), *folders))
                    yield from islice(filter(None, map(by_path.get, map(os.path.normpath, paths))), 1)

    def count(file: CodeFile) -> int:
        if file not in counts:
            counts[file] = 0  # clang ends a cycle itself.
            counts[file] = sum(1 if _is_read_once(each) else 1 + count(each) for each in headers(file))
        return counts[file]

    return max(map(count, files))


def _is_read_once(file: CodeFile) -> bool:
    return bool(file.guard_end) or any(
        each.name == b"pragma" and each.rest.strip() == b"once" for each in file.directives
    )


def _words(code: bytes) -> list[bytes]:
    return [token.text for token in lexing.tokens(code, 0, len(code))]


def _closers(words: list[bytes]) -> dict[int, list[int]]:
    """For each `(` that is closed, the places of its own commas and of its `)`."""
    closed, open_ = {}, list[list[int]]()
    for at, word in enumerate(words):
        if word == b"(":
            open_.append([at])
        elif open_ and word in (b",", b")"):
            open_[-1].append(at)
            if word == b")":
                first, *rest = open_.pop()
                closed[first] = rest
    return closed
