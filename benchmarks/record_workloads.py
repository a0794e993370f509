"""Records the launches that run_time.py times: python benchmarks/record_workloads.py FOLDER [LIBRARY...]"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "corpus"))
from harvesting import DRIVERS, compile_c  # noqa: E402

WORKLOADS = Path(__file__).parent / "workloads"
LIBRARIES = ("clblast", "clfft", "vkfft", "pyopencl", "viennacl", "opencv")
OPENCV = """add-masked subtract-short weighted in-range lut merge flip transpose sum extremes reduce polar yuv
lab alpha perspective remap filter gaussian laplacian dilate median pyramid-up clahe harris blend fast mog2"""
TARGET = 'extends = "clvk-v3d"\nlocal_memory_bytes = 32768\n'
"""CLBlast's GEMM needs the local memory that a Pi has from Mesa 26.2 on."""


def commands(library: str, scratch: Path) -> Iterator[list[str | Path]]:
    match library:
        case "clblast":
            yield [compile_c(WORKLOADS / "blas.c", scratch, "-lclblast")]
        case "clfft":
            driver = compile_c(DRIVERS / "clfft.c", scratch, "-lclFFT")
            for kind, *size in ("c2c", "1024", "1024"), ("r2c", "1000", "600"), ("c2c", "524288"):
                yield [driver, "run", kind, "out", "single", *size]
        case "vkfft":
            yield [compile_c(DRIVERS / "vkfft.c", scratch, "-lm"), "1024x1024", "1000x600"]
        case "pyopencl":
            yield [sys.executable, WORKLOADS / "scans.py"]
        case "viennacl":
            yield [compile_c(WORKLOADS / "linear_algebra.cpp", scratch, "-lstdc++", "-lm", "-w")]
        case "opencv":
            yield [sys.executable, DRIVERS / "use_opencv_regions.py", "--full-hd", *OPENCV.split()]
        case _:
            sys.exit(f"unknown library {library}; there are {', '.join(LIBRARIES)}")


def record(library: str, folder: Path) -> None:
    signal = np.resize(np.random.default_rng(0).random(8191, np.float32), 1 << 21).tobytes()
    with tempfile.TemporaryDirectory() as scratch:
        target = Path(scratch, "pi.toml")
        target.write_text(TARGET)
        # Only the originals are kept, so nothing needs fixing.
        options = ["--target", str(target), "--as-target", "--select", "syntax-error"]
        for command in commands(library, Path(scratch)):
            run = [sys.executable, "-m", "clfixer", "run", *options, "--record", str(folder / library)]
            subprocess.run([*run, "--", *command], input=signal, stdout=subprocess.DEVNULL, check=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for name in sys.argv[2:] or LIBRARIES:
        record(name, Path(sys.argv[1]))
