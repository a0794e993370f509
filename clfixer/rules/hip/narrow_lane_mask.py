"""AMD's `*_sync` intrinsics take masks of 64 bits, and CUDA code passes 32."""

from collections.abc import Iterator

from clfixer.analysis.concurrency.lane_masks import MaskFlow
from clfixer.analysis.concurrency.lanes import Lanes
from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.effects import has_effect
from clfixer.analysis.syntax.obstacle import Obstacle
from clfixer.analysis.syntax.platforms import is_nvidias_branch
from clfixer.core.language import HIP
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Kind, Node, Unit
from clfixer.frontend.builtins import wavefronts
from clfixer.rules.hip._wavefronts import (
    ACTIVE_LANES,
    amd_severity,
    leftover_near,
    may_lack_lanes,
    may_run_in_half,
    shared_text,
    widening,
    width_severity,
)
from clfixer.rules.rule import Cure, Report, Rule, report
from clfixer.targets import Target

_FULL = (1 << 32) - 1


def check(unit: Unit, target: Target) -> Iterator[Report]:
    lanes = unit.analysis(Lanes)
    for call in lanes.calls if target.lane_mask_bits == 64 else ():
        if call.name not in wavefronts.MASKED or not call.arguments or is_nvidias_branch(unit, call):
            continue
        mask = call.arguments[0].written
        if 0 < mask.type.integer_bits <= 32 and not (unit.is_nvidia and _widens_by_itself(lanes, mask)):
            message = f"`{call.name}` is given a 32-bit mask, and on AMD it takes only one of 64 bits"
            yield report(mask.span, amd_severity(unit, target), message, _fix(unit, call, mask))
        elif 64 in target.lanes and lanes.fixed(mask) == _FULL and not may_run_in_half(lanes, call):
            fix = _every_lane(unit, mask, "name every lane", "all the lanes of the wavefront make this call")
            message = "this mask leaves out the upper 32 lanes of a wavefront of 64"
            yield report(mask.span, width_severity(target), message, _unreported_width(unit, call) or fix)


def _widens_by_itself(lanes: Lanes, mask: Node) -> bool:
    """Whether it has 32 bits only because the program was parsed as NVIDIA's compiler sees it."""
    if ballots := lanes.ballots_in(mask):
        return not any(MaskFlow(lanes.unit, ballot).losses for ballot in ballots)
    return lanes.follows_device(mask)


def _fix(unit: Unit, call: Node, mask: Node) -> Cure:
    if _is_full(mask):
        return _unreported_width(unit, call) or _every_lane(unit, mask, "name every lane, in 64 bits")
    if not _may_have_64_lanes(unit) and (span := unit.spellings.only(mask)):
        edits = Edit.before(span, b"(unsigned long long)(unsigned)("), Edit.after(span, b")")
        return Fix("convert the mask to 64 bits", edits, basis=Basis.DECLARATIONS)
    ballots = unit.analysis(Lanes).ballots_in(mask)
    if ballots and ballots[0].function is call.function:
        return widening(unit, MaskFlow(unit, ballots[0]))
    return "not fixed: only the author knows which of the upper 32 lanes take part"


def _unreported_width(unit: Unit, call: Node) -> Obstacle | None:
    """What may count on 32 lanes in a kernel where the mask is the only finding that says so."""
    lanes = unit.analysis(Lanes)
    if not _may_have_64_lanes(unit) or lanes.near(call, lanes.splits + lanes.ladders, 32):
        return None
    # A butterfly that was written for 32 lanes stays within each half.
    crossing = (each for each in lanes.open_shuffles if "xor" not in each.name)
    is_wide = lanes.whole_use_near(call) or any(each.function in lanes.family(call) for each in crossing)
    return leftover_near(unit, call) if is_wide else None


def _may_have_64_lanes(unit: Unit) -> bool:
    return any(64 in each.lanes for each in unit.targets)


def _is_full(mask: Node) -> bool:
    return mask.constant in (_FULL, -1) and not has_effect(mask)


def _every_lane(unit: Unit, mask: Node, description: str, assumption: str | None = None) -> Fix | None:
    """A `ull` suffix would build, and leave out the upper 32 lanes."""
    text = _full_mask(unit, mask)
    span = shared_text(unit, mask, lambda node: _full_mask(unit, node.written) == text)
    # A header's macro has users that are not seen.
    if span and span.file is not unit.main and span.file.directive_at(span.start):
        span = unit.spellings.only(mask)
    # A 32-bit mask builds only for NVIDIA, where both texts name the same lanes whatever the tests are.
    is_literal = mask.bare.kind == Kind.INTEGER and not mask.bare.from_macro
    basis = Basis.VALUES if assumption else Basis.SYNTAX if is_literal else Basis.CONSTANTS
    return Fix(description, (Edit(span, text),), assumption, basis=basis) if span and text else None


def _full_mask(unit: Unit, mask: Node) -> bytes | None:
    """What should stand for it; None if it is no full mask of an intrinsic's."""
    call = mask.user
    if not call or not is_builtin(call, wavefronts.MASKED) or call.arguments[0].bare is not mask.bare:
        return None
    is_half = _may_have_64_lanes(unit) and may_lack_lanes(unit.analysis(Lanes), call)
    return (
        (ACTIVE_LANES if is_half else b"~0ull")
        if _is_full(mask) and not _unreported_width(unit, call)
        else None
    )


RULE = Rule("narrow-lane-mask", check, fixable=True, languages=HIP)
