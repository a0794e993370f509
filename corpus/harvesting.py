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


def run_as_target(
    command: Sequence[str | Path],
    target: str,
    options: Sequence[str | Path],
    env: Mapping[str, str] = {},
    stdin: bytes = b"",
) -> None:
    """Runs `command` under `clfixer run` with these options. Only originals are kept, so nothing is fixed."""
    options = ["--target", target, "--as-target", "--select", "syntax-error", *options]
    done = subprocess.run(
        [sys.executable, "-m", "clfixer", "run", *options, "--", *command],
        env={**os.environ, **env},
        input=stdin,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    remarks = done.stderr.decode(errors="replace")
    if done.returncode or "saw no program built" in remarks:
        raise RuntimeError(f"{' '.join(map(str, command))}: exit status {done.returncode}\n{remarks}")


def collect(
    command: Sequence[str | Path], folder: Path, target: str, prefix: str = "", env: Mapping[str, str] = {}
) -> list[Path]:
    """Runs `command` as on `target`. Returns its sources' paths; each has an `.options` file beside it."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as dump:
        run_as_target(command, target, ["--dump", dump], env)
        files = sorted(path for path in Path(dump).iterdir() if path.is_file())
        copies = [shutil.copyfile(path, folder / (prefix + path.name)) for path in files]
    return [path for path in copies if path.suffix == ".cl"]


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--target", default=DEFAULT_TARGET, help="default: %(default)s")
    parser.add_argument(
        "--into", type=Path, default=HARVESTED, metavar="DIR", help="default: corpus/harvested"
    )
    return parser
