"""The built-ins that tell work-items apart or synchronise them: what the barrier rules know of a language."""

from functools import cache
from typing import Final, NamedTuple

from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import Kind, Node


class Scope:
    """The work-items that agree on a value, or that must all make a call. A greater scope has fewer."""

    GROUP: Final = 0
    SUB_GROUP: Final = 1
    NEIGHBOURS: Final = 2  # whole sub-groups on some devices only
    ITEM: Final = 3


class Query:
    LOCAL_ID: Final = "local id"
    GLOBAL_ID: Final = "global id"
    GROUP_ID: Final = "group id"
    GROUP_SIZE: Final = "group size"
    LAUNCH_SIZE: Final = "launch size"
    SUB_GROUP_SIZE: Final = "sub-group size"


class Builtin(NamedTuple):
    query: str = ""
    """The id or size that it returns, for the dimension that is its argument."""
    result: int | None = None
    """The scope that agrees on the result; None where the arguments decide."""
    is_summary: bool = False
    """The result varies only as far as the arguments do, and never within its scope."""
    convergence: int | None = None
    """For a convergent call, the scope that must make it together."""
    uniform_arguments: slice = slice(0)
    """Those that must be the same in all of that scope."""
    is_barrier: bool = False
    """Its first argument, if it has any, says which memory it orders. Without one it orders all."""
    is_atomic: bool = False

    @property
    def is_group_barrier(self) -> bool:
        return self.is_barrier and self.convergence == Scope.GROUP

    @property
    def may_differ(self) -> bool:
        """Whether the work-items of a group may get different results from the same arguments."""
        return self.query in (Query.LOCAL_ID, Query.GLOBAL_ID) or bool(self.result)


class Fence(NamedTuple):
    bit: int
    flag: str


FENCES = {"local": Fence(1, "CLK_LOCAL_MEM_FENCE"), "global": Fence(2, "CLK_GLOBAL_MEM_FENCE")}
LOCAL_BARRIER = dict.fromkeys(("hip", "cuda"), b"__syncthreads();")
LOCAL_BARRIER["opencl"] = b"barrier(CLK_LOCAL_MEM_FENCE);"
GROUP_SIZE_ATTRIBUTE = "reqd_work_group_size"
SUB_GROUP_SIZE_ATTRIBUTE = "intel_reqd_sub_group_size"

_PER_ITEM = Builtin(result=Scope.ITEM)
_ATOMIC = Builtin(result=Scope.ITEM, is_atomic=True)
_GROUP_SUMMARY = Builtin(result=Scope.GROUP, convergence=Scope.GROUP)
_GROUP_COPY = _GROUP_SUMMARY._replace(uniform_arguments=slice(None))
_VOTE = Builtin(result=Scope.SUB_GROUP, is_summary=True)
_SUB_GROUP_SUMMARY = _VOTE._replace(convergence=Scope.SUB_GROUP)

