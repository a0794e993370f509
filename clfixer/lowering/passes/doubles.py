"""Refuses `double` on a device without it, since no pass emulates it."""

from typing import NoReturn

from clfixer.lowering.ir import features
from clfixer.lowering.ir.nodes import Unsupported
from clfixer.lowering.passes import Pass
from clfixer.lowering.rewriter import Job


def _refuse(job: Job) -> NoReturn:
    raise Unsupported("`double`, which the device lacks")


PASS = Pass(
    "doubles",
    _refuse,
    needs_any=(features.DOUBLE,),
    removes=(features.DOUBLE,),
    is_wanted=lambda target: not target.fp64,
)
