"""Runs the wavefront fixes beside their references on an NVIDIA GPU.

`write FILE [COUNT]` needs clfixer and `run FILE` needs CuPy, so the two can be on different machines.
The kernels are the tests' cases and those of the first COUNT seeds of `unsafe_fixes.wavefronts`.
"""

import json
import sys
from pathlib import Path

BLOCKS, THREADS, ITEMS, INPUTS = 2, 128, 1024, 20


def write(path: str, count: str = "0") -> None:
    sys.path.insert(0, str(Path(__file__).parent.parent / "tests/support"))
    from unsafe_fixes import wavefronts
    from wavefront_cases import FIXED, FIXED_FOR_NVIDIA, flat

    import clfixer

    pairs = {}
    for table, target in ((FIXED, "portable"), (FIXED_FOR_NVIDIA, "nvidia")):
        for name, (_, source) in flat(table).items():
            result = clfixer.fix(source, unsafe=True, language="cuda", target=target)
            if not result.changed:
                raise SystemExit(f"{name}: nothing was fixed")
            pairs[name] = source, result.source
    for seed in range(int(count)):
        (target, original, twin), result = wavefronts.kernel(seed), wavefronts.fixed(seed)
        if result.changed and not (target == "nvidia" and result.findings):
            pairs[f"seed {seed}"] = twin if target == "nvidia" else original, result.source
    Path(path).write_text(json.dumps(pairs))


def run(path: str) -> None:
    import cupy
    import numpy as np

    inputs = np.random.default_rng(1).integers(0, 100, (INPUTS, ITEMS), dtype=np.int32)

    def results(source: str) -> np.ndarray:
        kernel = cupy.RawKernel(source, "k", ("-std=c++17",))
        buffers = cupy.asarray(inputs)
        for buffer in buffers:
            kernel((BLOCKS,), (THREADS,), (buffer,))
        return buffers.get()

    pairs = json.loads(Path(path).read_text())
    differing = []
    for name, sources in pairs.items():
        before, after = map(results, sources)
        differing += [name] * (not np.array_equal(before, after) or np.array_equal(before, inputs))
    device = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    print(f"{device}: {len(pairs) - len(differing)} of {len(pairs)} fixed kernels match their references")
    if differing:
        raise SystemExit("\n".join(differing))


if __name__ == "__main__":
    {"write": write, "run": run}[sys.argv[1]](*sys.argv[2:])
