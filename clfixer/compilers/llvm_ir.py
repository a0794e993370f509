"""Reads the LLVM IR that clspv dumps, which shows faults that the SPIR-V hides."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from clfixer.compilers.diagnostics import Position, Site, kernels_by_function, sites_in_function
from clfixer.core.lazy import lazy
from clfixer.core.source import display

_NAME = r'@("[^"]*"|[-\w$.]+)\('
_FUNCTION = re.compile(rf"\ndefine ([^\n]*?){_NAME}[^\n]*\n")
_CALL = re.compile(rf"\bcall [^@\n]*{_NAME}")
_METADATA = re.compile(r"^!(\d+) = (.*)\n?", re.MULTILINE)


class Dumps:
    """The IR that becomes SPIR-V, and that around each run of the pass which simplifies pointers."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # To standard error LLVM would write each token by itself, which is slow.
        self.options = (
            "--print-before=simplify-pointer-bitcast,spirv-producer",
            "--print-after=simplify-pointer-bitcast",
            f"--ir-dump-directory={folder}",
        )

    def last(self) -> "LlvmIr | None":
        return next((_read(path) for path in self._folder.glob("*SPIRVProducer*")), None)

    def simplifications(self) -> Iterator[tuple["LlvmIr", "LlvmIr"]]:
        for before, after in zip(self._simplified("before"), self._simplified("after"), strict=True):
            yield _read(before), _read(after)

    def _simplified(self, when: str) -> list[Path]:
        paths = self._folder.glob(f"*SimplifyPointerBitcast*-{when}.ll")
        return sorted(paths, key=lambda path: int(path.name.partition("-")[0]))


def _read(path: Path) -> "LlvmIr":
    return LlvmIr(display(path.read_bytes()))


class LlvmIr:
    def __init__(self, text: str) -> None:
        self._text = text
        self.bodies: dict[str, str] = {}
        self._kernels: dict[str, str] = {}
        for head in _FUNCTION.finditer(text):
            attributes, name = head.groups()
            self.bodies[name] = text[head.end() : text.index("\n}", head.end())]
            if "spir_kernel" in attributes:
                self._kernels[name] = name

    @lazy
    def _metadata(self) -> dict[str, str]:
        return dict(_METADATA.findall(self._text))

    @lazy
    def _kernels_of(self) -> dict[str, tuple[str, ...]]:
        calls = {name: _CALL.findall(body) for name, body in self.bodies.items()}
        return kernels_by_function(self._kernels, calls)

    def sites(self, matches: Callable[[str], object]) -> list[Site]:
        """Of the instructions that match. Calls to the module's own functions are judged by their bodies."""
        found = []
        for name in self._kernels_of:
            lines = self.bodies.get(name, "").splitlines()
            numbers = [n for n, line in enumerate(lines) if matches(line) and not self._calls_own(line)]
            found += self.sites_in(name, numbers)
        return found

    def sites_in(self, function: str, numbers: list[int]) -> list[Site]:
        """Of those lines of its body, if a kernel reaches it."""
        if not numbers or function not in self._kernels_of:
            return []
        positions = [self._position(line) for line in self.bodies[function].splitlines()]
        sites = sites_in_function(self._kernels_of[function], positions)
        return [sites[number] for number in numbers]

    def _calls_own(self, instruction: str) -> bool:
        return any(callee in self.bodies for callee in _CALL.findall(instruction))

    def _node(self, text: str, reference: str) -> str:
        match = re.search(rf"{reference} !(\d+)", text)
        return self._metadata.get(match[1], "") if match else ""

    def _position(self, instruction: str) -> Position | None:
        location = self._node(instruction, "!dbg")
        line = re.search(r"line: ([1-9]\d*)", location)
        file = re.search(r'filename: "([^"]*)"', self._node(self._node(location, "scope:"), "file:"))
        return Position(file[1], int(line[1])) if line and file else None
