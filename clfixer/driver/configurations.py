"""The configurations in which a target's drivers may build one program: other versions, and no fp64."""

from collections.abc import Callable
from typing import NamedTuple

from clfixer.analysis.syntax.extensions import has_fp64_fallback, requires
from clfixer.driver.differences import may_depend_on_fp64, may_depend_on_version, reads_other_text
from clfixer.frontend import Program, Unit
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

    def under(self, std: str) -> "Configuration":
        program = self.program._replace(options=self.program.options._replace(std=std))
        return Configuration(program, self.target, f"as OpenCL C {std[2:]} {self.label}".strip())


class Checked(NamedTuple):
    """What the rules say of a program in one configuration."""

    configuration: Configuration
    unit: Unit
    reports: list[Report]


def parse_alternatives(default: Configuration, unit: Unit, parse: Callable[[Configuration], Unit]) -> None:
    """`unit` is the default's parse. Configurations that cannot show anything new are left out."""
    program, target, _ = default
    if program.language != "opencl":
        return
    stds = () if program.options.std else target.other_versions
    by_std = {std: parse(default.under(std)) for std in stds if may_depend_on_version(unit, std)}
    # A program that states its need is not judged without fp64, unless it has other code for that case.
    if not (target.varies and target.fp64) or (requires(unit, "cl_khr_fp64") and not has_fp64_fallback(unit)):
        return
    without_fp64 = Configuration(program, with_implied(target._replace(fp64=False)), "without fp64")
    narrow = parse(without_fp64) if may_depend_on_fp64(unit) else None
    for std in stds:
        other = by_std.get(std)
        # Text that the default does not read may need both changes to show its fault.
        if (
            (other and narrow)
            or (other and reads_other_text(other, unit) and may_depend_on_fp64(other))
            or (narrow and reads_other_text(narrow, unit) and may_depend_on_version(narrow, std))
        ):
            parse(without_fp64.under(std))
