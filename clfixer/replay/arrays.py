"""`replay.compare`, which lets Python code compare two kernels on NumPy arguments without a recording."""

import atexit
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clfixer.core.options import BuildOptions
from clfixer.frontend import Program
from clfixer.replay.differential import Outcome, Replayer, Verdict
from clfixer.replay.launch import Launch, Local, Region, share_memories
from clfixer.replay.signature import signatures
from clfixer.replay.toolchain import Toolchain
from clfixer.targets import load_target

Sizes = int | Sequence[int]
Arguments = Sequence[NDArray[Any] | np.generic | bytes | Local]


def compare(
    source: str | bytes,
    fixed: str | bytes,
    kernel: str,
    arguments: Arguments,
    global_size: Sizes,
    local_size: Sizes | None = None,
    global_offset: Sizes | None = None,
    *,
    options: str = "",
    target: str = "clvk-v3d",
) -> Verdict:
    """Run `source` on PoCL and `fixed` on Vulkan. A `fixed` that fails the compile test differs.

    Arrays become buffers, one for each object, and stay as they are. NumPy scalars and bytes go by value.
    """
    original, changed = (
        Program(text.encode() if isinstance(text, str) else text, options=BuildOptions.parse(options))
        for text in (source, fixed)
    )
    replayer = _replayer(target)
    compilation, module = replayer.toolchain.compiler.compile_module(changed)
    if not compilation.passed:
        return Verdict(Outcome.DIFFERS, compilation.findings[0].message)
    launch = launch_of(kernel, arguments, global_size, local_size, global_offset)
    with replayer.pair(original, module, signatures(original, replayer.toolchain.compiler.target)) as judge:
        return judge(launch)


def launch_of(kernel: str, arguments: Arguments, *ranges: Sizes | None) -> Launch:
    """`ranges` are the global size and, if given, the local size and the global offset."""
    numbers: dict[int, int] = {}
    values = (each.tobytes() if isinstance(each, np.generic) else each for each in arguments)
    given = [
        Region(numbers.setdefault(id(each), len(numbers)), 0, each.tobytes())
        if isinstance(each, np.ndarray)
        else each
        for each in values
    ]
    sizes: list[Any] = [None if each is None else tuple(np.atleast_1d(each).tolist()) for each in ranges]
    return Launch(kernel, *share_memories(given), *sizes)


@cache
def _replayer(target: str) -> Replayer:
    replayer = Replayer(Toolchain.find(load_target(target)))
    atexit.register(replayer.close)
    return replayer
