"""Harvests darktable's programs. It ships them as files, so nothing is run. Needs Debian's darktable."""

import shlex
import shutil
from pathlib import Path

from harvesting import command_line

KERNELS = Path("/usr/share/darktable/kernels")
OPTIONS = ["-w", "-cl-fast-relaxed-math", "-DUNKNOWN=1"]
"""What darktable 4.2 passes for a vendor that it does not know."""


def harvest(folder: Path) -> list[Path]:
    shutil.copytree(KERNELS, folder, ignore=shutil.ignore_patterns("*.conf"), dirs_exist_ok=True)
    programs = sorted(folder.glob("*.cl"))
    for program in programs:
        program.with_suffix(".options").write_text(shlex.join([*OPTIONS, f"-I{folder.resolve()}"]) + "\n")
    return programs


if __name__ == "__main__":
    folder = command_line(__doc__).parse_args().into / "darktable"
    print(f"{folder}: {len(harvest(folder))} programs")
