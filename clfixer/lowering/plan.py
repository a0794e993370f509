"""The passes in their order. They come together, since half a cure turns a loud failure into a silent one."""

from collections.abc import Callable
from typing import NamedTuple

from clfixer.frontend.tree import LOOPS, Kind
from clfixer.lowering.ir.contents import Contents, contents_of
from clfixer.lowering.ir.nodes import Module, Unsupported
from clfixer.lowering.ir.types import BOOL, Type
from clfixer.lowering.passes import async_copies
from clfixer.lowering.passes.arguments import Arguments
from clfixer.lowering.passes.booleans import Booleans
from clfixer.lowering.passes.index_width import IndexWidth
from clfixer.lowering.passes.loop_exits import LoopExits
from clfixer.lowering.passes.loop_nests import TROUBLED_DEPTH, LoopNests, deepest_nest
from clfixer.lowering.passes.memory.offsets import lower_memory
from clfixer.lowering.passes.narrowing_guards import DIVISIONS, NarrowingGuards
from clfixer.lowering.passes.preparation import Preparation
from clfixer.lowering.passes.sizes import Sizes
from clfixer.lowering.passes.small_integers import SmallIntegers, is_small
from clfixer.lowering.passes.store_merging import StoreMerging
from clfixer.lowering.passes.struct_calls import StructCalls
from clfixer.lowering.passes.struct_copies import StructCopies
from clfixer.lowering.passes.tidying import Tidying
from clfixer.lowering.passes.unions import Unions
from clfixer.lowering.passes.wide_integers import WideIntegers, is_wide
from clfixer.targets import Target


class Plan(NamedTuple):
    """The passes that cost time or rest on an assumption, and so run only when asked for."""

    loop_nests: bool = False
    private_arrays: bool = False
    opaque_masks: bool = False
    small_indices: bool = False


def lower(module: Module, target: Target, plan: Plan) -> None:
    if target.size_t_bits == 32:
        Sizes(module).run()
    for function in module.functions:
        signature = [function.result, *(each.type for each in function.parameters)]
        function.contents = contents_of(function.body, signature)
    contents = [function.contents for function in module.functions]
    contents += [contents_of(each.declaration) for each in module.globals]
    if not target.fp64 and any(map(_with(lambda type: type.is_float and type.scalar.size == 8), contents)):
        raise Unsupported("`double`, which the device lacks")
    has_wide, has_records = _with(is_wide), _with(lambda type: type.definition is not None)
    lacks_small = not (target.int8 and target.int16)

    Preparation(module).run()
    if any(each.texts & async_copies.NAMES for each in contents):
        async_copies.AsyncCopies(module).run()
    if not target.int64 and target.size_t_bits == 32:
        IndexWidth(module, plan.small_indices).run(has_wide)
    Arguments(module, target).run()
    unions = {type for each in contents for type in each.types if type.definition and type.record.is_union}
    Unions(module).run(_with(unions.__contains__))
    if lacks_small:
        StoreMerging(module).run(_with(is_small))
    lower_memory(module, target, plan.private_arrays)
    LoopExits(module).run(lambda each: Kind.RETURN in each.kinds)
    StructCalls(module).run(has_records)
    StructCopies(module, target).run(_with(lambda type: type.is_aggregate))
    if lacks_small:
        Booleans(module).run(lambda each: BOOL in each.types)
        # Halves and bools too are loaded and stored as small integers.
        SmallIntegers(module).run(_with(lambda type: 0 < type.scalar.size < 4))
    if not target.int64:
        WideIntegers(module, target.compiler == "clspv").run(has_wide)
    if lacks_small:
        NarrowingGuards(module, plan.opaque_masks).run(
            lambda each: plan.opaque_masks or Kind.SWITCH in each.kinds or bool(each.texts & DIVISIONS)
        )
    if plan.loop_nests or deepest_nest(module) >= TROUBLED_DEPTH:
        LoopNests(module).run(lambda each: bool(each.kinds & LOOPS))
    Tidying(module).run()


def _with(test: Callable[[Type], bool]) -> Callable[[Contents], bool]:
    return lambda contents: any(map(test, contents.types))
