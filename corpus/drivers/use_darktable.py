"""Develops a generated raw picture with Debian's darktable, through OpenCL."""

import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from raw_picture import write_raw_picture

KERNELS = "/usr/share/darktable/kernels"
MODULES = (
    "atrous bilat channelmixerrgb colorbalancergb colorcorrection colorzones denoiseprofile diffuse lowpass "
    "sharpen splittoning vignette"
)
"""Those to apply, beyond the ones that every raw picture gets."""
SETTINGS = ("opencl=true", "opencl_disable_drivers_blacklist=true", "opencl_checksum=OFF")
"""The last skips a benchmark, after which darktable would prefer the CPU."""


def export(picture: Path, name: str) -> None:
    """With a new cache of binaries, so that every program is built from source."""
    output = picture.with_name(name)
    output.mkdir()
    folders = ["--configdir", str(picture.parent), "--cachedir", str(output)]
    command = ["darktable-cli", str(picture), str(output / "developed.pfm"), "--core", *folders]
    settings = [word for each in SETTINGS for word in ("--conf", each)]
    # darktable quotes its -I folder, which PoCL cannot read. PoCL also looks in the working directory.
    subprocess.run([*command, *settings], cwd=KERNELS, check=True)


def apply_presets(database: Path) -> None:
    """Has darktable apply one of its own presets of each module to every picture."""
    with closing(sqlite3.connect(database)) as presets, presets:
        presets.row_factory = sqlite3.Row
        for module in MODULES.split():
            query = "select * from presets where operation = ? order by name like '%fast%' desc, name"
            row = dict(presets.execute(query, [module]).fetchone())
            row |= {"name": "always", "autoapply": 1, "writeprotect": 0, "format": 0, "enabled": 1}
            presets.execute(f"insert into presets values ({', '.join('?' * len(row))})", [*row.values()])


with tempfile.TemporaryDirectory() as scratch:
    picture = Path(scratch, "pattern.dng")
    write_raw_picture(picture)
    # The first start makes the table of presets. It also notes PoCL's device, which only the second will use.
    export(picture, "first")
    apply_presets(picture.with_name("data.db"))
    export(picture, "second")
