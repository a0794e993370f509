from collections.abc import Iterator

from clfixer.analysis.folding import Folding
from clfixer.analysis.layout import any_of
from clfixer.analysis.likeness import is_same
from clfixer.analysis.live import is_dead, search_live
from clfixer.analysis.routes import Routes
from clfixer.frontend.search import Cue
from clfixer.frontend.tree import Kind, Node
from clfixer.frontend.unit import Unit
from clfixer.lowering import OPAQUE_INDICES
from clfixer.rules._rule import Remark, Report, Rule
from clfixer.targets import Target

_MASK = Cue.pattern(rb"&(?<!&&)\s*[\d(~]")
_ONE_BACK = Cue.pattern(rb"-\s*1[uU]?\s*\]")
_OUTCOME = "the optimiser addresses the buffer by bytes, and without 8-bit integers that gives wrong results"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if target.int8 or target.compiler != "clspv":
        return
    rows = {row: None for cue in (any_of(">>"), _MASK) for row in search_live(unit, cue, Kind.VARIABLE)}
    for row in rows:
        if accesses := _scaled_accesses(unit, row):
            cause = Remark(
                f"`{row.name}` is a field of bits, and only ever scaled to an index", row.name_span
            )
            yield Report(accesses[0].span, "error", f"here {_OUTCOME}", (cause,), lowering=OPAQUE_INDICES)
    for load in search_live(unit, _ONE_BACK, Kind.SUBSCRIPT):
        if store := _earlier_store(unit, load):
            cause = Remark("it carries the value over from this store, one trip earlier", store.span)
            yield Report(load.span, "error", f"here {_OUTCOME}", (cause,), lowering=OPAQUE_INDICES)


def _scaled_accesses(unit: Unit, row: Node) -> list[Node]:
    """`p[row * 64 + ...]` twice: the scale, the element's size and the bit field fold into one mask of bytes."""
    value = row.initializer.bare if row.initializer else None
    if value is None or value.operator not in (">>", "&") or not value.children[1].constant:
        return []
    found = [_scaled_access(name) for name in unit.analysis(Routes).names(row)]
    accesses = [each[0] for each in found if each]
    scales = {each[1] for each in found if each}
    if (
        len(accesses) < max(len(found), 2)
        or len(scales) > 1
        or all(is_same(accesses[0], each) for each in accesses)
    ):
        return []
    is_undone = value.operator == ">>" and scales == {1 << value.children[1].constant % 32}
    return accesses if not is_undone and unit.analysis(Folding).varies(value) == "yes" else []


def _scaled_access(name: Node) -> tuple[Node, int] | None:
    """The access to a buffer whose index has the name, times a power of two, as one of its terms."""
    node, scale = name, 1
    while (user := node.user) and user.kind == Kind.BINARY:
        other = user.children[user.children[0].bare is node].constant
        if user.operator in ("*", "<<") and scale == 1 and other:
            scale = other if user.operator == "*" else 1 << other % 32
        elif user.operator != "+" or (scale == 1 and other is None):
            return None
        node = user
    is_access = user is not None and user.kind == Kind.SUBSCRIPT and user.type.space == "global"
    return (user, scale) if user and is_access and scale > 1 and scale.bit_count() == 1 else None


def _earlier_store(unit: Unit, load: Node) -> Node | None:
    """`p[j] = ... p[j - 1]` in a plain loop, which the optimiser rewrites to keep the value in a register."""
    buffer, index = load.children[0], load.children[1].bare
    loop = next(
        (node for node in load.ancestors() if node.kind in (Kind.FOR, Kind.IF, Kind.CONDITIONAL)), None
    )
    parts = loop.loop if loop and loop.kind == Kind.FOR else None
    if (
        index.operator != "-"
        or load.type.space != "global"
        or not parts
        or not parts.step
        or not parts.condition
    ):
        return None
    statements = parts.body.children if parts.body.kind == Kind.BLOCK else [parts.body]
    if parts.step.bare.operator not in ("x++", "++x") or any(
        each.kind not in (Kind.ASSIGN, Kind.DECLARATION) for each in statements
    ):
        return None
    counter, user = parts.step.bare.operand.bare.declaration, load.user
    terms = index.children[0].bare.children if index.children[0].bare.operator == "+" else index.children[:1]
    if not any(term.bare.kind == Kind.NAME and term.bare.declaration is counter for term in terms):
        return None
    if (user and user.is_write and user.children[0].bare is load) or is_dead(load):
        return None
    if unit.analysis(Folding).varies(parts.condition.bare.children[-1]) != "yes":
        return None
    places = (each.children[0].bare for each in statements if each.kind == Kind.ASSIGN)
    stores = (
        place for place in places if place.kind == Kind.SUBSCRIPT and is_same(place.children[0], buffer)
    )
    return next((store for store in stores if is_same(store.children[1], index.children[0])), None)


RULE = Rule("invented-byte-address", check)
