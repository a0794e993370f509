"""From text alone: the kernels whose work-items may hand each other data without the right barrier."""

import re
from collections.abc import Iterator

from clfixer.analysis.concurrency.outline import Outlines
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.frontend import lexer
from clfixer.frontend.builtins.work_items import FENCES, SPACE_WORDS
from clfixer.frontend.tree import Kind, Node
from clfixer.frontend.unit import Unit

_PARAMETER = re.compile(rb"[^,()\[]*")
_STATEMENT = re.compile(rb"[^;)]*")
_DECLARED = re.compile(rb"(\*[\s\w]*?)?\b([A-Za-z_]\w*)\s*(\[|[,=]|\Z)")
_ELEMENT = re.compile(
    rb"(?:\s*\[[^][;]*\])+(?:\.\w+)*[\s)]*(?:(=(?!=))|([-+*/%&|^]=|<<=|>>=|\+\+|--|[\[.]))?"
)
_FLAGS = re.compile(rb"\w+\s*\(([\w\s|]*)[,)]")
_WORDS = {space: {word.encode() for word in words} for space, words in SPACE_WORDS.items()}
_READ, _WRITE, _BARRIER, _UNCLEAR = "rw|?"


class Traffic:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._outlines = unit.analysis(Outlines)
        self._hiding = unit.macros.leading_to(_WORDS["local"]) - _WORDS["local"]
        self._hiding |= {
            node.name.encode()
            for node in unit.declarations
            if node.kind == Kind.TYPEDEF and node.span.find(_WORDS["local"])
        }
        self._hiding |= {
            name
            for name in (variable.name.encode() for variable in shared_by_program(unit))
            if sum(file.code.count(name + b"[") for file in unit.files) > 1
        }
        self._declared = {function: list(_declarations(function, "local")) for function in unit.functions}
        self.users = [
            function
            for function in unit.functions
            if self._declared[function] or function.span.find(self._hiding)
        ]
        """The functions that may use local memory."""
        self._named: dict[bytes, list[Node]] = dict(self._outlines.holders)
        for function in self.users:
            namesakes = self._named.get(name := function.name.encode(), [])
            self._named[name] = namesakes if function in namesakes else [*namesakes, function]
        self._orders: dict[Node, str] = {}

    def is_in_order(self, function: Node) -> bool:
        """Whether a barrier for local memory plainly parts every store and load, in its callees too."""
        order = self._order(function)
        return not any(each in order for each in (_UNCLEAR, _READ + _WRITE, _WRITE + _READ))

    def _order(self, function: Node) -> str:
        if function not in self._orders:
            self._orders[function] = _UNCLEAR  # for recursion
            self._orders[function] = self._read_order(function)
        return self._orders[function]

    def _read_order(self, function: Node) -> str:
        file, start, end = function.span
        code = file.code
        outline = self._outlines.of(function)
        declared = self._declared[function]
        names = {name for _, name, _ in declared}
        hidden = self._hiding | (self._unit.macros.leading_to(names) - names)
        if not outline or function.span.find(hidden) or not all(each[2] for each in declared):
            return _UNCLEAR
        body = code.find(b"{", start, end)
        steps = {at: _BARRIER if _has_fence(code, at, "local") else _UNCLEAR for at, _ in outline.stops}
        calls = [each for each in function.span.find(self._named.keys()) if each[0] > body]
        for at, name in calls:
            steps[at] = self._order(self._named[name][0]) if len(self._named[name]) == 1 else _UNCLEAR
        arguments = [(at, code.find(b";", at)) for at, _ in calls]
        declarations = {at for at, _, _ in declared}
        for name in names:
            for at in lexer.mentions(code, name, body, end):
                if at not in declarations:
                    use = _use(code, at, name)
                    is_passed = not use and code[at - 1] != ord("*") and any(a < at < b for a, b in arguments)
                    steps[at] = use or ("" if is_passed else _UNCLEAR)
        ordered = sorted(steps.items())
        # The end of a loop's body leads back to its start.
        trips = ["".join(step for at, step in ordered if first < at < last) for first, last in outline.loops]
        if any({trip[:1], trip[-1:]} == {_READ, _WRITE} for trip in trips):
            return _UNCLEAR
        return "".join(step for _, step in ordered)

    def buffers_read_back(self, function: Node) -> set[str]:
        """The buffers that may be stored to before a barrier that ignores them, and loaded after."""
        file, _, end = function.span
        code = file.code
        stops = [at for at, _ in self._outlines.stops(function) if not _has_fence(code, at, "global")]
        if not stops:
            return set()
        outline = self._outlines.of(function)
        may_repeat = not outline or bool(outline.loops)
        body = code.find(b"{", function.start, end)
        found = set()
        for _, name, _ in _declarations(function, "global"):
            early = lexer.mentions(code, name, body, end if may_repeat else stops[-1])
            if any(_use(code, at, name) in (_WRITE, _UNCLEAR) for at in early):
                late = lexer.mentions(code, name, body if may_repeat else stops[0], end)
                if any(_use(code, at, name) in (_READ, _UNCLEAR) for at in late):
                    found.add(name.decode("utf-8", "replace"))
        return found


def shared_by_program(unit: Unit) -> list[Node]:
    """HIP and CUDA also allow local memory at program scope."""
    declared = unit.declarations if unit.has_references else []
    return [node for node in declared if node.kind == Kind.VARIABLE and node.type.space == "local"]


def _declarations(function: Node, space: str) -> Iterator[tuple[int, bytes, bool]]:
    """Each name that may be declared in or pointing to the space: where, and whether it takes a subscript."""
    file, start, end = function.span
    code = file.code
    body = code.find(b"{", start, end)
    if space == "local" and code.find(b"__device__", start, body) >= 0:
        # In HIP and CUDA any pointer that a helper is given may lead there.
        pointers = (each for each in function.parameters if is_pointer(each.type) and each.name)
        yield from ((each.name_span.start, each.name.encode(), True) for each in pointers)
    is_shared = space == "local" and code.find(b"__shared__", start, end) >= 0
    word = b"__shared__" if is_shared else min(_WORDS[space], key=len)
    at = code.find(word, start, end)
    while at >= 0:
        after = at + len(word)
        if code[after] not in lexer.WORD_BYTES:
            text = (_PARAMETER if at < body else _STATEMENT).match(code, after)
            for name in _DECLARED.finditer(code, after, text.end() if text else after):
                yield name.start(2), name[2], at < body or bool(name[1]) or name[3] == b"["
        at = code.find(word, after, end)


def _use(code: bytes, at: int, name: bytes) -> str:
    """Empty if the name has no subscript."""
    element = _ELEMENT.match(code, at + len(name))
    if element is None:
        return _UNCLEAR if code.startswith(b"[", at + len(name)) else ""
    if element[2] or code.endswith((b"&", b"++", b"--"), 0, at):
        return _UNCLEAR
    return _WRITE if element[1] else _READ


def _has_fence(code: bytes, at: int, space: str) -> bool:
    if code.startswith((b"__syncthreads", b"sync"), at):
        return True
    flags = _FLAGS.match(code, at)
    return flags is not None and FENCES[space].flag.encode() in flags[1]
