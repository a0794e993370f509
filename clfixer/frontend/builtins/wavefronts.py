"""The built-ins of HIP and CUDA that work across the lanes of a wavefront."""

SHUFFLES = frozenset(
    f"__shfl{direction}{form}" for direction in ("", "_up", "_down", "_xor") for form in ("", "_sync")
)
_MATCHES = frozenset({"__match_any", "__match_all", "__match_any_sync", "__match_all_sync"})
_LANE_MASKS = frozenset({"__activemask", "__lanemask_lt", "__lanemask_gt", "__lanemask_eq"})
BALLOTS = _MATCHES | _LANE_MASKS | {"__ballot", "__ballot64", "__ballot_sync"}
"""Their results have a bit for each lane."""
REDUCTIONS = frozenset(f"__reduce_{name}_sync" for name in ("add", "min", "max", "and", "or", "xor"))
VOTES = frozenset({"__any", "__all", "__any_sync", "__all_sync"})
ALL = SHUFFLES | BALLOTS | REDUCTIONS | VOTES | {"__syncwarp"}
MASKED = frozenset(name for name in ALL if name.endswith("_sync") or name == "__syncwarp")
"""Their first argument names the lanes that take part."""
WIDER = {"__popc": "__popcll", "__ffs": "__ffsll"}
"""For the bit counts of 32 bits, those of 64 that give the same for the same value."""
