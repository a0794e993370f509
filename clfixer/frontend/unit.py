"""A parsed program, as analyses and rules see it."""

import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Set
from typing import Any, NamedTuple, TypeVar, cast

from clfixer.core.lazy import lazy
from clfixer.frontend.expansion import MacroRecord
from clfixer.frontend.macros import MacroTable
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.program import Program
from clfixer.frontend.search import Searcher, descend
from clfixer.frontend.spelling import Spellings
from clfixer.frontend.text import CodeFile
from clfixer.frontend.token_sources import TokenSources
from clfixer.frontend.tree import Kind, Node, Span
from clfixer.targets import Target

T = TypeVar("T")


class Diagnostic(NamedTuple):
    is_error: bool
    message: str
    option: str
    """Such as `-Wunknown-attributes`; empty for most errors."""
    span: Span
    """The token that clang points at; for one from a macro's body, the macro's use."""
    spelled: Span | None
    """The token itself, in a macro's body if it comes from one. None if it is in no file of the user's."""
    notes: tuple[tuple[str, Span], ...] = ()
    has_system_note: bool = False
    """It has notes that are left out, because they point into a system header."""


class Gap(NamedTuple):
    """HIP or CUDA that was not understood, and may well be right."""

    error: Diagnostic
    function: Node | None
    name: str
    """Of the function; empty for a missing header or a declaration."""
    span: Span
    is_device_function: bool


class Inclusion(NamedTuple):
    file: CodeFile
    directives: tuple[Span, ...]
    """The `#include`s that led here, innermost first."""


