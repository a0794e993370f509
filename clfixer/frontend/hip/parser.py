"""Parsing HIP and CUDA: finding the functions wherever C++ lets them be, and judging each on its own."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from clfixer.core.language import HEADER_SUFFIXES
from clfixer.core.lazy import lazy
from clfixer.frontend import lexer, libclang
from clfixer.frontend.cursors import CLASSES, FUNCTIONS, LAST_DECLARATION, SCOPES, STATIC_ASSERT
from clfixer.frontend.hip.arguments import CommandLine
from clfixer.frontend.hip.errors import is_certain, missing_header, statement_around, undeclared_name
from clfixer.frontend.hip.instances import size_shared_arrays
from clfixer.frontend.hip.tree import HipNode, HipTree
from clfixer.frontend.libclang import Cursor
from clfixer.frontend.parser import ClangUnit
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.program import Program
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import Kind, Node, Span
from clfixer.frontend.unit import Diagnostic, Gap
from clfixer.targets import Target

# HIP's old names for `threadIdx.x` and its like, which a search by text must see through.
_OLD_NAMES = tuple(
    f"-Dhip{variable[0].upper()}{variable[1:]}_{axis}={variable}.{axis}"
    for variable in ("threadIdx", "blockIdx", "blockDim", "gridDim")
    for axis in "xyz"
)
# What can follow a lambda's captures. The words with underscores are macros of the toolkits.
_INNER_FUNCTION = Prefilter.word("struct", "class", "union") | Prefilter.sign("]").followed_by(
    *("(", "{", "<", "->", "mutable", "constexpr", "consteval", "noexcept", "static"),
    *("__attribute__", "__attribute", "__device__", "__host__", "__noinline__", "__forceinline__"),
)


class HipUnit(ClangUnit):
    _tree: HipTree
    has_references = True
    predefined = _OLD_NAMES

    def __init__(self, program: Program, main: CodeFile, target: Target, more: Sequence[str]) -> None:
        command = CommandLine(program, target)
        self.is_nvidia, self._has_real_headers = command.is_nvidia, bool(command.real_headers)
        arguments, stand_ins = command.for_libclang(), [*command.stand_ins, *program.headers]
        super().__init__(program, HipTree(main, [*arguments, *more], stand_ins))
        undeclared = frozenset(filter(None, map(undeclared_name, self.diagnostics)))
        if undeclared and (fuller := command.for_libclang(undeclared)) != arguments:
            self._tree.close()
            del self.diagnostics, self._reported
            self._tree = HipTree(main, [*fuller, *more], stand_ins)
        self._uncertain_places: list[Span] = []
        self.errors, self.gaps = self._sorted_errors()
        self.functions = [function for function, is_device in self._definitions.items() if is_device]
        self.host_functions = [function for function, is_device in self._definitions.items() if not is_device]
        for function, is_device in self._definitions.items():
            function.is_analysed = is_device
        size_shared_arrays(self, self._tree)

    @lazy
    def declarations(self) -> list[Node]:
        top = filter(_is_declaration, self._tree.top_level)
        return list(self._flattened(each for each in top if not libclang.is_system(each)))

    def _flattened(self, cursors: Iterable[Cursor]) -> Iterator[HipNode]:
        tree = self._tree
        for cursor in filter(_is_declaration, cursors):
            if cursor.kind not in SCOPES:
                node = tree.declaration(cursor)
                if cursor.kind in FUNCTIONS:
                    node.adopt(cursor)
                yield node
            if cursor.kind in SCOPES | CLASSES:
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
        if node.is_closure and node.lambda_function.block:
            yield node.lambda_function, is_in_device or node.is_device_function
        elif node.kind == Kind.RECORD:
            for member in self._flattened([node.cursor]):
                if member.kind == Kind.FUNCTION and member.block:
                    yield member, member.is_device_function

    def _sorted_errors(self) -> tuple[list[Diagnostic], list[Gap]]:
        """Those that are the program's own, and the code that the others leave unanalysed."""
        certain: list[Diagnostic] = []
        gaps: dict[object, Gap] = {}
        is_header = self.main.path.lower().endswith(HEADER_SUFFIXES)
        asm_words = self.macros.leading_to({b"asm", b"__asm", b"__asm__"})
        has_lost_declarations = False  # From then on, any error may only follow from that.
        for error in (each for each in self.diagnostics if each.is_error):
            function = self._function_around(error)
            if (
                not has_lost_declarations
                and function not in gaps
                and is_certain(error, asm_words, is_header=is_header)
            ):
                certain.append(error)
                continue
            self._uncertain_places.append(error.span)
            has_lost_declarations |= function is None
            if function:
                gap = Gap(error, function, function.name, function.name_span, self._definitions[function])
                gaps.setdefault(function, gap)
            elif not error.span.end and self._has_real_headers:
                continue  # The headers are for another clang. If that matters, the program has errors too.
            elif header := missing_header(error):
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
            around = [function for function in self._definitions if function.span.encloses(place)]
            if around:
                return max(around, key=lambda function: function.start)
        return None

    def _lost_function(self, place: Span) -> Span | None:
        """The name of a device function whose head has this error, so that clang dropped it or its body."""
        file, code = place.file, place.file.code
        start = max(code.rfind(sign, 0, place.start) for sign in (b";", b"{", b"}")) + 1
        end = code.find(b"{", place.start)
        marks = self.macros.leading_to({b"__device__", b"__global__"})
        if end < 0 or b";" in code[place.start : end] or marks.isdisjoint(file.words_in(start, end)):
            return None
        tokens = lexer.tokens(code, start, end)
        for name, following in pairwise(tokens):
            is_mark = name.text.startswith(b"__") or name.text in self.macros.definitions
            if following.text == b"(" and lexer.WORD.match(name.text) and not is_mark:
                return Span(file, name.start, name.end)
        return None

    def is_hidden_in_skipped_code(self, name: str, within: Node | None = None) -> bool:
        """Code with an error may be missing from the tree as well."""
        words = self.macros.leading_to({name.encode()})
        places = (each for each in self._uncertain_places if not within or within.span.encloses(each))
        return super().is_hidden_in_skipped_code(name, within) or any(
            not words.isdisjoint(statement_around(place).words) for place in places
        )


def _is_declaration(cursor: Cursor) -> bool:
    return cursor.kind <= LAST_DECLARATION or cursor.kind in (STATIC_ASSERT, *SCOPES)
