from collections.abc import Iterator

from clfixer.analysis.layout import buffers
from clfixer.analysis.live import is_live
from clfixer.analysis.pointers import is_conversion, pointee, pointer_casts
from clfixer.analysis.routes import Routes
from clfixer.frontend.tree import Kind, Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.lowering import WORD_ADDRESSING
from clfixer.rules._rule import Remark, Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if target.compiler != "clspv":
        return
    for cast in unit.analysis(pointer_casts):
        if not _makes_floats_integers(cast) or not is_live(unit, cast) or _retypes_buffer(unit, cast):
            continue
        uses = unit.analysis(Routes).of(cast)
        atomic = next(
            (use.node for use in uses if use.purpose == "builtin" and use.node.name.startswith("atom")), None
        )
        if atomic:
            yield Report(
                cast.span,
                "error",
                f"`{atomic.name}` gets floats through this cast, and clspv makes invalid SPIR-V of that",
                (
                    Remark(
                        "declare the memory as `uint`, and convert its values with `as_float` and `as_uint`"
                    ),
                ),
                lowering=WORD_ADDRESSING,
            )


def _makes_floats_integers(cast: Node) -> bool:
    return (
        is_conversion(cast)
        and pointee(cast.operand.type).scalar.kind == TypeKind.FLOAT
        and pointee(cast.type).scalar.kind != TypeKind.FLOAT
    )


def _retypes_buffer(unit: Unit, cast: Node) -> bool:
    """clspv types a buffer by its uses, so one that is never read or indexed as floats holds integers."""
    name = cast.operand.bare
    if name.kind != Kind.NAME or name.declaration not in unit.analysis(buffers):
        return False
    return not any(
        type.scalar.kind == TypeKind.FLOAT
        for use in unit.analysis(Routes).of(name.declaration)
        if use.touches_memory
        for type in (use.type, *(step.stride for step in use.route.steps))
    )


RULE = Rule("atomic-through-cast", check)
