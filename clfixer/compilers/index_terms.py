"""Finds the terms that clspv drops from an address, by comparing its IR before and after the pass at fault.

`SimplifyPointerBitcastPass` rewrites chains of `getelementptr` into other types. In some chains that start at
a variable, `GetIdxsForTyFromOffset` takes the last pointer for the whole variable and emits no index.

The pass may scale, split and add up indices, but an address must still be computed from each of them. That
holds for any version of clspv, so one that has mended the fault is not accused.
"""

import heapq
import re
from collections import Counter
from collections.abc import Iterator

from clfixer.compilers.diagnostics import Site
from clfixer.compilers.llvm_ir import LlvmIr
from clfixer.core.lazy import lazy

_ADDRESS = "getelementptr"
# What the pass makes or removes, constant expressions included. All other instructions keep their order.
_COMPUTATIONS = frozenset(
    f"{_ADDRESS} alloca bitcast addrspacecast ptrtoint inttoptr zext trunc "
    "add sub mul shl lshr udiv urem and xor extractelement insertelement shufflevector".split()
)
_INSTRUCTION = re.compile(r'  (?:(%"[^"]*"|%\S+) = )?([a-z]+)')
_LOCAL = re.compile(r'(%"[^"]*"|%[-\w$.]+)')
_INDEX = re.compile(r', i\d+ (%"[^"]*"|%[-\w$.]+)')
_BASE = re.compile(r', ptr (?:addrspace\(\d+\) )?(%"[^"]*"|%[-\w$.]+)')


def dropped(before: LlvmIr, after: LlvmIr) -> Iterator[Site]:
    """The instructions whose address has lost a term."""
    for name, body in before.bodies.items():
        changed = after.bodies.get(name, body)
        if changed != body:
            values = _Values()
            old, new = _Function(body, values), _Function(changed, values)
            yield from before.sites_in(name, list(_lines_with_loss(old, new, values)))


def _lines_with_loss(old: "_Function", new: "_Function", values: "_Values") -> Iterator[int]:
    if [each[1] for each in old.fixed] != [each[1] for each in new.fixed]:
        return  # No known clspv does this, and it leaves nothing to line the two up by.
    for (line, _, was), (_, _, now) in zip(old.fixed, new.fixed, strict=True):
        if terms := set(old.indices(was)):
            wanted, kept = values.uses(terms, old.operands(was)), values.uses(terms, new.operands(now))
            # A dropped term is left behind. One that is gone was made of an address, and rewritten with it.
            if any(kept[term] < wanted[term] and term in new.all_values for term in terms):
                yield line


class _Values:
    """Numbers values by how they are computed, since the pass changes their names. Operands come first."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, tuple[int, ...]], int] = {}
        self._operands: list[tuple[int, ...]] = []

    def number(self, operation: str, operands: tuple[int, ...] = ()) -> int:
        number = self._numbers.setdefault((operation, operands), len(self._operands))
        if number == len(self._operands):
            self._operands.append(operands)
        return number

    def uses(self, terms: set[int], results: list[int]) -> Counter[int]:
        """How often each term goes into the results. One term may also be a part of another."""
        counts, lowest = Counter(results), min(terms)
        waiting = sorted(-each for each in counts)
        while waiting and (value := -heapq.heappop(waiting)) > lowest:
            for operand in self._operands[value]:
                if operand not in counts:
                    heapq.heappush(waiting, -operand)
                counts[operand] += counts[value]
        return counts


class _Function:
    def __init__(self, body: str, values: _Values) -> None:
        self.fixed: list[tuple[int, str, str]] = []
        """The line, opcode and text of each instruction that is no computation."""
        self._body = body
        self._values = values
        self._computations: dict[str, str] = {}
        self._numbers: dict[str, int] = {}
        for line, text in enumerate(body.splitlines()):
            if match := _INSTRUCTION.match(text):
                name, opcode = match.groups()
                text = text[match.start(2) :].partition(", !")[0]
                if opcode in _COMPUTATIONS:
                    self._computations[name] = text
                else:
                    if name:
                        self._numbers[name] = values.number(f"instruction {len(self.fixed)}")
                    self.fixed.append((line, opcode, text))

    @lazy
    def all_values(self) -> set[int]:
        return set(self.operands(self._body))

    def indices(self, instruction: str) -> Iterator[int]:
        """Those in the addresses that it uses, but for constants."""
        for name in _LOCAL.findall(instruction) if "ptr" in instruction else ():
            seen = set()
            while name not in seen and (text := self._computations.get(name, "")).startswith(_ADDRESS):
                seen.add(name)
                yield from map(self._number, _INDEX.findall(text))
                name = base[1] if (base := _BASE.search(text)) else name

    def operands(self, instruction: str) -> list[int]:
        return [self._number(name) for name in _LOCAL.findall(instruction)]

    def _number(self, name: str) -> int:
        # Chains of arithmetic are too long for recursion.
        waiting, entered = [name], set()
        while waiting:
            last = waiting[-1]
            if last in self._numbers:
                waiting.pop()
                continue
            parts = _LOCAL.split(self._computations.get(last, ""))
            if last not in entered:
                entered.add(last)
                waiting += (each for each in parts[1::2] if each not in entered)
                continue
            # A parameter goes by its name. Only unreachable code can be its own operand.
            operands = tuple(self._numbers[each] for each in parts[1::2] if each in self._numbers)
            self._numbers[last] = self._values.number("%".join(parts[::2]) or last, operands)
        return self._numbers[name]
