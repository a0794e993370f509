"""Reads what libclang's tree leaves out from clang's own rendering of a declaration.

That text is made from the tree, with macros expanded, so it does not depend on how the source is spelled.
The lifter asks for each kind of hint in the order of the tree.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from clfixer.core.lazy import lazy
from clfixer.frontend import Node, details, lexer
from clfixer.lowering.ir.nodes import Unsupported

# clang names a record that has no tag by its path, which is not C.
_NAMELESS = re.compile(r"\((?:unnamed|anonymous)(?: \w+)? at .*?:\d+:\d+\)")
_DESIGNATION = re.compile(rb"[{,] ?(?=[.[])")
_DESIGNATOR = re.compile(rb"\[|\.[\w$]+")
_UNROLL_ATTRIBUTE = b"__attribute__((opencl_unroll_hint"
_RESPELLED = {"unroll (enable)": "unroll", "unroll (disable)": "unroll 0", "_hint(0)": "_hint"}
"""clang renders some hints in a form that it does not accept."""


class Hints:
    def __init__(self, declaration: Node) -> None:
        self._text = _NAMELESS.sub("", details.pretty_text(declaration)).encode(errors="replace")
        self._code = lexer.blank_comments(self._text, lexer.Dialect(is_cpp=False, has_trigraphs=False))
        self._accessors = (
            name.decode()
            for line in self._without_offsets().splitlines()
            if b"." in line or b"->" in line
            for sign, name in pairwise(lexer.token_texts(line))
            if sign in (b".", b"->") and lexer.WORD.match(name)
        )

    def accessor(self, expected: str | None = None) -> str:
        """The next name after a `.` or `->`."""
        name = next(self._accessors, None)
        if name is None or expected not in (None, name):
            raise Unsupported("a member or swizzle that clang does not show")
        return name

    def finish(self) -> None:
        """Refuse if names are left over: those that were handed out may have gone to the wrong nodes."""
        if next(self._accessors, None):
            raise Unsupported("a member or swizzle that clang does not show")
        if next(self._ranges, None) is not None:
            raise Unsupported("a designator that clang does not show")

    def _without_offsets(self) -> bytes:
        """The members that `offsetof` names have no nodes."""
        code = self._code
        for at in reversed([*lexer.mentions(code, b"__builtin_offsetof")]):
            code = code[:at] + code[self._end_of_brackets(at) :]
        return code

    @lazy
    def has_vector_conversion(self) -> bool:
        """Whether there is a `__builtin_convertvector`, which has the tree of `as_T`."""
        return b"__builtin_convertvector" in self._code

    def is_range(self) -> bool:
        """Whether the next designator in brackets is like `[0 ... 3]`, which has the tree of `[0][3]`."""
        return next(self._ranges, False)

    @lazy
    def _ranges(self) -> Iterator[bool]:
        code = self._code
        for start in _DESIGNATION.finditer(code) if b" ... " in code else ():
            at = start.end()
            while step := _DESIGNATOR.match(code, at):
                at = step.end()
                if step[0] == b"[":
                    at = self._end_of_index(step.start())
                    yield b" ... " in code[step.start() : at]

    def _end_of_index(self, start: int) -> int:
        end = self._code.index(b"]", start) + 1
        while self._code.count(b"[", start, end) > self._code.count(b"]", start, end):
            end = self._code.index(b"]", end) + 1
        return end

    def attributes(self) -> list[str]:
        """The attributes of the declaration itself, without their double brackets."""
        head = self._code.partition(b"{")[0].partition(b" = ")[0]
        found = [
            self._text[at + len("__attribute__((") : self._end_of_brackets(at) - len("))")].decode()
            for at in lexer.mentions(head, b"__attribute__")
            if head.count(b"(", 0, at) == head.count(b")", 0, at)
        ]
        return [each for each in found if not each.startswith(("ext_vector_type", "device_kernel"))]

    def loop_hint(self, resolve: Callable[[str], str]) -> str:
        """The pragmas and attributes before the next loop that has any, in a form that fits on one line."""
        texts = next(self._loop_hints, None)
        if texts is None:
            raise Unsupported("an attribute on a statement")
        for rendered, written in _RESPELLED.items():
            texts = [text.replace(rendered, written) for text in texts]
        return " ".join(f'_Pragma("{each[8:]}")' if each[0] == "#" else each for each in map(resolve, texts))

    @lazy
    def _loop_hints(self) -> Iterator[list[str]]:
        code = self._code
        spans = [(each.start, each.end) for each in lexer.directives(code)]
        for at in lexer.mentions(code, b"__attribute__"):
            if code.startswith(_UNROLL_ATTRIBUTE, at):
                spans.append((at, self._end_of_brackets(at)))
        runs: list[list[str]] = []
        last = 0
        for start, end in sorted(spans):
            if code[last:start].strip():
                runs.append([])
            runs[-1].append(code[start:end].decode().strip())
            last = end
        return iter(runs)

    def _end_of_brackets(self, at: int) -> int:
        return lexer.closing_bracket(self._code, at) or len(self._code)
