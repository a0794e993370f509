"""Parsing HIP and CUDA: finding the functions wherever C++ lets them be, and judging each on its own."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from clfixer.core.language import HEADER_SUFFIXES
from clfixer.core.lazy import lazy
from clfixer.frontend import hip_errors, lexer, libclang
from clfixer.frontend.cursors import LAST_DECLARATION
from clfixer.frontend.hip_arguments import (
    architectures,
    hip_arguments,
    is_nvidia,
    real_headers,
    stand_in_headers,
)
from clfixer.frontend.hip_instances import size_shared_arrays
from clfixer.frontend.hip_tree import FUNCTIONS, HipNode, HipTree, is_system
from clfixer.frontend.libclang import Cursor
from clfixer.frontend.macros import MacroTable
from clfixer.frontend.parser import ClangUnit
from clfixer.frontend.program import Program
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import Kind, Node, Span
from clfixer.frontend.unit import Diagnostic, Gap
from clfixer.targets import Target

# Values of CXCursorKind: linkage blocks, namespaces and friends; then classes and their templates.
_WRAPPERS = frozenset({1, 22, 23, 603})
_CLASSES = frozenset({2, 3, 4, 31, 32})
_STATIC_ASSERT = 602
_OLD_NAME = rb"hip(Thread|Block|Grid)(Idx|Dim)_([xyz])"
_NO_HALF = r"^(?:unknown type name|use of undeclared identifier) '(?:(?:__)?half2?|(?:__)?nv_bfloat162?)'"
_INNER_FUNCTION = Prefilter.pattern(rb"\]\s*+(?:[({]|__|mutable|->|<\s*(?:class|typename))|struct\b|class\b")


class HipUnit(ClangUnit):
    tree_type = HipTree
    _tree: HipTree
    has_references = True

    def __init__(self, program: Program, target: Target, warnings: Iterable[str]) -> None:
        self.stand_ins = stand_in_headers(program, target)
        self.is_nvidia = is_nvidia(architectures(program, target)[0])
        self._has_real_headers = real_headers(program, self.is_nvidia) is not None
        super().__init__(program, [*hip_arguments(program, target), *warnings])
        if not self._has_real_headers and any(re.search(_NO_HALF, each.message) for each in self.diagnostics):
            # hiprtc has it built in, and many programs get it by way of a header that is not at hand.
            self.close()
            del self.diagnostics, self._reported
            super().__init__(program, [*self._arguments, "-includeclfixer/half.h"])
        self._doubts: list[Diagnostic] = []
        self.errors, self.gaps = self._verdicts()
        self.functions = [function for function, is_device in self._definitions.items() if is_device]
        self.host_functions = [function for function, is_device in self._definitions.items() if not is_device]
        for function, is_device in self._definitions.items():
            function.is_analysed = is_device
        size_shared_arrays(self)

    @lazy
    def macros(self) -> MacroTable:
        """With HIP's old names for `threadIdx.x` and its like, which a search by text must see through."""
        old = (re.findall(_OLD_NAME, file.code) for file in self.files if b"hip" in file.code)
        aliases = {
            b"-Dhip%s%s_%s=%s%s.%s" % (*name, name[0].lower(), *name[1:]) for names in old for name in names
        }
        return MacroTable(self.files, [*self.program.options.macros, *map(bytes.decode, aliases)])

    @lazy
    def declarations(self) -> list[Node]:
        top = self._tree.list_children(libclang.unit_cursor(self._tree.handle))
        return list(self._flattened(each for each in top if _is_declaration(each) and not is_system(each)))

    def _flattened(self, cursors: Iterable[Cursor]) -> Iterator[HipNode]:
        tree = self._tree
        for cursor in filter(_is_declaration, cursors):
            if cursor.kind not in _WRAPPERS:
                node = tree.declaration(cursor)
                if cursor.kind in FUNCTIONS:
                    node.adopt(cursor)
                yield node
            if cursor.kind in _WRAPPERS | _CLASSES:
                yield from self._flattened(tree.list_children(cursor))

    @lazy
    def _definitions(self) -> dict[HipNode, bool]:
        """Every function with a body, and whether it is for the device."""
        found = {
            node: node.is_device_function
            for node in self.declarations
            if isinstance(node, HipNode) and node.kind == Kind.FUNCTION and node.block
        }
        for function in (pending := list(found)):
            for node in self.search(_INNER_FUNCTION, function):
                for inner, is_device in self._defined_at(node, is_in_device=found[function]):
                    if inner not in found:
                        found[inner] = is_device
                        pending.append(inner)
        return found

    def _defined_at(self, node: Node, *, is_in_device: bool) -> Iterator[tuple[HipNode, bool]]:
        assert isinstance(node, HipNode)
        if node.is_closure and (block := node.lambda_function.block):
            head = Span(node.span.file, node.span.start, block.start)
            yield node.lambda_function, is_in_device or self._names_device(head)
        elif node.kind == Kind.RECORD:
            for member in self._flattened([node.cursor]):
                if member.kind == Kind.FUNCTION and member.block:
                    yield member, member.is_device_function

    def _names_device(self, text: Span) -> bool:
        words = self.macros.leading_to({b"__device__", b"__global__"})
        return not words.isdisjoint(lexer.WORD.findall(text.code))

    def _verdicts(self) -> tuple[list[Diagnostic], list[Gap]]:
        certain: list[Diagnostic] = []
        gaps: dict[object, Gap] = {}
        is_header = self.main.path.lower().endswith(HEADER_SUFFIXES)
        is_shaken = False  # A header or a declaration was lost, so any later error may follow from that.
        for error in (each for each in self.diagnostics if each.is_error):
            function = self._function_around(error)
            if not is_shaken and function not in gaps and hip_errors.is_certain(error, is_header=is_header):
                certain.append(error)
                continue
            self._doubts.append(error)
            is_shaken |= function is None
            if function:
                gap = Gap(error, function, function.name, function.name_span, self._definitions[function])
                gaps.setdefault(function, gap)
            elif not error.span.end and self._has_real_headers:
                continue  # They were made for another clang. If that matters, the program shows it.
            elif header := hip_errors.missing_header(error):
                gaps.setdefault(header, Gap(error, None, "", error.span, False))
            elif error.span.end and (lost := self._lost_function(error.span)):
                gaps.setdefault(lost, Gap(error, None, lost.text.decode("utf-8", "replace"), lost, True))
            elif not gaps:
                gaps[None] = Gap(error, None, "", error.span, False)
        return certain, list(gaps.values())

    def _function_around(self, error: Diagnostic) -> HipNode | None:
        """The innermost. For an error inside a library's template, the function that asks for it."""
        places = [error.span] if error.span.end else [span for _, span in error.notes]
        for place in places:
            around = [function for function in self._definitions if _holds(function.span, place)]
            if around:
                return max(around, key=lambda function: function.start)
        return None

    def _lost_function(self, place: Span) -> Span | None:
        """The name of a device function whose head has this error, so that clang dropped it or its body."""
        file, code = place.file, place.file.code
        start = max(code.rfind(sign, 0, place.start) for sign in (b";", b"{", b"}")) + 1
        end = code.find(b"{", place.start)
        if end < 0 or b";" in code[place.start : end] or not self._names_device(Span(file, start, end)):
            return None
        tokens = lexer.tokens(code, start, end)
        for name, following in pairwise(tokens):
            is_mark = name.text.startswith(b"__") or name.text in self.macros.definitions
            if following.text == b"(" and lexer.WORD.match(name.text) and not is_mark:
                return Span(file, name.start, name.end)
        return None

    def is_hidden_in_skipped_code(self, name: str, within: Node | None = None) -> bool:
        """Code with an error may be missing from the tree as well."""
        lines = (
            each.span.locate().source_line
            for each in self._doubts
            if not within or _holds(within.span, each.span)
        )
        return super().is_hidden_in_skipped_code(name, within) or any(
            name in re.findall(r"\w+", line) for line in lines
        )


def _is_declaration(cursor: Cursor) -> bool:
    return cursor.kind <= LAST_DECLARATION or cursor.kind in (_STATIC_ASSERT, *_WRAPPERS)


def _holds(area: Span, place: Span) -> bool:
    return area.file is place.file and area.start <= place.start < area.end
