"""Tells from its text that a program would overflow clang's stack or take too long to preprocess.

The Python API asks about every program. The command asks only about a file that has crashed or is slow.
"""

import os
import re
import sys
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise

from clfixer.core.lazy import LazyTable
from clfixer.frontend import CodeFile, Program, includes, lexer
from clfixer.frontend.macros import MacroTable

MOST_EXPANDED_TOKENS = 10_000_000
MOST_INCLUSIONS = 100_000
SHALLOW_TOKENS = 800
"""clang's stack holds this many levels of any construct."""
_NESTING_WORDS = {b"if", b"for", b"while", b"do", b"switch", b"case"}
_SURELY_SHORT = 200
"""A statement of so few bytes is not split into tokens."""
_TABLE = re.compile(rb"=\s*\{")
_IN_TABLE = re.compile(rb"[][(),]")

Size = Counter[int]
"""An expansion's size: by a parameter's index, the copies of its argument; under OWN, all other tokens."""
OWN = -1


class Measure:
    """Upper bounds: every `#if` counts as true, and a macro as its largest definition."""

    def __init__(self, program: Program) -> None:
        texts = dict([(program.path, program.source), *includes.reach(program).headers, *program.headers])
        files = [CodeFile(path, data, program.dialect) for path, data in texts.items()]
        options = [word for build in program.builds() for word in build.options.macros]
        self._macros = MacroTable(files, options)
        self._sizes: dict[bytes, Size] = {}
        self._uses = LazyTable(self._use)
        self._added = self._nesting_words = self._inclusions = 0
        self._longest_statement = _SURELY_SHORT
        try:
            self._inclusions = _most_inclusions(files, program)
            for file in files:
                self._measure(file)
        except RecursionError:
            self._longest_statement = sys.maxsize

    @property
    def is_shallow(self) -> bool:
        return self._longest_statement + self._nesting_words <= SHALLOW_TOKENS

    def excess(self, *, crashed: bool) -> str | None:
        """The reason to refuse the program, if there is one."""
        if self._added > MOST_EXPANDED_TOKENS:
            return f"its macros expand to over {MOST_EXPANDED_TOKENS:,} tokens, the most that clfixer reads"
        if self._inclusions > MOST_INCLUSIONS:
            return f"its headers are included over {MOST_INCLUSIONS:,} times, the most that clfixer reads"
        if crashed and not self.is_shallow:
            return "nested too deeply: clang ran out of stack on a chain of operators, statements or macros"
        return None

    def _measure(self, file: CodeFile) -> None:
        edges = [0, *(at for each in file.directives for at in (each.start, each.end)), len(file.code)]
        code = b"\n".join(file.code[edges[at] : edges[at + 1]] for at in range(0, len(edges), 2))
        present = lexer.words_in(code)
        nesting = lexer.find_words(code, present & _NESTING_WORDS, 0, len(code))
        self._nesting_words += code.count(b":") + len(nesting)
        ends = _statement_ends(code)
        expanded = Counter[int]()
        names = lexer.find_words(code, present & self._macros.definitions.keys(), 0, len(code))
        for at, _, after in lexer.outermost_uses(code, names):
            written, size = self._uses[code[at:after]]
            self._added += size - written
            expanded[bisect_right(ends, at)] += size
        for index, (start, end) in enumerate(pairwise([0, *ends])):
            more = expanded.get(index, 0)
            if end - start + more > self._longest_statement:
                tokens = len(lexer.token_texts(code[start:end])) + more
                self._longest_statement = max(self._longest_statement, tokens)

    def _use(self, text: bytes) -> tuple[int, int]:
        """How many tokens the use of a macro has, and how many it becomes."""
        words = lexer.token_texts(text)
        return len(words), self._size(words, {})[OWN]

    def _size(self, words: list[bytes], parameters: dict[bytes, int]) -> Size:
        closers = _closers(words)

        def between(at: int, end: int) -> Size:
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
                        for key, count in between(first + 1, last).items():
                            size[key] += count * macro[min(index, max(macro))]
                    at = closers[at][-1] + 1
            return size

        return between(0, len(words))

    def _macro(self, name: bytes) -> Size:
        if name not in self._sizes:
            # Inside its own expansion a macro's name is one token.
            self._sizes[name] = largest = Counter({OWN: 1})
            for definition in self._macros.definitions[name]:
                words = lexer.token_texts(definition.replacement)
                parameters = {word: index for index, word in enumerate(definition.parameters)}
                largest = largest | self._size(words, parameters)
            self._sizes[name] = largest
        return self._sizes[name]


def _statement_ends(code: bytes) -> list[int]:
    """Each item of a long table counts as a statement, since clang keeps those in a flat list."""
    ends = list(accumulate(len(each) + 1 for each in code.split(b";")))
    items = []
    for start, end in pairwise([0, *ends]):
        table = _TABLE.search(code, start, end) if end - start > _SURELY_SHORT else None
        depth = 0
        for sign in _IN_TABLE.finditer(code, table.end(), end) if table else ():
            if sign[0] != b",":
                depth += 1 if sign[0] in b"([" else -1
            elif not depth:
                items.append(sign.end())
    return sorted(ends + items)


def _most_inclusions(files: list[CodeFile], program: Program) -> int:
    """A lower bound: in real libraries, `#if` and guards cut off millions of routes to a header."""
    by_path = {os.path.normpath(file.path): file for file in files}
    resolver = includes.Resolver(program.options.include_dirs, program.headers)
    counts: dict[CodeFile, int] = {}

    def headers(file: CodeFile) -> Iterator[CodeFile]:
        for header in (each for each in file.includes if not file.is_conditional(each.start)):
            found = resolver.resolve(header, file.path)
            if found and (path := os.path.normpath(found[0])) in by_path:
                yield by_path[path]

    def count(file: CodeFile) -> int:
        if file not in counts:
            counts[file] = 0  # clang ends a cycle itself.
            counts[file] = sum(1 if _is_read_once(each) else 1 + count(each) for each in headers(file))
        return counts[file]

    return max(map(count, files))


def _is_read_once(file: CodeFile) -> bool:
    return bool(file.guard_end) or any(each.is_pragma_once for each in file.directives)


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
