"""The configurations in which a target's drivers may build one program: other versions, and no fp64."""

from collections.abc import Iterator
from typing import NamedTuple

from clfixer.analysis.syntax.extensions import has_fp64_fallback, requires
from clfixer.driver.differences import may_depend_on_fp64, may_depend_on_version
from clfixer.frontend.program import Program
from clfixer.frontend.unit import Unit
from clfixer.rules.rule import Report
from clfixer.targets import Target
from clfixer.targets.implied import with_implied


class Configuration(NamedTuple):
    program: Program
    target: Target
    label: str = ""
    """How it differs from the default, which is what a driver does with the program's options."""

    @property
    def key(self) -> str:
        """Equal for one configuration before and after an edit."""
        return f"{self.target.name} {self.label} {self.program.options._replace(std=None).words()}"


class Checked(NamedTuple):
    """What the rules say of a program in one configuration."""

    configuration: Configuration
    unit: Unit
    reports: list[Report]


def other_configurations(unit: Unit, target: Target) -> Iterator[Configuration]:
    """`unit` is the default one. Those that cannot show anything new are left out, to save their parse."""
    program = unit.program
    if program.language != "opencl":
        return
    programs = {"": program}
    for std in () if program.options.std else target.other_versions:
        if may_depend_on_version(unit, std):
            programs[f"as OpenCL C {std[2:]}"] = program._replace(options=program.options._replace(std=std))
    targets = {"": target}
    if target.varies and target.fp64 and _is_judged_without_fp64(unit):
        targets["without fp64"] = with_implied(target._replace(fp64=False))
    for capability, each_target in targets.items():
        for version, each_program in programs.items():
            if version or capability:
                yield Configuration(each_program, each_target, f"{version} {capability}".strip())


def _is_judged_without_fp64(unit: Unit) -> bool:
    """A program that states its need is not, unless it has other code for devices that lack it."""
    return may_depend_on_fp64(unit) and (not requires(unit, "cl_khr_fp64") or has_fp64_fallback(unit))
