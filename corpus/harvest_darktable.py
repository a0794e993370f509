"""Harvests darktable's programs. It ships them as files, so that needs no run. Needs Debian's darktable."""

import shlex
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from harvesting import command_line
from raw_picture import write_raw_picture

KERNELS = Path("/usr/share/darktable/kernels")
OPTIONS = ["-w", "-cl-fast-relaxed-math", "-DUNKNOWN=1"]
"""What darktable 4.2 passes for a vendor that it does not know."""
MODULES = (
    "atrous bilat channelmixerrgb colorbalancergb colorcorrection colorzones denoiseprofile diffuse lowpass "
    "sharpen splittoning tonecurve vignette"
)
"""Those that an export applies, beyond the ones that every raw picture gets."""


def harvest(folder: Path) -> list[Path]:
    shutil.copytree(KERNELS, folder, ignore=shutil.ignore_patterns("*.conf"), dirs_exist_ok=True)
    programs = sorted(folder.glob("*.cl"))
    for program in programs:
        program.with_suffix(".options").write_text(shlex.join([*OPTIONS, f"-I{folder.resolve()}"]) + "\n")
    return programs


def export_command(scratch: Path) -> list[str | Path]:
    """One that develops a generated picture through OpenCL, with its settings and its files in `scratch`."""
    picture = scratch / "pattern.dng"
    write_raw_picture(picture)
    core: list[str | Path] = ["--core", "--configdir", scratch, "--cachedir", scratch]
    # The first start makes the table of presets.
    first = ["darktable-cli", picture, scratch / "plain.pfm", *core, "--disable-opencl"]
    subprocess.run(first, check=True, capture_output=True)
    _apply_presets(scratch / "data.db")
    on_any_device = ["--conf", "opencl=true", "--conf", "opencl_disable_drivers_blacklist=true"]
    # darktable quotes its -I folder, which PoCL cannot read. PoCL also looks in the working directory.
    return ["env", "-C", KERNELS, "darktable-cli", picture, scratch / "developed.pfm", *core, *on_any_device]


def _apply_presets(database: Path) -> None:
    """Has darktable apply one of its own presets of each module to every picture."""
    with closing(sqlite3.connect(database)) as presets, presets:
        presets.row_factory = sqlite3.Row
        for module in MODULES.split():
            query = "select * from presets where operation = ? order by name like '%fast%' desc, name"
            row = dict(presets.execute(query, [module]).fetchone())
            row |= {"name": "always", "autoapply": 1, "writeprotect": 0, "format": 0, "enabled": 1}
            presets.execute(f"insert into presets values ({', '.join('?' * len(row))})", [*row.values()])


if __name__ == "__main__":
    folder = command_line(__doc__).parse_args().into / "darktable"
    print(f"{folder}: {len(harvest(folder))} programs")
