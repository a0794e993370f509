"""Gives the hook a compile test, which judges in clvk's place when another driver stands in for it."""

import time
from functools import cache
from typing import NamedTuple

from clfixer.compilers.clspv import Clspv, find_clspv
from clfixer.core.results import Compilation
from clfixer.driver.settings import Settings
from clfixer.frontend import Program
from clfixer.targets import Target

_SHARE_OF_TIME = 0.75
"""How much of the hook's time limit clspv gets. If all ran out, the static fixes would be lost too."""

_find_clspv = cache(find_clspv)


class _ClspvWithDeadline(NamedTuple):
    name: str
    compiler: Clspv
    deadline: float

    def compile(self, program: Program) -> Compilation:
        # A failure takes a second run, to find its lines.
        left = max(1, (self.deadline - time.monotonic()) // 2)
        return self.compiler._replace(time_limit=min(self.compiler.time_limit, left)).compile(program)


def compilers(program: Program, settings: Settings, seconds: int) -> list[_ClspvWithDeadline]:
    deadline = time.monotonic() + seconds * _SHARE_OF_TIME
    found = map(_find_clspv, _to_compile_for(program, settings))
    return [_ClspvWithDeadline(each.name, each, deadline) for each in found]


def _to_compile_for(program: Program, settings: Settings) -> list[Target]:
    is_wanted = program.language == "opencl" and program.is_whole and "compile-failed" in settings.rules
    return [target for target in settings.targets if is_wanted and target.compiler == "clspv"]
