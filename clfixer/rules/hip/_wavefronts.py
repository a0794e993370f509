"""What the rules about wavefronts share."""

import re
from collections.abc import Callable

from clfixer.analysis.concurrency.lane_masks import MaskFlow
from clfixer.analysis.syntax.declarations import written_declaration
from clfixer.analysis.syntax.obstacle import Obstacle
from clfixer.core.findings import Severity
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend import Node, Span, Unit
from clfixer.frontend.builtins import wavefronts
from clfixer.targets import Target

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
    return Fix.of_all("use 64 bits for the mask", [*more, *changes.values()], assumption)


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
