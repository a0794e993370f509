"""A shuffle with no width spans all 64 lanes, which is wrong in code that was written for 32."""

from collections.abc import Iterator

from clfixer.analysis.concurrency.lanes import Lanes, WidthUse, width_of
from clfixer.analysis.syntax.platforms import is_nvidias_branch
from clfixer.core.language import HIP
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend import Node, Span, Unit
from clfixer.rules.hip._wavefronts import shared_text
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    lanes = unit.analysis(Lanes)
    shuffles = [each for each in lanes.open_shuffles if not width_of(each)] if 64 in target.lanes else []
    signs = {each: sign for each in shuffles if (sign := _sign_of_32(lanes, each))}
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
    if is_nvidias_branch(lanes.unit, shuffle) or lanes.whole_use_near(shuffle):
        return None
    splits = lanes.near(shuffle, lanes.splits, 32)
    ladders = [each for each in lanes.ladders if each.width == 32 and _is_step(shuffle, each)]
    if "xor" in shuffle.name and splits:
        return None  # Short of 32, it stays within each half.
    return next((each.bound or each.node for each in ladders + splits), None)


def _is_step(shuffle: Node, ladder: WidthUse) -> bool:
    is_alike = (shuffle.function, shuffle.name) == (ladder.node.function, ladder.node.name)
    return shuffle is ladder.node or (is_alike and ladder.bound is None)


RULE = Rule("shuffle-without-width", check, fixable=True, languages=HIP)
