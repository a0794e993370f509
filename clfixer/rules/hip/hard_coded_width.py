"""A 32 or 64 that stands for the wavefront's width gives wrong results on a device with the other width."""

from collections.abc import Iterator

from clfixer.analysis.concurrency.lanes import Lanes, width_of
from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.platforms import is_nvidias_branch
from clfixer.core.language import HIP
from clfixer.edits.edit import Edit, Fix, Remark
from clfixer.frontend.builtins import wavefronts
from clfixer.frontend.tree import Kind, Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.hip._wavefronts import width_severity
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_FOR_OPERATOR = {
    "%": b"warpSize",
    "/": b"warpSize",
    "&": b"(warpSize - 1)",
    ">>": b"(warpSize == 64 ? 6 : 5)",
}


def check(unit: Unit, target: Target) -> Iterator[Report]:
    lanes = unit.analysis(Lanes)
    sites = [(split.node, split.width) for split in lanes.splits]
    sites += [(ladder.bound or ladder.shuffle, ladder.width) for ladder in lanes.ladders]
    fixes: dict[tuple[Node, int], tuple[Fix | None, tuple[Remark, ...]]] = {}
    for node, width in dict(sites).items():
        others = [each for each in target.lanes if each != width]
        # A bound may be a constant's initialiser outside any function.
        if width is None or not others or not node.function or is_nvidias_branch(unit, node):
            continue
        # Two groups of 32 fit into a wavefront of 64, until something spans it. The reverse never fits.
        clash = lanes.whole_use_near(node) or (_shuffle_near(lanes, node) if width == 64 else None)
        if clash and (width == 64 or not _is_alongside(lanes, node, clash)):
            has = "has" if len(target.lanes) == 1 else "may have"
            message = f"this takes a wavefront to have {width} lanes, and it {has} {others[0]}"
            if (node.function, width) not in fixes:
                fixes[node.function, width] = _fix(unit, node, width)
            fix, note = fixes[node.function, width]
            notes = (Remark("this works on the wavefront that the device has", clash.span), *note)
            yield Report(node.span, width_severity(target), message, notes, fix)


def _shuffle_near(lanes: Lanes, node: Node) -> Node | None:
    family = lanes.family(node)
    return next((shuffle for shuffle in lanes.open_shuffles if shuffle.function in family), None)


def _is_alongside(lanes: Lanes, node: Node, clash: Node) -> bool:
    """Whether the program knows of groups of 32 within a wavefront, and says so in its shuffles."""
    shuffles = lanes.calls_near(node, wavefronts.SHUFFLES)
    has_widths = bool(shuffles) and all(
        width_of(each) and each not in lanes.open_shuffles for each in shuffles
    )
    return has_widths and clash.kind == Kind.BINARY


def _fix(unit: Unit, node: Node, width: int) -> tuple[Fix | None, tuple[Remark, ...]]:
    """For the whole kernel at once: half of it changed would be no better."""
    lanes = unit.analysis(Lanes)
    texts: dict[Node, bytes] = {}
    for split in lanes.splits_near(node):
        if split.width == width:
            texts[split.node.children[1]] = _FOR_OPERATOR[split.node.operator]
    for ladder in lanes.ladders_near(node):
        if ladder.width == width:
            is_whole = ladder.bound and ladder.bound.constant == width
            texts[ladder.bound or ladder.shuffle] = b"warpSize" if is_whole else b"warpSize / 2"
    edits = []
    for constant, text in texts.items():
        span = unit.spellings.only(constant) if constant.constant is not None else None
        user = constant.user
        if span is None or user is None or (user.type.const if user.kind == Kind.VARIABLE else user.constant):
            return None, (Remark("not fixed: `warpSize` cannot simply stand here", constant.span),)
        edits.append(Edit(span, text))
    if other := _other_use(lanes, node, width, set(texts)):
        return None, (Remark("not fixed: this may rest on the width too", other.span),)
    assumption = f"each {width} stands for the wavefront's width, and a block is a whole number of wavefronts"
    edits.sort(key=lambda edit: (edit.span.file.path, edit.span.start))
    return Fix("use `warpSize`", tuple(edits), assumption), ()


def _other_use(lanes: Lanes, node: Node, width: int, changed: set[Node]) -> Node | None:
    for function in lanes.family(node):
        pending = [function]
        while pending:
            part = pending.pop()
            if part.kind == Kind.VARIABLE and part.type.kind == TypeKind.ARRAY:
                # With wider wavefronts there are fewer of them, so an array of one item each is large enough.
                if width == 64 and part.type.space == "local":
                    return part
            elif part.operator == "==" and is_builtin(part.children[0].bare, ("warpSize",)):
                continue  # A test of the width holds on every device.
            elif part.kind in (Kind.INTEGER, Kind.NAME) and lanes.fixed(part) in (width, width - 1):
                return part
            elif part not in changed and not (
                part.kind == Kind.VARIABLE and part.type.const and part.constant
            ):
                pending += [child for child in part.children if child not in changed]
    return None


RULE = Rule("hard-coded-width", check, fixable=True, languages=HIP)
