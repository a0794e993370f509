"""A 32 or 64 that stands for the wavefront's width gives wrong results on a device with the other width."""

from collections.abc import Iterator
from functools import cache, partial

from clfixer.analysis.concurrency.lanes import Lanes, width_of
from clfixer.analysis.concurrency.width_dependence import leftover
from clfixer.analysis.syntax.obstacle import Obstacle
from clfixer.analysis.syntax.platforms import is_nvidias_branch
from clfixer.core.language import HIP
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend import Kind, Node, Unit
from clfixer.frontend.builtins import wavefronts
from clfixer.rules.hip._wavefronts import width_severity
from clfixer.rules.rule import Cure, Remark, Report, Rule, report
from clfixer.targets import Target

_FOR_OPERATOR = {
    "%": b"warpSize",
    "/": b"warpSize",
    "&": b"(warpSize - 1)",
    ">>": b"(warpSize == 64 ? 6 : 5)",
}


def check(unit: Unit, target: Target) -> Iterator[Report]:
    lanes = unit.analysis(Lanes)
    sites = {each.bound or each.node: each.width for each in lanes.splits + lanes.ladders}
    fix_for = cache(partial(_fix, lanes))
    for node, width in sites.items():
        others = [each for each in target.lanes if each != width]
        # A bound may be a constant's initialiser outside any function.
        if width is None or not others or not node.function or is_nvidias_branch(unit, node):
            continue
        # Two groups of 32 fit into a wavefront of 64, until something spans it. The reverse never fits.
        clash = lanes.whole_use_near(node) or (_shuffle_near(lanes, node) if width == 64 else None)
        if clash and (width == 64 or not _is_alongside(lanes, node, clash)):
            has = "has" if len(target.lanes) == 1 else "may have"
            message = f"this takes a wavefront to have {width} lanes, and it {has} {others[0]}"
            note = Remark("this works on the wavefront that the device has", clash.span)
            yield report(node.span, width_severity(target), message, fix_for(node.function, width), note)


def _shuffle_near(lanes: Lanes, node: Node) -> Node | None:
    return next((each for each in lanes.open_shuffles if each.function in lanes.family(node)), None)


def _is_alongside(lanes: Lanes, node: Node, clash: Node) -> bool:
    """Whether the program knows of groups of 32 within a wavefront, and says so in its shuffles."""
    shuffles = lanes.calls_near(node, wavefronts.SHUFFLES)
    has_widths = all(width_of(each) and each not in lanes.open_shuffles for each in shuffles)
    return bool(shuffles) and has_widths and clash.name not in wavefronts.ALL


def _fix(lanes: Lanes, function: Node, width: int) -> Cure:
    """For the whole kernel at once: half of it changed would be no better."""
    uses = [each for each in lanes.splits + lanes.ladders if each.width == width]
    functions = lanes.joint_family(function, (each.node for each in uses))
    uses = [each for each in uses if each.node.function in functions]
    edits = []
    for node, _, bound in uses:
        constant = node.operand if node.kind == Kind.BINARY else bound or node
        for_value = {width: b"warpSize", width - 1: b"warpSize - 1"}
        text = _FOR_OPERATOR.get(node.operator) or for_value.get(constant.constant or 0, b"warpSize / 2")
        span = lanes.unit.spellings.only(constant) if constant.constant is not None else None
        user = constant.user
        if span is None or user is None or (user.type.const if user.kind == Kind.VARIABLE else user.constant):
            return Obstacle("`warpSize` cannot simply stand here", constant)
        edits.append(Edit(span, text))
    assumption = (
        f"each {width} stands for the wavefront's width, a block is a whole number of wavefronts, "
        "and the host counts them by the device's width"
    )
    fix = Fix.of_all("use `warpSize`", edits, assumption)
    return leftover(lanes, functions, width, uses) or fix


RULE = Rule("hard-coded-width", check, fixable=True, languages=HIP)
