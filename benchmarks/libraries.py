"""Records the launches of real libraries, replays them as the hook would build them for a Pi, and counts.

    python benchmarks/libraries.py FOLDER [LIBRARY...]

Recordings that FOLDER already holds are used again.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "corpus"))

import harvest_clfft
import harvest_libraries
from harvesting import DEFAULT_TARGET, DRIVERS, run_as_target

from clfixer.core.options import BuildOptions
from clfixer.driver.settings import Settings
from clfixer.driver.workers import Failure, Limits, map_isolated
from clfixer.project.inputs import read_program
from clfixer.replay.proof import Proof, prove
from clfixer.replay.toolchain import Toolchain
from clfixer.replay.verdict import Outcome

LIBRARIES = ("opencv", "pyopencl", "pyfai", "clblast", "vkfft", "viennacl", "clfft", "darktable")
VERDICTS = ("Ran right", "Only compiled", "Differ", "Do not compile")
FFT_PLANS = [
    *(harvest_clfft.Plan(shape) for shape in ((8000,), (44100,), (1001,), (100, 60))),
    harvest_clfft.Plan((16384,), "r2c"),
    harvest_clfft.Plan((729,), "c2r"),
]


def record(library: str, folder: Path, target: str) -> None:
    """The dump adds the programs that are built and never launched."""
    options = ["--record", folder, "--dump", folder]
    with tempfile.TemporaryDirectory() as scratch:
        if library == "darktable":
            run_as_target([sys.executable, DRIVERS / "use_darktable.py"], target, options)
        if library == "clfft":
            driver = harvest_clfft.build_driver(Path(scratch))
            data = np.random.default_rng(0).random(1 << 17, np.float32).tobytes()
            for plan in FFT_PLANS:
                run_as_target([driver, "run", *plan.arguments], target, options, stdin=data)
        for name, operations in harvest_libraries.ALL_OPERATIONS.items():
            if name.partition("_")[0] == library:
                command = harvest_libraries.build_driver(name, Path(scratch))
                run_as_target([*command, *operations.split()], target, options)


def verdict(proof: Proof | Failure) -> str:
    """A program ran right if a launch of it matched and none differed."""
    if isinstance(proof, Failure) or not proof.compilation.passed:
        return "Do not compile"
    if Outcome.DIFFERS in proof.outcomes:
        return "Differ"
    return "Ran right" if Outcome.MATCHES in proof.outcomes else "Only compiled"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("libraries", nargs="*", default=LIBRARIES)
    parser.add_argument("--target", default=DEFAULT_TARGET)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()

    settings = Settings.create([arguments.target])
    task = partial(prove, Toolchain.find(settings.targets[0]), settings)
    heads = ["Library", "Programs", *VERDICTS, "Launches that match", "Launches not compared"]
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    remarks = []
    for library in arguments.libraries:
        folder = arguments.folder / library
        if not folder.exists():
            record(library, folder, arguments.target)
        programs = [read_program(str(path), BuildOptions()) for path in sorted(folder.glob("*.cl"))]
        proofs = list(map_isolated(task, programs, jobs=arguments.jobs, limits=Limits(1800)))
        verdicts, launches = Counter(map(verdict, proofs)), Counter[Outcome]()
        for program, proof in zip(programs, proofs, strict=True):
            if isinstance(proof, Failure):
                remarks.append(f"{program.path}: {proof.reason}")
            else:
                launches.update(proof.outcomes)
                remarks += (f"{program.path}: {each.message}" for each in proof.findings[:2])
        counts = [*(verdicts[each] for each in VERDICTS), launches[Outcome.MATCHES]]
        cells = [library, len(programs), *counts, launches[Outcome.NOT_COMPARED]]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    print("", *remarks, sep="\n")


if __name__ == "__main__":
    main()
