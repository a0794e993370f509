"""What the harvesters share: building a driver program, and collecting its kernels with `clfixer run`."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

DRIVERS = Path(__file__).parent / "drivers"
HARVESTED = Path(__file__).parent / "harvested"
DEFAULT_TARGET = "clvk-v3d"


def compile_c(source: Path, folder: Path, *flags: str) -> Path:
    output = folder / source.stem
    warnings = ["-Wall", "-Wextra", "-Werror"]
    subprocess.run(["cc", *warnings, f"-I{DRIVERS}", source, "-o", output, *flags, "-lOpenCL"], check=True)
    return output


def collect(
    command: Sequence[str | Path], folder: Path, target: str, prefix: str = "", env: Mapping[str, str] = {}
) -> list[Path]:
    """Runs `command` as on `target`. Returns its sources' paths; each has an `.options` file beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as dump:
        # Only the originals are kept, so nothing needs fixing.
        options = ["--target", target, "--as-target", "--dump", dump, "--select", "syntax-error"]
        done = subprocess.run(
            [sys.executable, "-m", "clfixer", "run", *options, "--", *command],
            env={**os.environ, **env},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            errors="replace",
        )
        files = sorted(path for path in Path(dump).iterdir() if path.is_file())
        if done.returncode or not files:
            words = " ".join(map(str, command))
            raise RuntimeError(f"{words}: exit status {done.returncode}, {len(files)} files\n{done.stderr}")
        copies = [shutil.copyfile(path, folder / (prefix + path.name)) for path in files]
    return [path for path in copies if path.suffix == ".cl"]


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--target", default=DEFAULT_TARGET, help="default: %(default)s")
    parser.add_argument(
        "--into", type=Path, default=HARVESTED, metavar="DIR", help="default: corpus/harvested"
    )
    return parser
