"""Runs the cases of `builtin_models` through lowering, clspv and Vulkan, many in a kernel."""

import atexit
import random
from functools import cache
from itertools import product

import numpy as np
from builtin_models import integer
from lowered import lowered

from clfixer.compilers.clspv import find_clspv
from clfixer.core.options import BuildOptions
from clfixer.frontend import Program
from clfixer.replay.arrays import launch_of
from clfixer.replay.dispatch import plan
from clfixer.replay.reflection import reflect
from clfixer.replay.toolchain import vulkan_child
from clfixer.targets import load_target

_VALUES = 1536
"""Of each operand. Any number of lanes divides it into whole groups."""
_GROUP = 32


@cache
def _operands(name):
    """All triples of ten edge values, then numbers of every length and those next to powers of two."""
    type, chance = integer(name), random.Random(1)
    half = 1 << type.bits - 1
    edges = (0, 1, 2, -1, -2, half - 1, half, half + 1, 1 << type.bits // 2, type.bits)

    def other():
        bits = chance.randint(1, type.bits)
        near = (1 << bits) + chance.choice((0, 1, 3)) * (1 << max(bits - 24, 0)) + chance.randint(-1, 1)
        return chance.choice((1, -1)) * chance.choice(
            (near, chance.getrandbits(bits), chance.getrandbits(64))
        )

    rows = [*product(edges, repeat=3)]
    rows += [(other(), other(), other()) for _ in range(_VALUES - len(rows))]
    return [[*map(type.wrap, row), f] for row, f in zip(rows, _floats(), strict=True)]


@cache
def _floats():
    chance = random.Random(2)
    powers = np.float32([2.0**bits for bits in (-20, -1, 0, 7, 8, 15, 16, 23, 24, 31, 32, 63, 64, 100)])
    near = [powers, np.nextafter(powers, 0), np.nextafter(powers, np.inf), powers - 0.5, powers + 0.5]
    edges = np.concatenate([*near, [0, 2.5, np.inf, np.nan]])
    others = [chance.uniform(-1, 1) * 2 ** chance.randint(0, 66) for _ in range(_VALUES - 2 * len(edges))]
    return np.float32([*edges, *-edges, *others]).tolist()


def _kernel(name, lanes, cases):
    """Only words go through memory, so that a fault is one of the operation."""
    type, unsigned = name + lanes, f"u{name.removeprefix('u')}{lanes}"

    def load(row):
        return f"vload{lanes}(i, in + {row * _VALUES})" if lanes else f"in[i + {row * _VALUES}]"

    def store(row, value):
        value = f"convert_uint{lanes}({value})"
        return (
            f"vstore{lanes}({value}, i, out + {row * _VALUES});"
            if lanes
            else f"out[i + {row * _VALUES}] = {value};"
        )

    lines = [f"typedef {type} T;", "kernel void k(global const uint *in, global uint *out) {"]
    lines += ["uint i = get_global_id(0);", f"float{lanes} f = as_float{lanes}({load(6)});"]
    for at, operand in enumerate("abc"):
        high = f" | convert_{type}({load(at + 3)}) << 32" if "long" in name else ""
        lines.append(f"T {operand} = convert_{type}({load(at)}){high};")
    for at, case in enumerate(cases):
        text = f"convert_{case.result}{lanes}({case.text.replace('as_U', f'as_{unsigned}')})"
        high = store(2 * at + 1, "r >> 32") if "long" in case.result else ""
        lines.append(f"{{ {case.result}{lanes} r = {text}; {store(2 * at, 'r')} {high} }}")
    return "\n".join([*lines, "}"])


@cache
def _vulkan():
    child = vulkan_child(None, 120)
    atexit.register(child.close)
    return child


_compiler = cache(lambda target: find_clspv(load_target(target)))


def faults(name, lanes, cases, target, level="0"):
    """A line for each case that does not build, or gives a wrong lane."""
    options = f"-O{level}" + " -cl-std=CL3.0" * any("ctz" in case.text for case in cases)
    source = lowered(_kernel(name, lanes, cases), options, target, opaque_idioms=True)
    program = Program(source.encode(), options=BuildOptions.parse(options))
    compilation, module = _compiler(target).compile_module(program)
    if not compilation.passed:
        if len(cases) == 1:
            return [f"{cases[0].text}: {compilation.findings[0].message}"]
        halves = cases[: len(cases) // 2], cases[len(cases) // 2 :]
        found = [fault for half in halves for fault in faults(name, lanes, half, target, level)]
        return found or [f"together: {compilation.findings[0].message}"]
    rows = _operands(name)
    words = [[row[at] >> shift & 0xFFFFFFFF for row in rows] for shift in (0, 32) for at in range(3)]
    given = np.uint32([*words, np.float32(_floats()).view(np.uint32)])
    out = np.zeros((len(cases), 2, _VALUES), np.uint32)
    launch = launch_of("k", [given, out], _VALUES // int(lanes or 1), _GROUP)
    out = np.frombuffer(_vulkan().call("run", plan(launch, reflect(module)))[1], np.uint32).reshape(out.shape)
    results = (out[:, 0] | out[:, 1].astype(np.uint64) << np.uint64(32)).tolist()
    return [fault for case, got in zip(cases, results, strict=True) if (fault := _wrong(case, rows, got))]


def _wrong(case, rows, results):
    type = integer(case.result)
    bits = max(type.bits, 32)
    for row, result in zip(rows, results, strict=True):
        wanted = case.model(*row)
        if wanted is not None and type.wrap(wanted) % 2**bits != result:
            return f"{case.text} of {row}: {result:#x}, not {type.wrap(wanted) % 2**bits:#x}"
    return None
