"""Knows which stretches of text, and which macros, can differ between builds, and which inputs decide that.

An *input* is a macro that the host or the device sets: one from `-D`, or one that an `#if` tests although the
program has not defined it for every build.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from clfixer.core.lazy import LazyTable, lazy
from clfixer.frontend import lexer
from clfixer.frontend.lexer import Directive
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Span
from clfixer.frontend.unit import Unit

_OPERATORS = frozenset({b"defined", b"true", b"false", b"and", b"or", b"not"})
_HEADER_NAME = re.compile(rb"(?i)_(h|hh|hpp|cl|clh|cuh|inc|included|guard)_*$")
_Operand = tuple[bytes, bool]
"""A name in a test, and whether its value counts."""


@dataclass(frozen=True, eq=False)
class Branch:
    """One arm of an `#if`, or a file that a macro names."""

    file: CodeFile
    tests: tuple[Directive, ...]
    """Its own directive, after those of the earlier arms."""
    parent: "Branch | None"

    def chain(self) -> Iterator["Branch"]:
        branch: Branch | None = self
        while branch:
            yield branch
            branch = branch.parent

    def excludes(self, other: "Branch") -> bool:
        return self is not other and self.file is other.file and self.tests[0] is other.tests[0]


class Conditions:
    """Get it with `unit.analysis`."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._branches = LazyTable(self._find_branches)
        self._gaps = LazyTable(self._find_gaps)
        self.inputs = LazyTable(self._inputs)
        """Those that decide whether a branch is taken, given that its parent is."""
        unit.scratch.append(vars(self))

    @lazy
    def has_other_builds(self) -> bool:
        return bool(self._unit.program.options.macros or self.all_inputs)

    @lazy
    def all_inputs(self) -> frozenset[bytes]:
        """Those on which the program depends, in the text that this build reads."""
        unit = self._unit
        branches = {each for file in unit.files for each in self._branches[file][1] if each}
        tested = (self.inputs[each] for each in branches if not self.is_skipped(each.parent))
        given = (name for name in unit.macros.definitions if None in self.settings_of(name))
        return frozenset(filter(unit.token_sources.is_mentioned, given)).union(*tested)

    def branch_at(self, file: CodeFile, offset: int) -> Branch | None:
        """The innermost one, which may be around the file's `#include`. An include guard is none."""
        starts, branches = self._branches[file]
        return branches[bisect_right(starts, offset) - 1]

    def is_dead(self, branch: Branch) -> bool:
        """Whether no build takes it, as with `#if 0`."""
        return any(
            self.is_skipped(each) and not self.inputs[each] and not self.is_skipped(each.parent)
            for each in branch.chain()
        )

    def settings_of(self, macro: bytes) -> list[Span | None]:
        """Each `#define` and `#undef` of it, with None for a `-D`."""
        defined = [each.span for each in self._unit.macros.definitions.get(macro, ())]
        return [*defined, *self._undefined.get(macro, ())]

    def deciders_of(self, macro: bytes) -> list[Span]:
        """The directives that may set it: its own, and later `#include`s of headers that were not read."""
        own = list(filter(None, self.settings_of(macro)))
        if not own or not self.skipped_includes:
            return own
        first = min(self._position(*each[:2]) for each in own)
        return own + [each for each in self.skipped_includes if self._position(*each[:2]) > first]

    @lazy
    def skipped_includes(self) -> list[Span]:
        """Those of the program's own headers. They were not read, and so may hold anything."""
        found = ((gap.file, each) for gap in self._unit.skipped for each in gap.file.directives_in(*gap[1:]))
        return [
            Span.of_directive(file, each)
            for file, each in found
            if each.name == b"include" and not ((header := file.header_of(each)) and header.is_angled)
        ]

    def is_in_prelude(self, file: CodeFile) -> bool:
        """Whether it is read before the main file."""
        sites = self._first_includes.get(file)
        return (sites[-1].file if sites else file) is not self._unit.main

    def is_skipped(self, branch: Branch | None) -> bool:
        """Whether this build leaves it out, each time that it reads the file."""
        if branch is None:
            return False
        (starts, ends), at = self._gaps[branch.file], branch.tests[-1].end
        return bisect_right(starts, at) - bisect_right(ends, at) >= max(self._readings[branch.file], 1)

    @lazy
    def _readings(self) -> Counter[CodeFile]:
        return Counter(each.file for each in self._unit.inclusions)

    def _find_gaps(self, file: CodeFile) -> tuple[list[int], list[int]]:
        """The offsets at which skipped text starts, and those at which it ends."""
        gaps = [gap for gap in self._unit.skipped if gap.file is file]
        # A skipped range takes in the directive that ends it, though not the arm that this opens.
        ends = (last.start if (last := file.directive_at(gap.end - 1)) else gap.end for gap in gaps)
        return sorted(gap.start for gap in gaps), sorted(ends)

    @lazy
    def _undefined(self) -> dict[bytes, list[Span]]:
        found: dict[bytes, list[Span]] = {}
        for file in self._unit.files:
            for each in file.directives:
                if each.name == b"undef":
                    found.setdefault(each.rest.strip(), []).append(Span(file, each.start, each.end))
        return found

    def _inputs(self, branch: Branch) -> frozenset[bytes]:
        found: set[bytes] = set()
        branches = [branch]
        for each in branches:  # It grows.
            for name in self._tested_names(each):
                if not self._is_settled(name, each):
                    found.add(name)
                for place in self.deciders_of(name):
                    around = self.branch_at(place.file, place.start)
                    branches += [up for up in (around.chain() if around else ()) if up not in branches]
        return frozenset(found)

    def _tested_names(self, branch: Branch) -> set[bytes]:
        """With those in the macros that its tests expand."""
        pending = [operand for test in branch.tests for operand in _operands(test.name + b" " + test.rest)]
        for name, is_expanded in pending:  # It grows.
            for each in self._unit.macros.definitions.get(name, ()) if is_expanded else ():
                inner = set(_operands(b"if " + each.replacement)).difference(pending)
                pending += [operand for operand in inner if operand[0] not in each.parameters]
        return {name for name, _ in pending}

    def _is_settled(self, macro: bytes, tester: Branch) -> bool:
        """Whether the program sets the macro before the test in every build, whatever the host says."""
        test = self._position(tester.file, tester.tests[0].start)
        return any(
            self._position(file, start) < test and self.branch_at(file, start) in (None, *tester.chain())
            for file, start, _ in filter(None, self.settings_of(macro))
        )

    def _position(self, file: CodeFile, offset: int) -> tuple[int, ...]:
        """A key for the order in which text is first read."""
        sites = self._first_includes.get(file, ())
        return not self.is_in_prelude(file), *(each.start for each in reversed(sites)), offset

    @lazy
    def _first_includes(self) -> dict[CodeFile, tuple[Span, ...]]:
        """The chain of `#include`s that first leads to each header, innermost first."""
        return {file: sites for file, sites in reversed(self._unit.inclusions) if file is not self._unit.main}

    def _find_branches(self, file: CodeFile) -> tuple[list[int], list[Branch | None]]:
        """The offsets at which the innermost branch changes, and what it changes to."""
        starts, branches = [0], [self._around_include(file)]
        outer: list[Branch | None] = []
        guards = self._include_guards(file)
        for directive in file.directives:
            now = branches[-1]
            if directive.name.startswith(b"if"):
                outer.append(now)
                now = now if directive.start in guards else Branch(file, (directive,), now)
            elif directive.name.startswith(b"el") and outer and now:
                now = Branch(file, (*now.tests, directive), now.parent)
            elif directive.name == b"endif" and outer:
                now = outer.pop()
            else:
                continue
            starts.append(directive.end)
            branches.append(now)
        return starts, branches

    def _around_include(self, file: CodeFile) -> Branch | None:
        sites = self._first_includes.get(file)
        if not sites or sites[0].file is file:
            return None
        includer, start, _ = sites[0]
        around, directive = self.branch_at(includer, start), includer.directive_at(start)
        is_computed = directive and not includer.header_of(directive)
        return Branch(includer, (directive,), around) if directive and is_computed else around

    def _include_guards(self, file: CodeFile) -> set[int]:
        guards, opened = set(), list[int]()
        directives = file.directives
        for index, directive in enumerate(directives):
            if directive.name.startswith(b"if"):
                opened.append(index)
            elif directive.name.startswith(b"el") and opened:
                opened[-1] = -1
            elif directive.name == b"endif" and opened and (first := opened.pop()) >= 0:
                test, define = directives[first : first + 2]
                if self._is_guard(file, test, define, directive):
                    guards.add(test.start)
        return guards

    def _is_guard(self, file: CodeFile, test: Directive, define: Directive, end: Directive) -> bool:
        condition = [each for each in lexer.token_texts(test.rest) if each not in (b"(", b")")]
        name, *value = lexer.token_texts(define.rest) or [b""]
        if define.name != b"define" or value not in ([], [b"1"]) or None in self.settings_of(name):
            return False
        if [test.name, *condition] not in ([b"ifndef", name], [b"if", b"!", b"defined", name]):
            return False
        # A default value is used somewhere, and a guard's name is not.
        uses = sum(len(list(lexer.mentions(each.code, name))) for each in self._unit.files)
        is_whole = not (file.code[: test.start] + file.code[end.end :]).strip()
        # Hosts join headers into one text. Under a name such as `HAVE_REAL`, they may bring their own code.
        return uses == 2 * len(self.settings_of(name)) and (is_whole or bool(_HEADER_NAME.search(name)))


def _operands(test: bytes) -> Iterator[_Operand]:
    for before, name in pairwise(each for each in lexer.token_texts(test) if each != b"("):
        if lexer.WORD.fullmatch(name) and name not in _OPERATORS:
            yield name, not before.endswith((b"defined", b"ifdef", b"ifndef"))
