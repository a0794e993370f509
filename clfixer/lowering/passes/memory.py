"""Turns memory into arrays of words and pointers into offsets, since Vulkan has neither bytes nor addresses.

The work is done in `emulation/memory/`.
"""

from clfixer.lowering.emulation.memory.groups import Groups
from clfixer.lowering.emulation.memory.layout import layouts, needs_words
from clfixer.lowering.emulation.memory.offsets import Offsets
from clfixer.lowering.emulation.memory.specialising import specialise
from clfixer.lowering.ir import features
from clfixer.lowering.passes import Pass
from clfixer.lowering.rewriter import Job


def _offsets(job: Job) -> Offsets:
    module, target, private_too = job.module, job.target, job.plan.private_arrays
    groups = Groups(module)
    if specialise(job, groups, lambda group: needs_words(group, target, private_too)):
        groups = Groups(module)
    return Offsets(job._replace(functions=module.functions), groups, layouts(groups, target, private_too))


PASS = Pass(
    "memory",
    _offsets,
    needs_absent=(features.ASYNC_COPY, features.UNION, features.POINTER_IN_ARGUMENT, *features.UNPREPARED),
    removes=(features.SMALL_BUFFER, features.SMALL_STORE, *features.COMPUTED_POINTERS),
    introduces=(
        *(features.SMALL_INTEGER, features.AGGREGATE, features.AGGREGATE_COPY),
        *(features.BARE_DIVISION, features.COMMA_STATEMENT),
    ),
)
