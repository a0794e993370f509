"""Cuts a list of flattened statements into basic blocks, and orders them."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from clfixer.lowering.emulation.control_flow import jumps
from clfixer.lowering.emulation.control_flow.ordering import blocks_in, ordered
from clfixer.lowering.emulation.control_flow.variables import never_changes
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code


@dataclass(eq=False)
class BasicBlock:
    statements: list[Code] = field(default_factory=list)
    """Only the last may jump."""
    detour: "BasicBlock | None" = None
    """The block that it falls into, if the new order puts another after it."""

    @property
    def exits(self) -> set[str]:
        return jumps.exits(self.statements[-1]) if self.statements else set()

    @property
    def falls_through(self) -> bool:
        return not self.statements or jumps.falls_through(self.statements[-1])


class BasicBlocks:
    def __init__(self, statements: Iterable[Code], is_convergent: Callable[[Code], bool]) -> None:
        self.blocks = [BasicBlock()]
        """In the order of the text. The first has no label, and the last is empty and stands for the end."""
        self.labelled: dict[str, int] = {}
        """The position of each label's block."""
        self._cut(statements)
        end = len(self.blocks) - 1
        self.successors = {
            at: {self.labelled[each] for each in block.exits if each in self.labelled}
            | ({at + 1} if block.falls_through and at < end else set())
            for at, block in enumerate(self.blocks)
        }
        self.order = ordered(self.successors, lambda at: any(map(is_convergent, self.blocks[at].statements)))
        for at, following in pairwise([*blocks_in(self.order), end + 1]):
            if following != at + 1 and self.blocks[at].falls_through:
                self.blocks[at].detour = self.blocks[at + 1]

    def _cut(self, statements: Iterable[Code]) -> None:
        for statement in statements:
            if isinstance(statement, ir.Label):
                if self.blocks[-1].statements or len(self.blocks) == 1:
                    self.blocks.append(BasicBlock())
                self.labelled[statement.name] = len(self.blocks) - 1
            else:
                self.blocks[-1].statements.append(statement)
                if self.blocks[-1].exits or not self.blocks[-1].falls_through:
                    self.blocks.append(BasicBlock())
        if self.blocks[-1].statements:
            self.blocks.append(BasicBlock())

    def shared_variables(self) -> set[ir.Variable]:
        """Those that blocks other than the first define, and that cannot stay in that block's scope."""
        contents = [list(ir.Block(*block.statements).walk()) for block in self.blocks]
        users = Counter(
            variable
            for nodes in contents
            for variable in {each.variable for each in nodes if isinstance(each, (ir.Name, ir.Definition))}
        )
        shared = set()
        for at, block in enumerate(self.blocks[1:], 1):
            is_last = self.successors[at] <= {len(self.blocks) - 1}
            has_addresses = any(isinstance(each, ir.Address) for each in contents[at])
            for each in block.statements:
                if isinstance(each, ir.Definition):
                    may_escape = not is_last and (has_addresses or each.type.is_aggregate)
                    # A constant may serve in the value of another that is shared.
                    is_fixed = never_changes(each) or each.variable.space != "private"
                    if users[each.variable] > 1 or may_escape or is_fixed:
                        shared.add(each.variable)
        return shared
