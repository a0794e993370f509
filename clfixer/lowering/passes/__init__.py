"""The passes, one a file. Each file holds one `PASS`, which `pass_manager.py` finds and puts in order."""

from collections.abc import Callable
from typing import NamedTuple

from clfixer.lowering.ir.features import Feature
from clfixer.lowering.plan import Plan
from clfixer.lowering.rewriter import Job, Rewriter
from clfixer.targets import Target


class Pass(NamedTuple):
    name: str
    rewriter: Callable[[Job], Rewriter]
    needs_any: tuple[Feature, ...] = ()
    """It runs on the functions that have one of these. With none given, it runs on all."""
    needs_absent: tuple[Feature, ...] = ()
    """What it cannot handle, and other passes must have removed."""
    removes: tuple[Feature, ...] = ()
    introduces: tuple[Feature, ...] = ()
    """What it may bring into a function that did not have it."""
    is_wanted: Callable[[Target], bool] = lambda target: True
    is_forced: Callable[[Plan], bool] = lambda plan: False
    """Whether the plan has it run on all functions, whatever they hold."""
    is_module_wide: bool = False
    """Whether it runs on all functions as soon as one has what it needs."""