# A name that ends in `*` stands for all that start so. The first match counts.
_BUILTINS = {
    "get_local_id": Builtin(Query.LOCAL_ID),
    "get_global_id": Builtin(Query.GLOBAL_ID),
    "get_group_id": Builtin(Query.GROUP_ID),
    "get_local_size": Builtin(Query.GROUP_SIZE),
    "get_enqueued_local_size": Builtin(Query.GROUP_SIZE),
    "get_global_size": Builtin(Query.LAUNCH_SIZE),
    "get_local_linear_id": _PER_ITEM,
    "get_global_linear_id": _PER_ITEM,
    "get_sub_group_size": Builtin(Query.SUB_GROUP_SIZE),
    "get_max_sub_group_size": Builtin(Query.SUB_GROUP_SIZE),
    "get_sub_group_id": Builtin(result=Scope.SUB_GROUP),
    "get_sub_group_*": _PER_ITEM,
    "atomic_load*": Builtin(is_atomic=True),
    "atomic_work_item_fence": Builtin(),
    "atomic_*": _ATOMIC,
    "atom_*": _ATOMIC,
    "barrier": Builtin(convergence=Scope.GROUP, is_barrier=True),
    "work_group_barrier": Builtin(convergence=Scope.GROUP, is_barrier=True),
    "work_group_broadcast": _GROUP_SUMMARY._replace(uniform_arguments=slice(1, None)),
    "work_group_scan_*": Builtin(result=Scope.ITEM, convergence=Scope.GROUP),
    "work_group_*": _GROUP_SUMMARY,
    "async_work_group_*": _GROUP_COPY,
    "wait_group_events": _GROUP_COPY,
    "sub_group_barrier": Builtin(convergence=Scope.SUB_GROUP, is_barrier=True),
    "sub_group_broadcast": _SUB_GROUP_SUMMARY._replace(uniform_arguments=slice(1, None)),
    "sub_group_all": _SUB_GROUP_SUMMARY,
    "sub_group_any": _SUB_GROUP_SUMMARY,
    "sub_group_reduce_*": _SUB_GROUP_SUMMARY,
    "sub_group_scan_*": Builtin(result=Scope.ITEM, convergence=Scope.SUB_GROUP),
    "intel_sub_group_block_*": Builtin(result=Scope.ITEM, convergence=Scope.SUB_GROUP),
    # The rest work on whichever work-items are active.
    "sub_group_ballot": _VOTE,
    "sub_group_ballot_bit_*": Builtin(),
    "sub_group_ballot_find_*": Builtin(),
    "sub_group_broadcast_first": _VOTE,
    "sub_group_non_uniform_scan_*": _PER_ITEM,
    "sub_group_non_uniform_*": _VOTE,
    "sub_group_*": _PER_ITEM,
    "intel_sub_group_*": _PER_ITEM,
    # HIP and CUDA. The front end shows `threadIdx.x` as `threadIdx(0)`, a block's `sync` with no argument.
    "threadIdx": Builtin(Query.LOCAL_ID),
    "blockIdx": Builtin(Query.GROUP_ID),
    "blockDim": Builtin(Query.GROUP_SIZE),
    "warpSize": Builtin(Query.SUB_GROUP_SIZE),
    "__syncthreads": Builtin(convergence=Scope.GROUP, is_barrier=True),
    "__syncthreads_*": _GROUP_SUMMARY,
    "sync": Builtin(convergence=Scope.GROUP, is_barrier=True),
    # A mask or a group object says who takes part, so any work-items may call these.
    "__syncwarp": Builtin(convergence=Scope.ITEM),
    "sync_group": Builtin(convergence=Scope.ITEM),
    "atomic*": _ATOMIC,
    "__lane_id": _PER_ITEM,
    "thread_rank": _PER_ITEM,
    "thread_index": _PER_ITEM,
    "meta_group_rank": Builtin(result=Scope.SUB_GROUP),
    "__ballot*": _VOTE,
    "__all*": _VOTE,
    "__any*": _VOTE,
    "__reduce_*": _VOTE,
}
_CONVERGENT = [name for name, builtin in _BUILTINS.items() if builtin.convergence is not None]
CONVERGENT_NAMES = Prefilter.word(*_CONVERGENT)
LOCAL_ID_NAMES = Prefilter.word("get_local_id", "threadIdx", *(f"hipThreadIdx_{axis}" for axis in "xyz"))
LOCAL_MARKS = Prefilter.word("__shared__", "shared", "HIP_DYNAMIC_SHARED", "opencl_local")
"""Besides OpenCL's keywords, what puts a variable in local memory."""


@cache
def named(name: str) -> Builtin | None:
    for pattern, builtin in _BUILTINS.items():
        if name == pattern or (pattern.endswith("*") and name.startswith(pattern[:-1])):
            return builtin
    return None


def builtin_of(node: Node) -> Builtin | None:
    is_builtin = node.kind == Kind.CALL and node.declaration and node.declaration.is_builtin
    return named(node.name) if is_builtin else None


def dimension_of(query: Node) -> int | None:
    return query.arguments[0].constant if query.arguments else None
