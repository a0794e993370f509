"""A copy whose stated direction does not fit its pointers fails or copies garbage."""

from collections.abc import Iterator

from clfixer.analysis.host.copies import Copy, copies
from clfixer.analysis.host.memory import HostMemory
from clfixer.core.language import HIP
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend import Unit
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

# Pinned and managed memory can stand on either side.
_SIDES = {"host": "Host", "device": "Device"}


def check(unit: Unit, target: Target) -> Iterator[Report]:
    memory = unit.analysis(HostMemory)
    for copy in copies(unit):
        if not copy.direction or not copy.source:
            continue
        blocks = [memory.block_of(side) for side in (copy.source, copy.destination)]
        actual, notes = list(copy.direction), []
        for index, (role, block) in enumerate(zip(("source", "destination"), blocks, strict=True)):
            if block and _SIDES.get(block.memory, actual[index]) != actual[index]:
                actual[index] = _SIDES[block.memory]
                notes.append(Remark(f"the {role} is {block.memory} memory, from here", block.span))
        if notes:
            stated = " to ".join(copy.direction).lower()
            message = f"this copy is said to go from {stated}, and {notes[0].message.partition(',')[0]}"
            fix = _fix(unit, copy, actual) if all(blocks) else None
            yield Report(copy.call.span, "error", message, tuple(notes), fix)


def _fix(unit: Unit, copy: Copy, sides: list[str]) -> Fix | None:
    if not copy.kind or not (span := unit.spellings.only(copy.kind)):
        return None
    name = f"{copy.kind.name.partition('Memcpy')[0]}Memcpy{'To'.join(sides)}"
    return Fix(f"use `{name}`", (Edit(span, name.encode()),), "the two pointers are in the right order")


RULE = Rule("wrong-copy-direction", check, fixable=True, languages=HIP)
