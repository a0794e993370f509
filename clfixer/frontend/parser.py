"""Parses a program with libclang, and answers for the `Unit` that results."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial

from clfixer.core.lazy import lazy
from clfixer.frontend import lexer, libclang
from clfixer.frontend.arguments import clang_arguments
from clfixer.frontend.clang_tree import Tree
from clfixer.frontend.cursors import LAST_DECLARATION, MACRO_DEFINITION, MACRO_EXPANSION
from clfixer.frontend.expansion import Macro, MacroRecord, SpelledToken
from clfixer.frontend.libclang import Cursor, Handle, diagnostic_spelling
from clfixer.frontend.program import Program
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Node, Span
from clfixer.frontend.unit import Diagnostic, Inclusion, Unit
from clfixer.targets import Target

# A value of CXDiagnosticSeverity.
_WARNING = 2


@contextmanager
def parse(program: Program, target: Target, warnings: Iterable[str] = ()) -> Iterator[Unit]:
    """The program as the target's compiler would see it, with the given `-W` options on."""
    main = CodeFile(program.path, program.source, program.dialect)
    more = [*(word for path in program.prelude for word in ("-include", path)), *warnings]
    if program.language == "opencl":
        arguments = [*clang_arguments(program.options, target), *more]
        unit = ClangUnit(program, Tree(main, arguments, program.headers))
        unit.predefined = [option for option in target.parse_options if option.startswith("-D")]
    else:
        from clfixer.frontend.hip.parser import HipUnit  # It builds on this module.

        unit = HipUnit(program, main, target, more)
    unit.size_t_bits, unit.targets, unit.views = target.size_t_bits, (target,), (unit,)
    try:
        yield unit
    finally:
        unit.close()


def parse_key(program: Program, target: Target) -> tuple[str, ...]:
    """Equal where two parses of one source would be."""
    if program.language == "opencl":
        return tuple(clang_arguments(program.options, target))
    from clfixer.frontend.hip.arguments import CommandLine

    return tuple(CommandLine(program, target).for_libclang())


class ClangUnit(Unit):
    def __init__(self, program: Program, tree: Tree) -> None:
        super().__init__()
        self.program, self.main, self._tree = program, tree.main, tree

    def close(self) -> None:
        """Without cycles, objects are freed as they go out of use, which is faster than collecting them."""
        for table in self.scratch:
            table.clear()
        self.views = ()
        self._tree.close()

    @lazy
    def declarations(self) -> list[Node]:
        nodes: list[Node] = []
        for cursor in reversed(self._tree.top_level):
            if cursor.kind <= LAST_DECLARATION:
                node = self._tree.declaration(cursor)
                if node.span.file.system:
                    break  # clang's own header comes before all of the user's text.
                node.is_builtin = False
                nodes.append(node)
        return nodes[::-1]

    @lazy
    def inclusions(self) -> list[Inclusion]:
        found = []
        system: set[int | None] = set()
        for handle, stack in libclang.inclusions(self._tree.handle):
            # C++ brings hundreds of system headers, and asking about one takes clang a pass over all.
            file = None if stack and stack[0][0] in system else self._tree.file(handle)
            if file is None or file.system:
                system.add(handle)
            elif stack:
                sites = [(includer, at) for each, at in stack if (includer := self._tree.file(each))]
                found.append(Inclusion(file, tuple(_directive_span(*site) for site in sites)))
        return found

    @lazy
    def _reported(self) -> list[tuple[Handle, int, str]]:
        """Each warning and error, with its severity and option."""
        return [
            (handle, severity, libclang.diagnostic_option(handle, None))
            for handle in libclang.diagnostics_in(libclang.unit_diagnostics(self._tree.handle))
            if (severity := libclang.diagnostic_severity(handle)) >= _WARNING
        ]

    @lazy
    def diagnostics(self) -> list[Diagnostic]:
        return [self._diagnostic(*each) for each in self._reported]

    @lazy
    def errors(self) -> list[Diagnostic]:
        return [self._diagnostic(*each) for each in self._reported if each[1] > _WARNING]

    def has_warning(self, *options: str) -> bool:
        return any(option in options for _, _, option in self._reported)

    def warnings(self, *options: str) -> list[Diagnostic]:
        return [self._diagnostic(*each) for each in self._reported if each[2] in options]

    def _diagnostic(self, handle: Handle, severity: int, option: str) -> Diagnostic:
        tree = self._tree
        position = libclang.diagnostic_position(handle)
        notes = [
            (diagnostic_spelling(note), _user_span(tree.shown_at(libclang.diagnostic_position(note))))
            for note in libclang.diagnostics_in(libclang.diagnostic_notes(handle))
        ]
        return Diagnostic(
            severity > _WARNING,
            diagnostic_spelling(handle),
            option,
            _user_span(tree.shown_at(position)) or Span(self.main, 0, 0),
            _user_span(tree.spelled_at(position)),
            tuple((text, span) for text, span in notes if span),
            not all(span for _, span in notes),
        )

    @lazy
    def skipped(self) -> list[Span]:
        if not any(directive.name.startswith(b"if") for file in self.files for directive in file.directives):
            return []
        extents = libclang.skipped_extents(self._tree.handle)
        spans = []
        for extent in extents.contents.extents[: extents.contents.count]:
            file, start = self._tree.shown_at(extent.position(extent.start))
            if file and not file.system:
                spans.append(Span(file, start, self._tree.shown_at(extent.position(extent.end))[1]))
        libclang.dispose_extents(extents)
        return spans

    @lazy
    def macro_record(self) -> MacroRecord:
        tree, record = self._tree, MacroRecord()
        for cursor in tree.top_level:
            if cursor.kind == MACRO_DEFINITION:
                record.define(libclang.name_of(cursor).encode(), cache(partial(_macro, tree, cursor)))
            elif cursor.kind == MACRO_EXPANSION:
                file, offset = tree.shown_at(libclang.cursor_position(cursor))
                if file and not file.system:
                    record.use(libclang.name_of(cursor).encode(), file, offset)
        return record


def _macro(tree: Tree, definition: Cursor) -> Macro:
    found = []
    for text, position, length in libclang.tokens(tree.handle, libclang.cursor_extent(definition)):
        file, start = tree.spelled_at(position)
        for token in lexer.tokens(lexer.blank_comments(text, tree.main.dialect))[:1]:
            found.append(SpelledToken.of(token.text, text, file, start, start + length))
    return Macro.of(*found)


def _user_span(place: tuple[CodeFile | None, int]) -> Span | None:
    file, offset = place
    return Span.of_token(file, offset) if file and not file.system else None


def _directive_span(file: CodeFile, offset: int) -> Span:
    directive = file.directive_at(offset)
    return Span.of_directive(file, directive) if directive else Span.of_token(file, offset)
