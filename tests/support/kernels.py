"""One-statement kernels, and ways to compile and run them."""

import re
from functools import cache
from itertools import product

import numpy as np
from running import run_kernel

from clfixer.compilers import find_compiler
from clfixer.core.options import BuildOptions
from clfixer.driver import pipeline
from clfixer.driver.settings import Settings
from clfixer.driver.sharing import NO_OTHER_USERS
from clfixer.frontend.program import Program
from clfixer.targets import load_target

EDGE_VALUES = [
    0,
    1,
    2,
    5,
    99,
    127,
    128,
    255,
    256,
    999,
    32767,
    65535,
    65536,
    2**31 - 1,
    2**31,
    2**32 - 2,
    2**32 - 1,
]
INPUTS = np.array(list(product(EDGE_VALUES, repeat=2)), np.uint32)
_SIGNATURE = "kernel void k(global uint *out, global const uint *in)"


def kernel(body):
    """A kernel with inputs `x`, `y` and signed `s`, that writes `out[i]`. Text before `@` goes above it."""
    above, _, body = body.rpartition("@")
    return f"""{above}
{_SIGNATURE}
{{
    uint i = get_global_id(0), x = in[2 * i], y = in[2 * i + 1];
    int s = as_int(x);
    {body}
}}
"""


@cache
def _pi():
    return find_compiler(load_target("clvk-v3d"))


def passes_on_pi(source):
    return _pi().compile(Program(source.encode())).passed


def edited(source, select, options=""):
    """What `fix` does to a whole program in place, where it makes local edits and prints nothing anew."""
    program = Program(source.encode(), options=BuildOptions.parse(options))
    return pipeline.fix(program, Settings.create(["clvk-v3d"], select)._replace(guarantees=(NO_OTHER_USERS,)))


def outputs(sources):
    """What each kernel writes for every pair of edge values. Building them as one is much quicker."""
    parts = []
    for number, source in enumerate(sources):
        above, _, below = source.partition(_SIGNATURE)
        text = f"{above}void k(global uint *out, global const uint *in){below}"
        names = {"k", *re.findall(r"(?:#define|u?int|u?long|void|float) (\w+)(?:\(| \d)", above)}
        parts.append(re.sub(rf"\b({'|'.join(names)})\b", rf"\1_{number}", text))
    calls = "".join(f"k_{number}(out + {number * len(INPUTS)}, in);" for number in range(len(parts)))
    out = np.zeros((len(parts), len(INPUTS)), np.uint32)
    return run_kernel(f"{''.join(parts)}{_SIGNATURE} {{ {calls} }}", "k", [out, INPUTS], len(INPUTS), 1)[0]
