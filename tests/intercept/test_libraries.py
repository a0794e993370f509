"""Real libraries under the hook."""

import subprocess
from pathlib import Path

import harvest_clfft
import harvest_libraries
import numpy as np
import pytest
from command import PI, clfixer
from hooked import dumped, in_scratch_folder, remarks, run, spy_library  # noqa: F401

SIZES = [8000, 44100, 6, 14, 15, 22, 25, 26, 27, 35, 49, 60, 64, 77, 100, 121, 125, 169, 200, 243, 1000, 1024]
OPERATIONS = {
    "pyopencl": ["arithmetic", "convert", "sum", "scan"],
    "opencv": ["add", "grey", "resize", "blur"],
    "clblast": ["axpy", "dot", "gemv"],
    "vkfft": ["100", "1001", "64x48"],
}


@pytest.fixture(scope="module")
def clfft(tmp_path_factory):
    return harvest_clfft.build_driver(tmp_path_factory.mktemp("clfft"))


@pytest.mark.parametrize("size", SIZES)
def test_clfft_matches_numpy_and_every_kernel_passes_the_pis_compile_test(clfft, size):
    signal = np.random.default_rng(size).standard_normal(2 * size, np.float32).view(np.complex64)
    Path("handed").mkdir()
    spy = {"LD_PRELOAD": spy_library()}
    done = run(clfft, "run", *harvest_clfft.Plan((size,)).arguments, stdin=signal.tobytes(), env=spy)
    assert done.returncode == 0, done.stderr.decode()
    assert all("[local-memory-limit]" in remark for remark in remarks(done.stderr))

    expected = np.fft.fft(signal.astype(np.complex128))
    assert np.linalg.norm(np.frombuffer(done.stdout, np.complex64) - expected) < 1e-5 * np.linalg.norm(
        expected
    )
    verdict = clfixer("verify", *PI, *Path("handed").iterdir())
    assert verdict.returncode == 0, verdict.stdout.decode()


@pytest.mark.parametrize("library", OPERATIONS)
def test_results_are_as_without_the_hook_and_every_program_is_dumped(library, tmp_path):
    command = [*harvest_libraries.build_driver(library, tmp_path), *OPERATIONS[library]]
    # This run also fills the library's binary cache, which must not hide programs from the next.
    plain = subprocess.run(command, capture_output=True, check=True)
    done = run(*command, options=[*PI, "--dump", "dump"], env={"POCL_CACHE_DIR": str(tmp_path / "pocl")})
    assert done.returncode == 0, done.stderr.decode()
    assert done.stdout == plain.stdout != b""
    assert all("not fixed" in remark for remark in remarks(done.stderr))
    assert len(dumped()) == len(list(tmp_path.glob("pocl/*/*/program.bc"))) > 0
