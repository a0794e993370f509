"""The built-ins that tell work-items apart or make them meet: what the barrier rules know of a language."""

from functools import cache
from typing import Final, NamedTuple

from clfixer.frontend import lexer
from clfixer.frontend.search import Prefilter, finder
from clfixer.frontend.tree import Kind, Node


class Scope:
    """The work-items that agree on a value, or that must all make a call. Greater means fewer."""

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
    """What it gives, for the dimension that it names."""
    result: int | None = None
    """The scope that agrees on the result; None where the arguments decide."""
    is_summary: bool = False
    """The result varies only as far as the arguments do, and never within its scope."""
    meeting: int | None = None
    """The scope that must make the call together."""
    shared_arguments: slice = slice(0)
    """Those that must be the same in all of that scope."""
    is_barrier: bool = False
    """Its first argument, if it has any, says which memory it orders. Without one it orders all."""
    is_atomic: bool = False


class Fence(NamedTuple):
    bit: int
    flag: str


FENCES = {"local": Fence(1, "CLK_LOCAL_MEM_FENCE"), "global": Fence(2, "CLK_GLOBAL_MEM_FENCE")}
LOCAL_BARRIER = {
    "opencl": b"barrier(CLK_LOCAL_MEM_FENCE);",
    "hip": b"__syncthreads();",
    "cuda": b"__syncthreads();",
}
SPACE_WORDS = {"local": ("local", "__local", "__shared__"), "global": ("global", "__global")}
LOCAL_MEMORY = Prefilter.word(*SPACE_WORDS["local"])
GROUP_SIZE_ATTRIBUTE = "reqd_work_group_size"
SUB_GROUP_SIZE_ATTRIBUTE = "intel_reqd_sub_group_size"

_PER_ITEM = Builtin(result=Scope.ITEM)
_ATOMIC = Builtin(result=Scope.ITEM, is_atomic=True)
_GROUP_SUMMARY = Builtin(result=Scope.GROUP, meeting=Scope.GROUP)
_GROUP_COPY = _GROUP_SUMMARY._replace(shared_arguments=slice(None))
_VOTE = Builtin(result=Scope.SUB_GROUP, is_summary=True)
_SUB_GROUP_SUMMARY = _VOTE._replace(meeting=Scope.SUB_GROUP)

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
    "barrier": Builtin(meeting=Scope.GROUP, is_barrier=True),
    "work_group_barrier": Builtin(meeting=Scope.GROUP, is_barrier=True),
    "work_group_broadcast": _GROUP_SUMMARY._replace(shared_arguments=slice(1, None)),
    "work_group_scan_*": Builtin(result=Scope.ITEM, meeting=Scope.GROUP),
    "work_group_*": _GROUP_SUMMARY,
    "async_work_group_*": _GROUP_COPY,
    "wait_group_events": _GROUP_COPY,
    "sub_group_barrier": Builtin(meeting=Scope.SUB_GROUP, is_barrier=True),
    "sub_group_broadcast": _SUB_GROUP_SUMMARY._replace(shared_arguments=slice(1, None)),
    "sub_group_all": _SUB_GROUP_SUMMARY,
    "sub_group_any": _SUB_GROUP_SUMMARY,
    "sub_group_reduce_*": _SUB_GROUP_SUMMARY,
    "sub_group_scan_*": Builtin(result=Scope.ITEM, meeting=Scope.SUB_GROUP),
    "intel_sub_group_block_*": Builtin(result=Scope.ITEM, meeting=Scope.SUB_GROUP),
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
    "__syncthreads": Builtin(meeting=Scope.GROUP, is_barrier=True),
    "__syncthreads_*": _GROUP_SUMMARY,
    "sync": Builtin(meeting=Scope.GROUP, is_barrier=True),
    # Their masks and groups say who meets, so any may call them.
    "__syncwarp": Builtin(meeting=Scope.ITEM),
    "sync_group": Builtin(meeting=Scope.ITEM),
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
# The name of each built-in that is a meeting holds one of these.
_MEETING_STEMS = (b"barrier", b"_group_", b"sync")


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


def asking(query: str) -> Prefilter:
    return Prefilter.word(*(name for name, builtin in _BUILTINS.items() if builtin.query == query))


def meeting_words(code: bytes, start: int, end: int) -> list[tuple[int, bytes]]:
    """Where a range of text names a built-in that work-items must call together."""
    found = set()
    for stem in _MEETING_STEMS:
        at = code.find(stem, start, end)
        while at >= 0:
            first = at
            while first and code[first - 1] in lexer.WORD_BYTES:
                first -= 1
            word = lexer.WORD.match(code, first)
            builtin = named(word[0].decode("latin-1")) if word else None
            if word and builtin and builtin.meeting is not None:
                found.add((first, word[0]))
            at = code.find(stem, at + len(stem), end)
    return sorted(found)


def _meetings_and_parts(code: bytes, start: int, end: int) -> list[int]:
    """A word beside `##` may be part of a meeting's name."""
    parts = _PASTED_STEM(code, start, end) if code.find(b"##", start, end) >= 0 else []
    return sorted([at for at, _ in meeting_words(code, start, end)] + parts)


_PASTED_STEM = finder(rb"(?:barrier|_group_?|sync)\w*[\s\\]*##|##[\s\\]*\w*(?:barrier|group_|sync)")
MEETINGS = Prefilter(
    _meetings_and_parts,
    {name.encode() for name, each in _BUILTINS.items() if each.meeting is not None and "*" not in name},
    _meetings_and_parts,
)
