"""`replay.compare`, which lets Python code compare two kernels on NumPy arguments without a recording."""

import atexit
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clfixer.core.options import BuildOptions
from clfixer.core.signatures import Signature
from clfixer.frontend import Program
from clfixer.replay.differential import Replayer
from clfixer.replay.images import ImageLayout, Sampler
from clfixer.replay.launch import Given, Launch, Local, Region, in_three_dimensions, share_memories
from clfixer.replay.signature import signatures
from clfixer.replay.toolchain import Toolchain
from clfixer.replay.verdict import Outcome, Verdict
from clfixer.targets import load_target

Sizes = int | Sequence[int]
_NULL = bytes(np.dtype(np.uintp).itemsize)


class Image:
    """An image argument. The array's axes are layer or slice, row, column, and then the channels if any."""

    def __init__(self, pixels: NDArray[Any], order: str, data_type: str, type: str = "IMAGE2D") -> None:
        layout = ImageLayout.named(type, order, data_type, (1, 1, 1))
        self.layout = layout._replace(region=in_three_dimensions(pixels.shape[: layout.dimensions][::-1], 1))
        self.data = pixels.tobytes()
        if len(self.data) != self.layout.size:
            raise ValueError(f"the array does not hold {layout.pixel_size} bytes for each pixel")


Arguments = Sequence[NDArray[Any] | np.generic | bytes | Local | Image | Sampler | None]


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
    lowered: Iterable[Signature] = (),
) -> Verdict:
    """Run `source` on PoCL and `fixed` on Vulkan. A `fixed` that fails the compile test differs.

    Arrays become buffers, one for each object, and stay as they are. NumPy scalars and bytes go by value.
    None is a null buffer. `lowered` is `printing.signatures`, where lowering has changed the arguments.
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
    known = signatures(original, replayer.toolchain.compiler.target)
    with replayer.pair(original, module, known, lowered) as judge:
        return judge(launch)


def launch_of(kernel: str, arguments: Arguments, *ranges: Sizes | None) -> Launch:
    """`ranges` are the global size and, if given, the local size and the global offset."""
    numbers: dict[int, int] = {}
    given: list[Given] = []
    for each in arguments:
        if isinstance(each, np.ndarray | Image):
            number = numbers.setdefault(id(each), len(numbers))
            contents = (each.data, each.layout) if isinstance(each, Image) else (each.tobytes(), None)
            given.append(Region(number, 0, *contents))
        else:
            given.append(_NULL if each is None else each.tobytes() if isinstance(each, np.generic) else each)
    sizes: list[Any] = [None if each is None else tuple(np.atleast_1d(each).tolist()) for each in ranges]
    return Launch(kernel, *share_memories(given), *sizes)


@cache
def _replayer(target: str) -> Replayer:
    replayer = Replayer(Toolchain.find(load_target(target)), is_strict=True)
    atexit.register(replayer.close)
    return replayer
