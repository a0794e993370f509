"""Fixes a library's sources in place with one set of options, and tries the result with all its other sets.

It takes folders from `clfixer run --record`, or of sources with `.options` files, which are only built.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyopencl as cl

from clfixer.replay.launch import Build, CannotRun, Launch
from clfixer.replay.opencl_device import Device
from clfixer.replay.recording import read_recording, recordings_of


def outcomes(device: Device, original: Path, fixed: Path) -> Iterator[str]:
    """Of the fixed text, under the options and on the launches that were recorded with `original`."""
    options = " ".join([*shlex.split(original.with_suffix(".options").read_text()), "-cl-opt-disable"])
    builds = [
        Build(path.parent, path.read_bytes(), options.replace(str(original.parent), str(path.parent)))
        for path in (original, fixed)
    ]
    for build, failure in zip(builds, ("originals that do not build", "BROKEN BUILDS"), strict=True):
        try:
            device.build(build)
        except CannotRun as error:
            print(f"  {original.name}: {error}")
            yield failure
            return
    yield "builds"
    for launch in map(read_recording, recordings_of(str(original))):
        if not isinstance(launch, Launch):
            yield "launches that were not recorded"
            continue
        try:
            expected, again = (device.run(builds[0], launch) for _ in range(2))
        except (CannotRun, cl.Error):
            yield "launches that the original cannot run"
            continue
        is_same = device.run(builds[1], launch) == expected
        yield (
            "same launches"
            if is_same
            else "launches that vary"
            if again != expected
            else "DIFFERENT LAUNCHES"
        )


def try_folder(device: Device, folder: Path, target: str) -> Counter[str]:
    by_text: dict[bytes, list[Path]] = {}
    for path in sorted(folder.glob("*.cl")):
        by_text.setdefault(path.read_bytes(), []).append(path)
    counts = Counter({"sources": len(by_text), "sets of options": sum(map(len, by_text.values()))})
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(
            shutil.copytree(folder, Path(scratch, "copy"), ignore=shutil.ignore_patterns("*.launches"))
        )
        for options in copy.glob("*.options"):
            options.write_text(options.read_text().replace(str(folder), str(copy)))
        command = [
            sys.executable,
            "-m",
            "clfixer",
            "fix",
            "--no-cache",
            "--exit-zero",
            "--target",
            target,
            ".",
        ]
        subprocess.run(command, cwd=copy, check=True, capture_output=True)
        is_header_fixed = any(
            each.read_bytes() != (folder / each.name).read_bytes() for each in copy.glob("*.h")
        )
        for text, paths in by_text.items():
            results = {(copy / path.name).read_bytes(): copy / path.name for path in paths}
            for fixed in (path for result, path in results.items() if result != text or is_header_fixed):
                counts["fixed texts"] += 1
                for original in paths:
                    found = Counter(outcomes(device, original, fixed))
                    counts += found
                    if any(map(str.isupper, found)):
                        print(f"  {fixed.name} with the options of {original.name}: {dict(found)}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--target", default="portable")
    parser.add_argument("--platform", type=int, default=0, help="the index of an OpenCL platform")
    arguments = parser.parse_args()
    # With one thread, kernels that append through atomics do so in one order.
    os.environ["POCL_MAX_PTHREAD_COUNT"] = "1"
    device, total = Device(arguments.platform), Counter[str]()
    for folder in [each.resolve() for each in arguments.folders]:
        counts = try_folder(device, folder, arguments.target)
        print(f"{folder.name}: {', '.join(f'{count} {what}' for what, count in counts.items())}")
        total += counts
    sys.exit(any(map(str.isupper, total)))


if __name__ == "__main__":
    main()
