"""What the rules about wavefronts share."""

import re
from collections.abc import Callable

from clfixer.analysis.concurrency.lane_masks import MaskFlow
from clfixer.analysis.concurrency.lanes import THREAD_NUMBERS, Lanes
from clfixer.analysis.concurrency.width_dependence import leftover
from clfixer.analysis.dataflow.guards import guards
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.declarations import written_declaration
from clfixer.analysis.syntax.obstacle import Obstacle
from clfixer.core.findings import Severity
from clfixer.core.lazy import LazyTable
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend import Kind, Node, Span, Unit, by_function
from clfixer.frontend.builtins import wavefronts
from clfixer.targets import Target

# A lane that is named must make the call. AMD's run in lock step, so there the active ones are those.
ACTIVE_LANES = b"(warpSize == 32 ? ~0ull : __activemask())"
_WIDE = b"unsigned long long"
_NARROW = rb"\b(?:unsigned(?:\s+int)?|signed\s+int|int|uint|(?:std::)?u?int32_t)\b(?=\s+(?:const\s+)?\Z)"


def width_severity(target: Target) -> Severity:
    """For what computes something else at one width."""
    return "error" if len(target.lanes) == 1 else "warning"


def amd_severity(unit: Unit, target: Target) -> Severity:
    """For what AMD's compiler refuses. A CUDA program need not be meant for it, unless the target says so."""
    return "warning" if unit.is_nvidia and not target.architecture else "error"


def shared_text(unit: Unit, node: Node, is_wanted: Callable[[Node], bool]) -> Span | None:
    """The innermost text of an expression that can be edited, where all that it becomes wants the edit."""
    fitting = [each.span for each in unit.spellings.of(node) if all(map(is_wanted, each.nodes))]
    return fitting[-1] if fitting else None


def widening(unit: Unit, flow: MaskFlow, *more: Edit) -> Fix | Obstacle | None:
    """The fix that gives 64 bits to all that a mask goes through, or why there is none."""
    changes = {node: _retyped(unit, node) for node in flow.variables}
    changes |= {node: _renamed(unit, node) for node in flow.counts}
    obstacles = flow.obstacles + [node for node, edit in changes.items() if not edit]
    if obstacles:
        return Obstacle("this would have to change too", obstacles[0])
    assumption = "the mask is meant to have a bit for every lane of the wavefront"
    fix = Fix.of_all("use 64 bits for the mask", [*more, *changes.values()], assumption)
    return leftover_near(unit, flow.seed) or fix


def leftover_near(unit: Unit, node: Node) -> Obstacle | None:
    """What may count on 32 lanes in the kernels that run the node."""
    return unit.analysis(_leftovers)[node.function]


def _leftovers(unit: Unit) -> "dict[Node | None, Obstacle | None]":
    lanes = unit.analysis(Lanes)
    return LazyTable(lambda function: leftover(lanes, lanes.family(function)) if function else None)


def _renamed(unit: Unit, count: Node) -> Edit | None:
    name = unit.spellings.only(count.children[0].bare)
    is_plain = name and name.text == count.name.encode()
    return Edit(name, wavefronts.WIDER[count.name].encode()) if name and is_plain else None


def _retyped(unit: Unit, variable: Node) -> Edit | None:
    declaration = written_declaration(unit, variable)
    if declaration is None or len(declaration.declarators) > 1 or variable.type.space != "private":
        return None
    file, start, _ = declaration.span
    written = re.compile(_NARROW).search(file.code, start, variable.name_span.start)
    if not written or re.search(rb"\b(?:unsigned|signed|short)\b|::", file.code[start : written.start()]):
        return None
    return Edit(Span(file, *written.span()), _WIDE)


def may_run_in_half(lanes: Lanes, call: Node) -> bool:
    """Whether a test lets whole groups of 32 threads through, as `if (warp == 0)` does."""
    edges = (_edge(lanes, node) for test in _tests(lanes.unit, call) for node in lanes.sources(test))
    return any(edge is not None and edge % 64 == 32 for edge in edges)


def may_lack_lanes(lanes: Lanes, call: Node) -> bool:
    """Whether a test may stop part of a wavefront in some launch, as `if (i < n)` can."""
    tests = (test.bare for test in _tests(lanes.unit, call) if lanes.comes_from(test, THREAD_NUMBERS))
    return may_run_in_half(lanes, call) or not all(_keeps_wavefronts(lanes, test) for test in tests)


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