class Unit:
    """`clfixer.frontend.parser.parse` makes one. Its nodes are valid until that `with` block ends."""

    program: Program
    size_t_bits: int
    targets: tuple[Target, ...]
    """All that the program is checked for: a fix for one must not harm another."""
    views: "tuple[Unit, ...]"
    """Every parse of the program in this check, this one included."""
    main: CodeFile
    inclusions: list[Inclusion]
    """One for each time that a header of the user's was entered."""
    declarations: list[Node]
    """Those at program scope in the user's files."""
    diagnostics: list[Diagnostic]
    errors: list[Diagnostic]
    skipped: list[Span]
    """What `#if` left out."""
    macro_record: MacroRecord
    predefined: Sequence[str] = ()
    """The macros that the target or the language adds, as `-D` options."""

    # HIP and CUDA. There `functions` has those for the device.
    host_functions: Sequence[Node] = ()
    gaps: Sequence[Gap] = ()
    is_nvidia = False
    """Whether the program's `#if`s saw NVIDIA's platform."""
    has_references = False
    """Whether a variable can change where its name stands as if it were only read."""

    def __init__(self) -> None:
        self._analyses: dict[Hashable, object] = {}
        self._searchers: dict[Node, Searcher] = {}
        self.scratch: list[dict[Any, Any]] = [self._analyses, self._searchers]
        """Tables whose entries lead back to them. They are emptied when the unit's block ends."""

    @lazy
    def files(self) -> list[CodeFile]:
        return list(dict.fromkeys([self.main, *(inclusion.file for inclusion in self.inclusions)]))

    @lazy
    def functions(self) -> list[Node]:
        """The functions that have a body."""
        return [node for node in self.declarations if node.kind == Kind.FUNCTION and node.has_body]

    @lazy
    def kernels(self) -> list[Node]:
        return [function for function in self.functions if function.is_kernel]

    def has_warning(self, *options: str) -> bool:
        raise NotImplementedError

    def warnings(self, *options: str) -> list[Diagnostic]:
        """The diagnostics under these `-W` options. Real kernels have many that no rule reads."""
        raise NotImplementedError

    @lazy
    def macros(self) -> MacroTable:
        own = self.program.options.macros
        # Searches are faster without macros, so the predefined ones count only if one may be named or pasted.
        names = {re.split(rb"[=(]", os.fsencode(each[2:]))[0] for each in self.predefined}
        texts = [CodeFile.of_code(os.fsencode(" ".join(f"-D {each[2:]}" for each in own))), *self.files]
        may_use = any(b"##" in each.code or names & each.words_in(0, len(each.code)) for each in texts)
        return MacroTable(self.files, [*self.predefined, *own] if may_use else own)

    @lazy
    def spellings(self) -> Spellings:
        return Spellings(self)

    @lazy
    def token_sources(self) -> TokenSources:
        sources = TokenSources(self.files, self.macros)
        self.scratch.append(vars(sources))
        return sources

    def _searcher(self, function: Node) -> Searcher:
        searcher = self._searchers.get(function)
        if searcher is None:
            searcher = self._searchers[function] = Searcher(function, self.token_sources)
        return searcher

    def search(
        self, prefilter: Prefilter, function: Node | None = None, before: int | None = None
    ) -> list[Node]:
        """The nodes, in one function or in all, that may hold a match; parents come first.

        Among them is every node that has a token where the prefilter matches. Others come too: test each.
        With `before`, matches from that offset on may be left out.
        """
        if function:
            return self._searcher(function).search(prefilter, before).copy()
        if not self.may_contain(prefilter):
            return []
        return [node for each in self.functions for node in self._searcher(each).search(prefilter)]

    def may_hold(self, prefilter: Prefilter, function: Node) -> bool:
        """Whether `search` would find anything, but without building a node."""
        return self._searcher(function).may_hold(prefilter)

    def functions_naming(self, names: Set[bytes]) -> list[Node]:
        """In order, the functions whose text may name one of these functions or macros, by any way."""
        index = self._functions_by_word
        found = {
            position
            for word in (None, *self.token_sources.spelling(names))
            for position in index.get(word, ())
        }
        return [self.functions[position] for position in sorted(found)]

    @lazy
    def _functions_by_word(self) -> dict[bytes | None, list[int]]:
        """For the names of functions and macros. Under None are the functions whose text is no guide."""
        names = self.macros.definitions.keys() | {function.name.encode() for function in self.functions}
        index: dict[bytes | None, list[int]] = {}
        for position, function in enumerate(self.functions):
            words = self._searcher(function).body_words
            for word in [None] if words is None else names & words:
                index.setdefault(word, []).append(position)
        return index

    def may_contain(self, prefilter: Prefilter) -> bool:
        """False if the prefilter matches nowhere in the program, macros and `-D` values included."""
        sources = self.token_sources
        return not sources.is_text_a_guide or any(map(sources.may_have, prefilter.alternatives))

    def nodes_at(self, span: Span, roots: Iterable[Node] | None = None) -> list[Node]:
        """The nodes that may have a token at the start of `span`, such as a diagnostic's; parents first."""
        around = [
            node
            for node in (self.declarations if roots is None else roots)
            if node.span.file is span.file and node.start <= span.start < node.span.end
        ]
        return [node for root in around for node in descend(root, [span.start])]

    def uses(self, declaration: Node, prefilter: Prefilter | None = None) -> Iterator[Node]:
        """The names in function bodies that refer to a declaration; or those at a prefilter."""
        local = declaration.kind in (Kind.VARIABLE, Kind.PARAMETER)
        target = declaration.declaration
        for node in self.search(
            prefilter or Prefilter.word(declaration.name), declaration.owner if local else None
        ):
            if node.kind == Kind.NAME and node.declaration is target:
                yield node

    def is_hidden_in_skipped_code(self, name: str, within: Node | None = None) -> bool:
        """Whether code that `#if` left out mentions the name, so that other options may use it otherwise."""
        spans = self.skipped
        if within:
            area = within.span
            spans = [span for span in spans if span.file is area.file and area.start <= span.start < area.end]
        words = self.macros.leading_to({name.encode()})
        return any(not words.isdisjoint(span.words) for span in spans)

    def analysis(self, compute: Callable[["Unit"], T]) -> T:
        """`compute(self)`, done once however many rules ask."""
        if compute not in self._analyses:
            self._analyses[compute] = compute(self)
        return cast(T, self._analyses[compute])
