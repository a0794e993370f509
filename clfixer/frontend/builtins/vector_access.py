"""What the names of `vloadn`, `vstoren` and their forms for `half` say."""

import re
from functools import lru_cache
from typing import NamedTuple

_NAME = re.compile(r"v(load|store)(?:(a?)(_half))?(2|3|4|8|16)?(?:_(rt[eznp]))?")


class VectorAccess(NamedTuple):
    is_store: bool
    lanes: int
    """1 for `vload_half` and `vstore_half`."""
    is_half: bool
    is_aligned: bool
    """`vloada_half` and `vstorea_half`."""
    rounding: str
    """Such as `rtz`; empty for the default."""

    @property
    def stride(self) -> int:
        """The elements that one step of the offset moves by."""
        return 4 if self.is_aligned and self.lanes == 3 else self.lanes


@lru_cache(maxsize=1024)
def vector_access(name: str) -> VectorAccess | None:
    match = _NAME.fullmatch(name)
    if match is None:
        return None
    verb, aligned, half, lanes, rounding = match.groups("")
    if not (half or lanes) or (rounding and not (half and verb == "store")):
        return None
    return VectorAccess(verb == "store", int(lanes or 1), bool(half), bool(aligned), rounding)
