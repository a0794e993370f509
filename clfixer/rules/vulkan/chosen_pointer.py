from collections.abc import Iterator
from itertools import combinations, islice

from clfixer.analysis.clspv.folding import Folding
from clfixer.analysis.clspv.inlining import Certainty
from clfixer.analysis.clspv.origins import are_apart, origins, values_of
from clfixer.analysis.pointers.routes import Routes
from clfixer.analysis.syntax.reachability import is_dead, search_live
from clfixer.analysis.syntax.type_layout import any_of, buffers, element, naming_space, space_of
from clfixer.edits.edit import Remark
from clfixer.frontend.lexer import mentions
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import LOOPS, Kind, Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.lowering import POINTER_OFFSETS
from clfixer.rules.rule import Report, Rule, severity_of
from clfixer.targets import Target

_NEAR = 100


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if target.compiler != "clspv":
        return
    reported = set()
    for place, values, certainty in _choices(unit):
        memories = list(dict.fromkeys(origin for value in values for origin in origins(unit, value)))
        if frozenset(memories) in reported:
            continue
        for one, other in combinations(memories, 2):
            outcome = _outcome(target, one, other)
            if outcome and certainty != "no" and are_apart(unit, one, other) and not is_dead(place):
                reported.add(frozenset(memories))
                yield Report(
                    place.span,
                    severity_of(certainty),
                    f"this chooses between pointers into `{one.name}` and `{other.name}`, {outcome}",
                    (Remark("choose an offset into one array, or access each in a branch of its own"),),
                    lowering=POINTER_OFFSETS,
                )
                break


def _choices(unit: Unit) -> Iterator[tuple[Node, list[Node], Certainty]]:
    """Where a pointer is chosen, from what, and whether the choice outlasts the optimiser."""
    for node in search_live(unit, any_of("?"), Kind.CONDITIONAL):
        if node.type.kind == TypeKind.POINTER:
            yield node, node.children[1:], unit.analysis(Folding).varies(node.children[0])
    for variable in (*search_live(unit, _spaces_in_body(unit), Kind.VARIABLE), *unit.analysis(buffers)):
        type = variable.type
        if type.kind == TypeKind.POINTER and _may_be_reassigned(unit, variable):
            yield from islice(_merges(unit, variable), 1)
        elif type.kind == TypeKind.ARRAY and element(type).kind == TypeKind.POINTER and variable.initializer:
            steps = [step for use in unit.analysis(Routes).of(variable) for step in use.route.steps]
            if steps:
                yield steps[0].node, variable.initializer.children, unit.analysis(Folding).moves(steps)


def _spaces_in_body(unit: Unit) -> Prefilter:
    prefilter = naming_space(unit, "global", "local", "constant")
    return Prefilter(
        lambda code, start, end: prefilter.offsets(code, max(code.find(b"{", start, end), start), end),
        prefilter.words,
    )


def _may_be_reassigned(unit: Unit, variable: Node) -> bool:
    """By the text, which spares a look at every use."""
    file, start, end = span = (variable.owner or variable).span
    followers = (
        file.code[at + len(variable.name) : at + _NEAR].lstrip()
        for at in mentions(file.code, variable.name.encode(), start, end)
    )
    assignments = sum(text.startswith(b"=") for text in followers) + (variable.kind == Kind.PARAMETER)
    assigning_macros = span.find(unit.macros.hiding(any_of("=")))
    return not variable.type.const and (assignments > 1 or bool(assigning_macros))


def _merges(unit: Unit, variable: Node) -> Iterator[tuple[Node, list[Node], Certainty]]:
    """The assignments in a branch or loop whose value meets another on the way to a use."""
    folding = unit.analysis(Folding)
    writes = [write for write in folding.writes(variable) if write.operator == "="]
    if len(values_of(unit, variable)) + (variable.kind == Kind.PARAMETER) < 2:
        return
    reads = set(unit.analysis(Routes).names(variable)) - {write.children[0].bare for write in writes}
    for write in writes:
        certainty = folding.decided(write, variable)
        if certainty != "no" and any(_meets_another(write, read, writes) for read in reads):
            yield write, write.children[:1], certainty


def _meets_another(write: Node, read: Node, writes: list[Node]) -> bool:
    around = list(read.ancestors())
    loop = next((node for node in write.ancestors() if node.kind in LOOPS and node in around), None)
    # The last assignment that every way to the read passes hides those before it.
    blocks = {node for node in around if node.kind == Kind.BLOCK}
    sure = [
        each for each in writes if each.parent in blocks and each.start < read.start and each not in around
    ]
    last = max(sure, key=lambda each: each.start, default=None)
    if write is last or (last and write.start < last.start):
        return False
    return write.start < read.start or (loop is not None and not (last and loop in last.ancestors()))


def _outcome(target: Target, one: Node, other: Node) -> str | None:
    # clspv joins all tables into one, and keeps private scalars in registers.
    if one.owner is None and other.owner is None:
        return None
    if one.kind == Kind.VARIABLE and one.type.space == "private":
        return "of which clspv makes invalid SPIR-V" if one.type.kind == TypeKind.ARRAY else None
    if target.variable_pointers or space_of(one) not in ("global", "local", "constant"):
        return None
    return "which needs variable pointers, and the device lacks them"


RULE = Rule("chosen-pointer", check, fixable=True)
