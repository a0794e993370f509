"""Parses a program with libclang, and answers for the `Unit` that results."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_char_p

from clfixer.core.errors import ClfixerError
from clfixer.core.lazy import lazy
from clfixer.frontend import lexer, libclang
from clfixer.frontend.arguments import clang_arguments
from clfixer.frontend.clang_tree import Tree
from clfixer.frontend.cursors import LAST_DECLARATION, MACRO_DEFINITION, MACRO_EXPANSION
from clfixer.frontend.expansion import Macro, MacroRecord, SpelledToken
from clfixer.frontend.libclang import Cursor, Handle, Position, UnsavedFile
from clfixer.frontend.program import Program
from clfixer.frontend.spelling import Spellings
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Node, Span
from clfixer.frontend.unit import Diagnostic, Inclusion, Unit
from clfixer.targets import Target

# Values of CXTranslationUnit_Flags and CXDiagnosticSeverity.
_RECORD_PREPROCESSING = 0x01
_KEEP_GOING = 0x200
_WARNING = 2


@contextmanager
def parse(program: Program, target: Target, warnings: Iterable[str] = ()) -> Iterator[Unit]:
    """The program as the target's compiler would see it, with the given `-W` options on."""
    prelude = [word for path in program.prelude for word in ("-include", path)]
    if program.language == "opencl":
        unit = ClangUnit(program, [*clang_arguments(program.options, target), *prelude, *warnings])
    else:
        from clfixer.frontend.hip.parser import HipUnit  # It builds on this module.

        unit = HipUnit(program, target, [*prelude, *warnings])
    unit.size_t_bits = target.size_t_bits
    unit.targets = (target,)
    unit.views = (unit,)
    try:
        yield unit
    finally:
        unit.close()
        unit.take_apart()


def parse_key(program: Program, target: Target) -> tuple[str, ...]:
    """Equal where two parses of one source would be."""
    if program.language == "opencl":
        return tuple(clang_arguments(program.options, target))
    from clfixer.frontend.hip.arguments import hip_arguments

    return tuple(hip_arguments(program, target))


class ClangUnit(Unit):
    tree_type = Tree
    stand_ins: Sequence[tuple[bytes, bytes]] = ()
    """Paths and contents of system headers that are on no disk."""

    def __init__(self, program: Program, arguments: list[str]) -> None:
        self.program = program
        self.main = CodeFile(program.path, program.source, program.dialect)
        self._arguments = arguments
        self._index = libclang.create_index(0, 0)
        self._handles: list[Handle] = []
        # What `#if` left out is always asked for, and recording costs less than a second parse.
        self._is_recorded = any(each.name.startswith((b"if", b"include")) for each in self.main.directives)
        self._tree = self._parse(_KEEP_GOING | _RECORD_PREPROCESSING * self._is_recorded, {})

    def _parse(self, flags: int, known: dict[str, CodeFile]) -> Tree:
        # A path that starts with a dash would be taken for an option.
        path = os.fsencode(os.path.join(".", self.main.path))
        contents = [
            (path, self.main.data),
            *self.stand_ins,
            *((os.fsencode(name), data) for name, data in self.program.headers),
        ]
        files = (UnsavedFile * len(contents))(
            *(UnsavedFile(name, data, len(data)) for name, data in contents)
        )
        arguments = (c_char_p * len(self._arguments))(*map(os.fsencode, self._arguments))
        handle = Handle()
        if libclang.parse(
            self._index, path, arguments, len(arguments), files, len(files), flags, byref(handle)
        ):
            raise ClfixerError(f"{self.main.path}: clang could not parse this file")
        self._handles.append(handle)
        return self.tree_type(handle, path, self.main, known)

    def close(self) -> None:
        for handle in self._handles:
            libclang.dispose_unit(handle)
        libclang.dispose_index(self._index)

    def take_apart(self) -> None:
        super().take_apart()
        self._tree.take_apart()

    @lazy
    def declarations(self) -> list[Node]:
        tree = self._tree
        cursors = tree.list_children(libclang.unit_cursor(tree.handle))
        nodes: list[Node] = []
        for cursor in reversed(cursors):
            if cursor.kind <= LAST_DECLARATION:
                node = tree.declaration(cursor)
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
        unit = self._tree.handle
        handles = [libclang.get_diagnostic(unit, index) for index in range(libclang.diagnostic_count(unit))]
        return [
            (handle, severity, libclang.take_text(libclang.diagnostic_option(handle, None)))
            for handle in handles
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
        note_set = libclang.diagnostic_notes(handle)
        notes = [libclang.set_item(note_set, index) for index in range(libclang.set_size(note_set))]
        places = [self._user_span(tree.shown_at(libclang.diagnostic_position(note))) for note in notes]
        return Diagnostic(
            severity > _WARNING,
            libclang.take_text(libclang.diagnostic_spelling(handle)),
            option,
            self._user_span(tree.shown_at(position)) or Span(self.main, 0, 0),
            self._user_span(tree.spelled_at(position)),
            tuple(
                (libclang.take_text(libclang.diagnostic_spelling(note)), span)
                for note, span in zip(notes, places, strict=True)
                if span
            ),
            not all(places),
        )

    @staticmethod
    def _user_span(place: tuple[CodeFile | None, int]) -> Span | None:
        file, offset = place
        return Span.of_token(file, offset) if file and not file.system else None

    @lazy
    def _recorded(self) -> Tree:
        """A parse that records the preprocessor's work, which few programs need."""
        if self._is_recorded:
            return self._tree
        return self._parse(_KEEP_GOING | _RECORD_PREPROCESSING, self._tree.files_by_path())

    @lazy
    def skipped(self) -> list[Span]:
        if not any(directive.name.startswith(b"if") for file in self.files for directive in file.directives):
            return []
        tree = self._recorded
        extents = libclang.skipped_extents(tree.handle)
        spans = []
        for extent in extents.contents.extents[: extents.contents.count]:
            file, start = tree.shown_at(Position(extent.manager, extent.language, extent.start))
            _, end = tree.shown_at(Position(extent.manager, extent.language, extent.end))
            if file and not file.system:
                spans.append(Span(file, start, end))
        libclang.dispose_extents(extents)
        return spans

    @lazy
    def spellings(self) -> Spellings:
        return Spellings(self, self._macro_record)

    def _macro_record(self) -> MacroRecord:
        tree = self._recorded
        record = MacroRecord()
        for cursor in tree.list_children(libclang.unit_cursor(tree.handle)):
            if cursor.kind == MACRO_DEFINITION:
                name = libclang.name_of(cursor).encode()
                record.define(name, self._macro_reader(cursor))
            elif cursor.kind == MACRO_EXPANSION:
                file, offset = tree.shown_at(libclang.cursor_position(cursor))
                if file and not file.system:
                    record.use(libclang.name_of(cursor).encode(), file, offset)
        return record

    def _macro_reader(self, cursor: Cursor) -> Macro:
        def read() -> list[SpelledToken]:
            tree = self._recorded
            found = []
            for text, position, length in libclang.tokens(tree.handle, libclang.cursor_extent(cursor)):
                file, start = tree.spelled_at(position)
                for token in lexer.tokens(lexer.blank_comments(text, self.main.dialect))[:1]:
                    found.append(SpelledToken.of(token.text, text, file, start, start + length))
            return found

        return Macro(read)


def _directive_span(file: CodeFile, offset: int) -> Span:
    directive = file.directive_at(offset)
    return Span.of_directive(file, directive) if directive else Span.of_token(file, offset)
