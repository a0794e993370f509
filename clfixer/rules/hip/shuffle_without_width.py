"""A shuffle with no width spans all 64 lanes, which is wrong in code that was written for 32."""

from collections.abc import Iterator

from clfixer.analysis.concurrency.lanes import Lanes, width_of
from clfixer.analysis.syntax.platforms import is_nvidias_branch
from clfixer.core.language import HIP
from clfixer.edits.edit import Edit, Fix, Remark
from clfixer.frontend.tree import Node, Span
from clfixer.frontend.unit import Unit
from clfixer.rules.hip._wavefronts import shared_text
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    lanes = unit.analysis(Lanes)
    signs = {
        shuffle: sign
        for shuffle in (lanes.open_shuffles if 64 in target.lanes else ())
        if not width_of(shuffle)
        and not is_nvidias_branch(unit, shuffle)
        and (sign := _sign_of_32(lanes, shuffle))
    }
    for shuffle, sign in signs.items():
        span = shared_text(unit, shuffle, lambda node: node.bare in signs)
        fix = None
        if span and span.code.startswith(b"__shfl") and span.code.endswith(b")"):
            edit = Edit.before(Span(span.file, span.end - 1, span.end), b", 32")
            fix = Fix("give it a width of 32", (edit,), "the code is meant for groups of 32 lanes")
        message = f"`{shuffle.name}` has no width, so it spans up to 64 lanes in code that counts on 32"
        yield Report(shuffle.span, "warning", message, (Remark("this counts on 32", sign.span),), fix)


def _sign_of_32(lanes: Lanes, shuffle: Node) -> Node | None:
    """Code near the shuffle that counts on 32 lanes. None where hard-coded-width blames that code."""
    if lanes.whole_use_near(shuffle):
        return None
    splits = [split.node for split in lanes.splits_near(shuffle) if split.width == 32]
    ladders = [
        each for each in lanes.ladders if each.width == 32 and _is_step(shuffle, each.shuffle, each.bound)
    ]
    if "xor" in shuffle.name and (splits or not ladders):
        return None  # Short of 32, it stays within each half.
    return (ladders[0].bound or ladders[0].shuffle) if ladders else next(iter(splits), None)


def _is_step(shuffle: Node, first: Node, bound: Node | None) -> bool:
    is_written_out = bound is None and (shuffle.function, shuffle.name) == (first.function, first.name)
    return shuffle is first or is_written_out


RULE = Rule("shuffle-without-width", check, fixable=True, languages=HIP)
