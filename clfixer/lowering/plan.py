"""The passes in their order. They come together, since half a cure turns a loud failure into a silent one."""

from typing import NamedTuple

from clfixer.frontend.tree import Kind
from clfixer.lowering.code import STATEMENTS, Module, Unsupported
from clfixer.lowering.passes import async_copies
from clfixer.lowering.passes.arguments import Arguments
from clfixer.lowering.passes.index_width import IndexWidth
from clfixer.lowering.passes.loop_nests import TROUBLED_DEPTH, LoopNests, deepest_nest
from clfixer.lowering.passes.memory.offsets import lower_memory
from clfixer.lowering.passes.narrowing_guards import NarrowingGuards
from clfixer.lowering.passes.preparation import Preparation
from clfixer.lowering.passes.small_integers import SmallIntegers, is_small
from clfixer.lowering.passes.struct_copies import StructCopies
from clfixer.lowering.passes.tidying import Tidying
from clfixer.lowering.passes.unions import Unions
from clfixer.lowering.passes.wide_integers import WideIntegers, is_wide
from clfixer.lowering.types import VOID, Type
from clfixer.targets import Target


# A literal can be a `double` where the device has none: it is converted before any use.
_WITHOUT_STORAGE = STATEMENTS | {Kind.LITERAL}


class Plan(NamedTuple):
    """The passes that cost time on the device or rest on an assumption, and so run only when asked for."""

    loop_nests: bool = False
    private_arrays: bool = False
    opaque_masks: bool = False
    small_indices: bool = False


def lower(module: Module, target: Target, plan: Plan) -> None:
    Preparation(module).run()
    types, builtins = _contents(module)
    if not target.fp64 and any(type.is_float and type.scalar.size == 8 for type in types):
        raise Unsupported("`double`, which the device lacks")
    if builtins & async_copies.NAMES:
        async_copies.AsyncCopies(module).run()
    lacks_wide = not target.int64 and any(map(is_wide, types))
    if lacks_wide and target.size_t_bits == 32:
        IndexWidth(module, plan.small_indices).run()
    Arguments(module, target).run()
    if any(type.definition and type.record.is_union for type in types):
        Unions(module).run()
    lower_memory(module, target, plan.private_arrays)
    if any(type.is_aggregate for type in types):
        StructCopies(module, target).run()
    lacks_small = not (target.int8 and target.int16)
    if lacks_small and any(is_small(type) or type.size < 4 or type.definition for type in types):
        SmallIntegers(module).run()
    if lacks_wide:
        WideIntegers(module).run()
    if lacks_small:
        NarrowingGuards(module, plan.opaque_masks).run()
    if plan.loop_nests or deepest_nest(module) >= TROUBLED_DEPTH:
        LoopNests(module).run()
    Tidying(module).run()


def _contents(module: Module) -> tuple[set[Type], set[str]]:
    """The types and built-ins in it, so that passes with nothing to do are skipped."""
    trees = [*(each.declaration for each in module.globals), *(each.body for each in module.functions)]
    nodes = [code for tree in trees for code in tree.walk()]
    found = {id(code.type): code.type for code in nodes if code.kind not in _WITHOUT_STORAGE}
    given = [each.type for function in module.functions for each in function.parameters]
    outer = {type.element if type.is_pointer else type for type in (*found.values(), *given)} - {VOID}
    return {part for type in outer for part in type.parts()}, {
        code.text for code in nodes if code.kind == Kind.CALL
    }
