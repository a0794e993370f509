"""Reads the LLVM IR that clspv prints last, where 8-bit values show that the SPIR-V hides."""

import re
from collections.abc import Callable

from clfixer.compilers.diagnostics import Position, Site, kernels_by_function, sites_in_function

PRINT_OPTION = "--print-before=spirv-producer"

_DUMP_START = re.compile(r"^; \*\*\* IR Dump Before .*\n", re.MULTILINE)
_NAME = r'@("[^"]*"|[-\w$.]+)\('
_FUNCTION = re.compile(rf"^define ([^\n]*?){_NAME}[^\n]*\n(.*?)^}}$", re.MULTILINE | re.DOTALL)
_CALL = re.compile(rf"\bcall [^@\n]*{_NAME}")
_METADATA = re.compile(r"^!(\d+) = (.*)\n?", re.MULTILINE)


def split_output(output: str) -> tuple[str, str]:
    """clspv's messages, and the IR that it printed among them."""
    start = _DUMP_START.search(output)
    if start is None:
        return output, ""
    end = max((line.end() for line in _METADATA.finditer(output, start.end())), default=len(output))
    return output[: start.start()] + output[end:], output[start.end() : end]


class LlvmIr:
    def __init__(self, text: str) -> None:
        self._metadata: dict[str, str] = dict(_METADATA.findall(text))
        functions = _FUNCTION.findall(text)
        self._bodies = {name: body for _, name, body in functions}
        kernels = {name: name for attributes, name, _ in functions if "spir_kernel" in attributes}
        calls = {name: _CALL.findall(body) for name, body in self._bodies.items()}
        self._kernels_of = kernels_by_function(kernels, calls)

    def sites(self, matches: Callable[[str], object]) -> list[Site]:
        """Of the instructions that match. Calls to the module's own functions are judged by their bodies."""
        found = []
        for name, kernels in self._kernels_of.items():
            lines = self._bodies.get(name, "").splitlines()
            numbers = [n for n, line in enumerate(lines) if matches(line) and not self._calls_own(line)]
            if numbers:
                sites = sites_in_function(kernels, [self._position(line) for line in lines])
                found += [sites[number] for number in numbers]
        return found

    def _calls_own(self, instruction: str) -> bool:
        return any(callee in self._bodies for callee in _CALL.findall(instruction))

    def _node(self, text: str, reference: str) -> str:
        match = re.search(rf"{reference} !(\d+)", text)
        return self._metadata.get(match[1], "") if match else ""

    def _position(self, instruction: str) -> Position | None:
        location = self._node(instruction, "!dbg")
        line = re.search(r"line: ([1-9]\d*)", location)
        file = re.search(r'filename: "([^"]*)"', self._node(self._node(location, "scope:"), "file:"))
        return Position(file[1], int(line[1])) if line and file else None
