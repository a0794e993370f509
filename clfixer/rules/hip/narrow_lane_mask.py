"""AMD's `*_sync` intrinsics take masks of 64 bits, and CUDA code passes 32."""

from collections.abc import Iterator

from clfixer.analysis.concurrency.lane_masks import MaskFlow
from clfixer.analysis.concurrency.lanes import THREAD_NUMBERS, Lanes
from clfixer.analysis.dataflow.guards import guards
from clfixer.analysis.syntax.call_graph import CallGraph, is_builtin
from clfixer.analysis.syntax.effects import has_effect
from clfixer.analysis.syntax.platforms import is_nvidias_branch
from clfixer.core.language import HIP
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend import Kind, Node, Unit, by_function
from clfixer.frontend.builtins import wavefronts
from clfixer.rules.hip._wavefronts import amd_severity, shared_text, widening, width_severity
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
        elif 64 in target.lanes and lanes.fixed(mask) == _FULL and not _may_run_in_half(lanes, call):
            fix = _every_lane(unit, mask, "name every lane", "all the lanes of the wavefront make this call")
            message = "this mask leaves out the upper 32 lanes of a wavefront of 64"
            yield Report(mask.span, width_severity(target), message, fix=fix)


def _widens_by_itself(lanes: Lanes, mask: Node) -> bool:
    """Whether it has 32 bits only because the program was parsed as NVIDIA's compiler sees it."""
    if ballots := lanes.ballots_in(mask):
        return not any(MaskFlow(lanes.unit, ballot).losses for ballot in ballots)
    return lanes.follows_device(mask)


def _fix(unit: Unit, call: Node, mask: Node) -> Cure:
    if _is_full(mask):
        return _every_lane(unit, mask, "name every lane, in 64 bits")
    if all(64 not in target.lanes for target in unit.targets) and (span := unit.spellings.only(mask)):
        edits = Edit.before(span, b"(unsigned long long)(unsigned)("), Edit.after(span, b")")
        return Fix("convert the mask to 64 bits", edits)
    ballots = unit.analysis(Lanes).ballots_in(mask)
    if ballots and ballots[0].function is call.function:
        return widening(unit, MaskFlow(unit, ballots[0]))
    return "not fixed: only the author knows which of the upper 32 lanes take part"


def _is_full(mask: Node) -> bool:
    return mask.constant in (_FULL, -1) and not has_effect(mask)


def _every_lane(unit: Unit, mask: Node, description: str, assumption: str | None = None) -> Fix | None:
    """A `ull` suffix would build, and leave out the upper 32 lanes."""
    text = _full_mask(unit, mask)
    span = shared_text(unit, mask, lambda node: _full_mask(unit, node.written) == text)
    # A header's macro has users that are not seen.
    if span and span.file is not unit.main and span.file.directive_at(span.start):
        span = unit.spellings.only(mask)
    return Fix(description, (Edit(span, text),), assumption) if span and text else None


def _full_mask(unit: Unit, mask: Node) -> bytes | None:
    """What should stand for it; None if it is no full mask of an intrinsic's."""
    call = mask.user
    if not call or not is_builtin(call, wavefronts.MASKED) or call.arguments[0].bare is not mask.bare:
        return None
    is_half = any(64 in each.lanes for each in unit.targets) and _may_lack_lanes(unit.analysis(Lanes), call)
    # A lane that is named must make the call. AMD's run in lock step, so there the active ones are those.
    return (b"(warpSize == 32 ? ~0ull : __activemask())" if is_half else b"~0ull") if _is_full(mask) else None


def _may_run_in_half(lanes: Lanes, call: Node) -> bool:
    """Whether a test lets whole groups of 32 threads through, as `if (warp == 0)` does."""
    edges = (_edge(lanes, node) for test in _tests(lanes.unit, call) for node in lanes.sources(test))
    return any(edge is not None and edge % 64 == 32 for edge in edges)


def _may_lack_lanes(lanes: Lanes, call: Node) -> bool:
    """Whether a test may stop part of a wavefront in some launch, as `if (i < n)` can."""
    tests = (test.bare for test in _tests(lanes.unit, call) if lanes.comes_from(test, THREAD_NUMBERS))
    return _may_run_in_half(lanes, call) or not all(_keeps_wavefronts(lanes, test) for test in tests)


def _keeps_wavefronts(lanes: Lanes, test: Node) -> bool:
    edge = _edge(lanes, test)
    return edge % 64 == 0 if edge is not None else lanes.follows_device(test)


def _tests(unit: Unit, call: Node) -> list[Node]:
    graph = unit.analysis(CallGraph)
    sites = [call, *graph.calls_of(graph.leading_to(by_function([call])))]
    return [guard.test for site in sites for guard in guards(site)]


def _edge(lanes: Lanes, node: Node) -> int | None:
    """The number of threads after which a comparison or a division gives something else."""
    if node.kind != Kind.BINARY or node.operator not in ("<", "<=", ">", ">=", "/", ">>"):
        return None
    position, bound = node.children
    value = lanes.fixed(bound)
    if value is None or not lanes.comes_from(position, THREAD_NUMBERS):
        return None
    return {"<=": value + 1, ">": value + 1, ">>": 1 << value % 64}.get(node.operator, value)


RULE = Rule("narrow-lane-mask", check, fixable=True, languages=HIP)
