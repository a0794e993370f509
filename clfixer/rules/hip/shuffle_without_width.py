"""A shuffle with no width spans all 64 lanes, which is wrong in code that was written for 32."""

from collections.abc import Collection, Iterator
from functools import cache, partial

from clfixer.analysis.concurrency.lanes import Lanes, WidthUse, width_of
from clfixer.analysis.syntax.obstacle import Obstacle
from clfixer.analysis.syntax.platforms import is_nvidias_branch
from clfixer.core.language import HIP
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Node, Span, Unit
from clfixer.frontend.builtins import wavefronts
from clfixer.rules.hip._wavefronts import ACTIVE_LANES, may_run_in_half, shared_text
from clfixer.rules.rule import Cure, Remark, Report, Rule, report
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    lanes = unit.analysis(Lanes)
    shuffles = [each for each in lanes.open_shuffles if not width_of(each)] if 64 in target.lanes else []
    signs = {each: sign for each in shuffles if (sign := _sign_of_32(lanes, each))}
    fix_for = cache(partial(_fix, lanes, signs))
    for shuffle, sign in signs.items():
        message = f"`{shuffle.name}` has no width, so it spans up to 64 lanes in code that counts on 32"
        cause = Remark("this counts on 32", sign.span)
        yield report(shuffle.span, "warning", message, fix_for(shuffle.function), cause)


def _fix(lanes: Lanes, shuffles: Collection[Node], function: Node) -> Cure:
    """For the whole kernel at once, since a shuffle with a width is no sign for the others any more."""
    functions = lanes.joint_family(function, shuffles)
    edits: list[Edit | None] = []
    for shuffle in (each for each in shuffles if each.function in functions):
        span = shared_text(lanes.unit, shuffle, lambda node: node.bare in shuffles)
        if not (span and span.code.startswith(b"__shfl") and span.code.endswith(b")")):
            return Obstacle("a width cannot be added here", shuffle)
        edits.append(Edit.before(Span(span.file, span.end - 1, span.end), b", 32"))
    # Groups of 32 part at `if (warp == 0)`, and a full mask would name the other group's lanes.
    calls = (each for each in lanes.calls if each.name in wavefronts.MASKED and each.function in functions)
    for mask in (each.arguments[0] for each in calls if each.arguments and may_run_in_half(lanes, each)):
        if mask.written.type.integer_bits == 64 and lanes.fixed(mask) in (-1, (1 << 64) - 1):
            span = lanes.unit.spellings.only(mask.written)
            edits.append(span and Edit(span, ACTIVE_LANES))
    assumption = "the code is meant for groups of 32 lanes"
    return Fix.of_all("give it a width of 32", edits, assumption, basis=Basis.CONSTANTS)


def _sign_of_32(lanes: Lanes, shuffle: Node) -> Node | None:
    """Code near the shuffle that counts on 32 lanes. None where hard-coded-width blames that code."""
    if is_nvidias_branch(lanes.unit, shuffle) or lanes.whole_use_near(shuffle):
        return None
    splits = lanes.near(shuffle, lanes.splits, 32)
    ladders = [each for each in lanes.ladders if each.width == 32 and _is_step(shuffle, each)]
    if "xor" in shuffle.name and splits:
        return None  # Short of 32, it stays within each half.
    others = [] if "xor" in shuffle.name else lanes.near(shuffle, lanes.ladders, 32)
    return next((each.bound or each.node for each in ladders + splits + others), None)


def _is_step(shuffle: Node, ladder: WidthUse) -> bool:
    is_alike = (shuffle.function, shuffle.name) == (ladder.node.function, ladder.node.name)
    return shuffle is ladder.node or (is_alike and ladder.bound is None)


RULE = Rule("shuffle-without-width", check, fixable=True, languages=HIP)
