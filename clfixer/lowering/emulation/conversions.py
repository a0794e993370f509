"""Reads the names of `convert_T` built-ins, and numbers the rounding modes for the helpers."""

import re
from typing import NamedTuple

from clfixer.lowering.ir import build
from clfixer.lowering.ir.nodes import Code

_NAME = re.compile(r"convert_[a-z]+\d*(_sat)?(?:_(rt[eznp]))?")


class Conversion(NamedTuple):
    saturates: bool
    rounding: str
    """Such as `rtz`; empty for the default."""


def conversion_of(builtin: str) -> Conversion | None:
    match = _NAME.fullmatch(builtin)
    return Conversion(bool(match[1]), match[2] or "") if match else None


def rounding_mode(rounding: str) -> Code:
    return build.number(("rte", "rtz", "rtp", "rtn").index(rounding or "rte"))
