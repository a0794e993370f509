from collections.abc import Iterator

from clfixer.analysis.clspv.folding import Folding
from clfixer.analysis.syntax.reachability import is_dead, live_functions
from clfixer.edits.edit import Remark
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import Kind, Node, Span
from clfixer.frontend.unit import Unit
from clfixer.lowering import LOOP_NESTS
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_LOOP_WORDS = Prefilter.word("for", "while")
_DEPTH = 4


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if target.compiler != "clspv":
        return
    for function in unit.analysis(live_functions):
        nests = (_nest(node) for node in unit.search(_LOOP_WORDS, function) if node.kind == Kind.FOR)
        for nest in nests:
            if len(nest) < _DEPTH or not (_is_pair(*nest[:2]) and _is_pair(*nest[2:])) or is_dead(nest[0]):
                continue
            outlooks = set(map(unit.analysis(Folding).stays_a_loop, nest))
            if "no" not in outlooks:
                yield Report(
                    Span.of_token(*nest[1].span[:2]),
                    "warning" if "maybe" in outlooks else "error",
                    "clspv makes invalid control flow of these two loops inside two others",
                    (Remark("move the inner two to a function with `__attribute__((noinline))`"),),
                    lowering=LOOP_NESTS,
                )
                break


def _nest(loop: Node) -> list[Node]:
    """The loop and those around it, innermost first."""
    return [node for node in (loop, *loop.ancestors()) if node.kind == Kind.FOR][:_DEPTH]


def _is_pair(inner: Node, outer: Node) -> bool:
    """Whether the optimiser knows that the inner loop runs, and so leaves no test between the two."""
    around = next(node for node in inner.ancestors() if node.kind not in (Kind.BLOCK, Kind.ANNOTATED))
    bounds = _bounds(inner)
    is_constant = all(each.constant is not None for each in bounds)
    is_same = [each.span.code for each in bounds] == [each.span.code for each in _bounds(outer)]
    return around is outer and bool(bounds) and (is_constant or is_same)


def _bounds(node: Node) -> list[Node]:
    loop = node.loop
    if not loop or not loop.start or not loop.condition:
        return []
    start = loop.start.children[-1] if loop.start.kind == Kind.DECLARATION else loop.start.bare
    return [*start.children[-1:], *loop.condition.bare.children[-1:]]


RULE = Rule("loop-nest", check, fixable=True)
