"""Finds the pragmas that change results or what compiles, which leave no trace in the tree."""

from collections.abc import Set
from itertools import islice

from clfixer.frontend import CodeFile, Kind, Node, Span, Unit, lexer
from clfixer.lowering.ir.nodes import Unsupported

_FLOATING = frozenset({b"FP_CONTRACT", b"FENV_ACCESS", b"FENV_ROUND", b"float_control"})
_CLANG_FP = frozenset({b"contract", b"reassociate", b"reciprocal", b"exceptions", b"eval_method"})
"""The options of `#pragma clang fp`."""


def _with_strings_open(data: bytes) -> bytes:
    """The code with the insides of its strings as code too, since `_Pragma` reads them so."""
    text = bytearray(lexer.joined_lines(data))
    for start, end in lexer.comments(bytes(text)):
        text[start:end] = b" " * (end - start)
    return bytes(text).replace(b'"', b" ").replace(b"'", b" ")


def _texts(unit: Unit) -> list[bytes]:
    return [*(file.data for file in unit.files), " ".join(unit.program.options.macros).encode()]


def enabled_extensions(unit: Unit) -> set[str]:
    """Those in any `#if` branch. One too many changes no result; one too few is a compile error."""
    found = set()
    for code in map(_with_strings_open, _texts(unit)):
        for at in lexer.mentions(code, b"EXTENSION"):
            match [token.text for token in islice(lexer.each_token(code, at), 4)]:
                case [_, name, b":", b"enable"]:
                    found.add(name.decode())
    return found


def _is_floating(words: Set[bytes]) -> bool:
    return not _FLOATING.isdisjoint(words) or (b"fp" in words and not _CLANG_FP.isdisjoint(words))


class FloatingPragmas:
    """The pragmas that govern floating-point arithmetic, such as `FP_CONTRACT OFF`."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._found: list[tuple[Span, str]] = []
        self._placed: set[Span] = set()
        for file in unit.files:
            for directive in file.directives:
                if directive.name == b"pragma" and _is_floating(lexer.words_in(directive.rest)):
                    span = Span.of_directive(file, directive)
                    if not any(gap.encloses(span) for gap in unit.skipped):
                        self._found.append((span, " ".join(directive.rest.decode("latin-1").split())))
        if unit.token_sources.may_have_word(b"_Pragma") and _is_floating(self._words_outside_pragmas()):
            raise Unsupported("a floating-point pragma in `_Pragma`")

    def at_start_of(self, block: Node) -> list[str]:
        if not self._found or block.from_macro:
            return []
        file, start, end = block.span
        inside = Span(file, start, block.children[0].start if block.children else end)
        found = {span: text for span, text in self._found if inside.encloses(span)}
        self._placed.update(found)
        return list(found.values())

    def before(self, function: Node) -> list[str]:
        """Those at program scope, in order. Ask once the body is lifted."""
        if not self._found:
            return []
        if any(function.span.encloses(span) and span not in self._placed for span, _ in self._found):
            raise Unsupported("a floating-point pragma in a block that a macro opens")
        bodies = [node.span for node in self._unit.declarations if node.kind == Kind.FUNCTION]
        found = [
            (self._order(span.file, span.start), text)
            for span, text in self._found
            if not any(body.encloses(span) for body in bodies)
        ]
        limit = self._order(function.span.file, function.start)
        return [text for order, text in sorted(found) if order < limit]

    def _words_outside_pragmas(self) -> set[bytes]:
        """All that a `_Pragma` could be made of: words in code, strings and `-D` values, and pasted ones."""
        sources, words = self._unit.token_sources, set[bytes]()
        for code in map(_with_strings_open, _texts(self._unit)):
            ends = [at for each in lexer.directives(code) if each.name == b"pragma" for at in each[2:4]]
            for start, end in zip([0, *ends[1::2]], [*ends[::2], len(code)], strict=True):
                words |= lexer.words_in(code[start:end])
        return words | {word for word in _FLOATING | _CLANG_FP if sources.spelling({word}) != {word}}

    def _order(self, file: CodeFile, offset: int) -> tuple[int, ...]:
        """A key that sorts places in different files as the preprocessor meets them."""
        sites = next((each.directives for each in self._unit.inclusions if each.file is file), ())
        return (*(site.start for site in reversed(sites)), offset)
