"""A copy or fill that is larger than its buffer corrupts memory or fails at run time."""

from collections.abc import Iterator

from clfixer.analysis.dataflow.guards import is_ruled_out
from clfixer.analysis.host.copies import Copy, copies
from clfixer.analysis.host.memory import Block, HostMemory
from clfixer.analysis.host.sizes import CONSTANT, total, variables
from clfixer.core.language import HIP
from clfixer.frontend import Kind, Node, Unit
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    memory = unit.analysis(HostMemory)
    for copy in copies(unit):
        for role, side in (("destination", copy.destination), ("source", copy.source)):
            block = side and (_symbol_block(side) if side is copy.symbol else memory.block_of(side))
            amounts = _excess(memory, copy, block) if block and block.factors else None
            if block and amounts is not None and not is_ruled_out(copy.call):
                message = f"`{copy.call.name}` goes past the end of its {role}{amounts}"
                note = Remark(f"the {role} gets its size here", block.span)
                yield Report(copy.call.span, "error", message, (note,))


def _symbol_block(symbol: Node) -> Block | None:
    name = symbol.bare
    variable = name.declaration if name.kind == Kind.NAME and name.type.size > 0 else None
    return Block("device", variable, (name.type.size,)) if variable and variable.attributes else None


def _excess(memory: HostMemory, copy: Copy, block: Block) -> str | None:
    """The two sizes in words, which is empty if variables are in them. None if the copy may fit."""
    room, end = total(memory, [block.factors]), total(memory, [(copy.size,), *block.offsets])
    if room is None or end is None or not end > room:
        return None
    if {*room, *end} == {CONSTANT}:
        return f": {end[CONSTANT]} bytes where there are {room[CONSTANT]}"
    # Another call has other values, and a variable that only the copy has may be 0 or less.
    return "" if block.origin.function is copy.call.function and variables(end) <= variables(room) else None


RULE = Rule("oversized-copy", check, languages=HIP)
