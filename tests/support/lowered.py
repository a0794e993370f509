"""Lowering a kernel directly, and holding it on Vulkan against its original on PoCL."""

import numpy as np

from clfixer import replay
from clfixer.core.options import BuildOptions
from clfixer.frontend.parser import parse
from clfixer.frontend.program import Program
from clfixer.lowering import Plan
from clfixer.lowering.ir.lifting.modules import lift
from clfixer.lowering.ir.printer.programs import print_program
from clfixer.lowering.pass_manager import lower
from clfixer.targets import load_target

ITEMS = 64
_EDGES = [
    0,
    1,
    2,
    0x7F,
    0x80,
    0xFF,
    0x7FFF,
    0x8000,
    0xFFFF,
    0x7F7F7F7F,
    0x80808080,
    2**31 - 1,
    2**31,
    2**32 - 1,
]


def lowered(source, options="", target="clvk-v3d", **plan):
    target = load_target(target)
    with parse(Program(source.encode(), options=BuildOptions.parse(options)), target) as unit:
        assert not unit.errors, unit.errors[0].message
        module = lift(unit, unit.kernels)
        lower(module, target, Plan(**plan))
        return print_program([module], unit, target).source.decode()


def words(count, seed=0):
    """Random, with many values at the edges of each integer width."""
    random = np.random.default_rng(seed)
    plain = random.integers(0, 2**32, count, dtype=np.uint32)
    return np.where(random.random(count) < 0.45, random.choice(_EDGES, count), plain).astype(np.uint32)


def assert_same(source, arguments, items=ITEMS, group=None, options="", target="clvk-v3d", **plan):
    """The kernel is `k`, and it must write something."""
    fixed = lowered(source, options, target, **plan)
    verdict = replay.compare(source, fixed, "k", arguments, items, group, options=options, target=target)
    assert verdict.matches, f"{verdict.reason}\n{source}\n{fixed}"
    assert verdict.expected != tuple(each.tobytes() for each in arguments if isinstance(each, np.ndarray))
    return fixed
