"""The level at which clspv optimises a program, which decides what the other predictions may assume."""

from clfixer.core.options import BuildOptions
from clfixer.frontend import Unit
from clfixer.targets import Target

DEFAULT_LEVEL = 2


def level_for(options: BuildOptions, target: Target) -> int:
    """`-Os` and `-Oz` run the passes of `-O2`. Other compilers take no level, and always optimise."""
    level = options.then(BuildOptions(flags=target.compiler_options)).level
    return int(level) if level and level.isdigit() and target.compiler == "clspv" else DEFAULT_LEVEL


def is_unoptimised(unit: Unit) -> bool:
    """Whether some target builds it at `-O0`, where clspv combines instructions and does little else."""
    return any(level_for(unit.program.options, target) == 0 for target in unit.targets)
