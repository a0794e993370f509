"""What libclang hides, read from its own rendering of a declaration in the order of the tree."""

import re
from collections.abc import Iterator

from clfixer.core.lazy import lazy
from clfixer.frontend import details
from clfixer.frontend.tree import Node
from clfixer.lowering.ir.nodes import Unsupported

# Strings, characters, and the path by which clang calls a struct without a name.
_QUOTED = re.compile(r"\"(?:[^\"\\\n]|\\.)*\"|'(?:[^'\\\n]|\\.)+'|\((?:unnamed|anonymous) .*?:\d+:\d+\)")
# Numbers are matched so that their points are not taken for members.
_ACCESSOR = re.compile(r"(?<![\w$])\d[\w.]*|(?:\.|->)([A-Za-z_$][\w$]*)")
_LOOP_HINTS = re.compile(r"(?:\s*(?:#pragma .*|__attribute__\(\(opencl_unroll_hint.*?\)\)(?= |\n)))+")
_RESPELLED = {"unroll (enable)": "unroll", "unroll (disable)": "unroll 0", "_hint(0)": "_hint"}
_FOR = re.compile(r"\bfor \(")
_PUNCTUATION = re.compile(r"[();]")


class Hints:
    def __init__(self, declaration: Node) -> None:
        self._text = _QUOTED.sub('""', details.pretty_text(declaration))
        self._accessors: Iterator[str] = iter([name for name in _ACCESSOR.findall(self._text) if name])

    def accessor(self, expected: str | None = None) -> str:
        """The next name after a `.` or `->`."""
        name = next(self._accessors, None)
        if name is None or expected not in (None, name):
            raise Unsupported("a member or swizzle that clang does not show")
        return name

    def finish(self) -> None:
        if next(self._accessors, None):
            raise Unsupported("a member or swizzle that clang does not show")

    def attributes(self) -> list[str]:
        """The declaration's own, without their double brackets."""
        head = self._text.partition("{")[0].partition(" = ")[0]
        found = []
        depth = 0
        for mark in re.finditer(r"__attribute__\((?=\()|[()]", head):
            if len(mark[0]) > 1 and not depth:
                found.append(self._inside(mark.end())[0])
            depth += -1 if mark[0] == ")" else 1
        return [each for each in found if not each.startswith(("ext_vector_type", "device_kernel"))]

    def filled_slots(self) -> list[bool]:
        """Of the next `for`."""
        return [bool(slot.strip()) for slot in self._inside(next(self._loops).end() - 1)]

    def loop_hint(self) -> str:
        """The next pragmas or attribute before a loop, in a form that fits on the loop's line."""
        match = next(self._loop_hints, None)
        if match is None:
            raise Unsupported("an attribute on a statement")
        text = match[0]
        for rendered, written in _RESPELLED.items():
            text = text.replace(rendered, written)
        lines = [line.strip() for line in text.strip().splitlines()]
        return " ".join(f'_Pragma("{line[8:]}")' if line[0] == "#" else line for line in lines)

    @lazy
    def _loops(self) -> Iterator[re.Match[str]]:
        return _FOR.finditer(self._text)

    @lazy
    def _loop_hints(self) -> Iterator[re.Match[str]]:
        return _LOOP_HINTS.finditer(self._text)

    def _inside(self, opening: int) -> list[str]:
        """What the bracket there encloses, split at semicolons."""
        parts, depth, start = [], 0, opening + 1
        for mark in _PUNCTUATION.finditer(self._text, opening):
            depth += {"(": 1, ")": -1, ";": 0}[mark[0]]
            if not depth or (depth == 1 and mark[0] == ";"):
                parts.append(self._text[start : mark.start()])
                start = mark.end()
            if not depth:
                break
        return parts


def swizzle_lanes(accessor: str, count: int) -> tuple[int, ...]:
    whole = range(4 if count == 3 else count)
    half = len(whole) // 2
    named = {"lo": whole[:half], "hi": whole[half:], "even": whole[::2], "odd": whole[1::2]}
    if accessor in named:
        return tuple(named[accessor])
    if re.fullmatch("[sS][0-9a-fA-F]+", accessor):
        return tuple(int(digit, 16) for digit in accessor[1:])
    if re.fullmatch("[xyzw]+|[rgba]+", accessor):
        return tuple("xyzwrgba".index(letter) % 4 for letter in accessor)
    raise Unsupported("a member or swizzle that clang does not show")
