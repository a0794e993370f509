"""Kernels written for 32 lanes, each with a twin that is written for the device's width.

At 32 lanes a fixed kernel must give the original's results. At 64 it must be a whole port: it gives the same
again, having kept its groups of 32, or else what the twin gives.
"""

import random
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import clfixer
from unsafe_fixes import DIFFERS, SAME, reason_not_to_run

ITEMS = 1024
# For each word, the twin's text and then the ways to write it for 32 lanes. One kernel keeps to one way.
WORDS = {
    "full": ["~0ull", "0xffffffff", "0xffffffffu", "FULL", "~0ull"],
    "lane": ["t % warpSize", "t % 32", "t & 31", "threadIdx.x % WARP", "t % warpSize", "t & (WARP - 1)"],
    "wave": ["t / warpSize", "t / 32", "t >> 5", "threadIdx.x / WARP", "t / warpSize"],
    "half": ["warpSize / 2", "16", "16", "WARP / 2", "warpSize / 2"],
    "width": ["warpSize", "32", "WARP", "warpSize", "warpSize"],
    "last": ["warpSize - 1", "31", "warpSize - 1"],
    "waves": [
        "blockDim.x / warpSize",
        *("blockDim.x / 32", "blockDim.x >> 5", "blockDim.x / warpSize", "blockDim.x / WARP") * 2,
        *("4", "BLOCK / WARP", "(2 * blockDim.x + 63) / 64", "blockDim.x / 8 / 4", "v[1023] * 0 + 4"),
    ],
    "row": ["64", "32", "33", "64"],
    "steps": ["(warpSize == 64 ? 6 : 5)", "5"],
    "mask": ["unsigned long long", "unsigned", "unsigned int", "auto", "unsigned long long"],
    "one": ["1ull", "1u", "1u", "1ull"],
    "count": ["__popcll", "__popc", "__popc", "__popcll"],
    "first": ["__ffsll", "__ffs"],
    "most": ["warpSize / 2", "16", "15 + 1"],
}
TESTS = ["x & 1", "x % 3 == 0", "x % 7 > 2", "(x + t) % 5 == 1"]
SUMS = [
    "for (int d = $half; d > 0; d >>= 1) y += __shfl_xor_sync($full, y, d);",
    "for (int d = $half; d; d /= 2) y += __shfl_down_sync($full, y, d);",
    "for (int d = 1; d < $width; d *= 2) y += __shfl_xor_sync($full, y, d);",
    "y = sum(y);",
    "y = sum(y);",
    "for (int i = 0; i < $steps; i++) y += __shfl_xor_sync($full, y, 1 << i);",
]
PARTS = "__shared__ int part[8]; $sum if ($L == 0) part[$W] = y; __syncthreads();"
VOTE = "$mask m = __ballot_sync($full, $test);"
IDIOMS = [
    "$sum if ($L == 0) x = y;",
    "$sum x += __shfl_sync($full, y, 0);",
    "$sum if ($L == 0) atomicAdd(v + 512, y);",
    "$sum if (!$L) v[600 + blockIdx.x * ($waves) + $W] = y;",
    PARTS + " int waves = $waves; for (int i = 0; i < waves; i++) x += part[i];",
    PARTS + " int waves = $waves; if ($W == 0) { y = $L < waves ? part[$L] : 0; $sum if (!t) x = y; }",
    PARTS + " y = t < $waves ? part[$L] : 0; if ($W == 0) { $sum if (!t) x = y; }",
    PARTS + " for (int i = 0; i < $W; i++) x += part[i];",
    PARTS + " int waves = $waves; if (t < waves) x += part[t];",
    PARTS + " int waves = $waves; x += total(part, waves);",
    PARTS + " int waves = $waves; const int *p = part; for (int i = waves; i--;) x += *(p + i);",
    "for (int d = 1; d < $width; d <<= 1) { int z = __shfl_up_sync($full, y, d); if ($L >= d) y += z; }"
    " x = y - __shfl_sync($full, y, $last);",
    "y = 0; for (int j = $L; j < 200; j += $width) y += v[800 + j]; $sum if ($L == 0) x += y;",
    "int waves = $waves; for (int row = $W; row < 9; row += waves) { y = x + row; $sum"
    " if ($L == 0) v[700 + blockIdx.x * 9 + row] = y; }",
    "__shared__ int tile[4][$row]; tile[$W][$L] = x; __syncthreads(); y = tile[$W][$L ^ 1]; $sum"
    " if ($L == 0) x = y;",
    "x += __shfl_sync($full, x, 0) + $L;",
    "x += __any_sync($full, x % 50 == 1) * ($L == 0);",
    VOTE + " x += $count(m & (($one << $L) - 1));",
    VOTE + " if ($L == 0) atomicAdd(v + 513, $count(m));",
    VOTE + " if (m) x = __shfl_sync($full, x, $first(m) - 1);",
    VOTE + " while (m) { x += $first(m); m &= m - 1; }",
    VOTE + " x += m >> $L & 1;",
    VOTE + " x += $count(m) > $most ? 2 : 1;",
    VOTE + " for (int i = 0; i < $width; i++) x += m >> i & 1;",
    VOTE + " __shared__ int kept[4][$row]; if ($test) kept[$W][$count(m & (($one << $L) - 1))] = x;"
    " __syncthreads(); if ($L < $count(m)) x = kept[$W][$L];",
]
HELPERS = {
    "sum(": "__device__ int sum(int y) {"
    " for (int d = $half; d; d >>= 1) y += __shfl_down_sync($full, y, d); return y; }",
    "total(": "__device__ int total(const int *p, int n) {"
    " int s = 0; for (int i = 0; i < n; i++) s += p[i]; return s; }",
}
NEIGHBOURS = ["s[t + {0}]"] * 4 + [
    "s[t + {0}] * 3",
    "s[t + {0}] + s[t + {0} + 1]",
    "t < {0} ? s[t + {0}] : 1",
]
KERNEL = """#define FULL 0xffffffff
#define WARP 32
#define BLOCK 128
{}
extern "C" __global__ void k(int *v)
{{
    int t = threadIdx.x, x = v[blockIdx.x * blockDim.x + t];
    {}
    v[blockIdx.x * blockDim.x + t] = x;
}}
"""


def kernel(seed):
    """The target to fix for, the original and its twin."""
    chance = random.Random(seed)
    if chance.random() < 0.05:
        return "nvidia", *_lock_step(chance)
    lane, wave = chance.choice([("lane", "warp"), ("laneId", "wid"), ("lane", "wave"), ("a", "b")])
    idioms = chance.sample(IDIOMS, chance.choice([1, 1, 2]))
    body = "\n    ".join(f"{{ int y = x; {each} }} __syncthreads();" for each in idioms)
    body = f"int {lane} = $lane; " * ("$L" in body) + f"int {wave} = $wave; " * ("$W" in body) + body
    for word, text in (
        ("$L", lane),
        ("$W", wave),
        ("$sum", chance.choice(SUMS)),
        ("$test", chance.choice(TESTS)),
    ):
        body = body.replace(word, text)
    text = KERNEL.format("\n".join(code for call, code in HELPERS.items() if call in body), body)
    ways = {word: (texts[0], chance.choice(texts[1:])) for word, texts in WORDS.items()}
    twin, original = (re.sub(r"\$(\w+)", lambda word, i=i: ways[word[1]][i], text) for i in (0, 1))
    return chance.choice(["portable", "cdna"]), original, twin


def _lock_step(chance):
    values = [chance.choice(NEIGHBOURS).format(step) for step in (16, 8, 4, 2, 1)[chance.randrange(4) :]]
    frame = "__shared__ volatile int s[128]; s[t] = x; __syncthreads(); if (t < 32) { %s }"
    frame += " __syncthreads(); x = s[t];"
    steps = ("s[t] += %s;", "{ int y = %s; __syncwarp(); s[t] += y; __syncwarp(); }")
    return (KERNEL.format("", frame % " ".join(step % each for each in values)) for step in steps)


def in_one_file(sources):
    """Kernel `k0`, `k1` and so on, each in a namespace and with its own macros."""
    return "".join(
        f"namespace n{index} {{\n{source.replace('void k(', f'void k{index}(')}}}\n#undef FULL\n"
        for index, source in enumerate(sources)
    )


def simulate(launches):
    """The buffer after each launch, which is a source and a width."""
    numbers = {source: index for index, source in enumerate(dict(launches))}
    calls = "".join(f"launch(n{numbers[each]}::k{numbers[each]}, {width});" for each, width in launches)
    text = f'#include "simulator.h"\n{in_one_file(numbers)}int main() {{ {calls} }}'
    with tempfile.TemporaryDirectory() as folder:
        command = ["c++", "-w", "-fwrapv", "-I", Path(__file__).parent, "-xc++", "-", "-o", f"{folder}/run"]
        subprocess.run(command, input=text, text=True, check=True)
        output = subprocess.run([f"{folder}/run"], capture_output=True, check=True, timeout=300).stdout
    return dict(zip(launches, np.frombuffer(output, np.int32).reshape(-1, ITEMS).tolist(), strict=True))


def fixed(seed):
    target, original, _ = kernel(seed)
    return clfixer.fix(original, unsafe=True, target=target, language="hip")


def outcomes(seeds):
    found, pairs = {}, {}
    for seed in seeds:
        (target, original, twin), result = kernel(seed), fixed(seed)
        found[seed] = reason_not_to_run(result)
        # What is ported in part must still be right at 32 lanes.
        if target != "nvidia" and result.changed:
            pairs[seed] = [[(result.source, 32), (original, 32)]]
            pairs[seed] += [[(result.source, 64), (original, 32), (twin, 64)]] * (not found[seed])
        elif not found[seed]:
            pairs[seed] = [[(result.source, 32), (twin, 32)]]
    results = simulate(list(dict.fromkeys(run for each in pairs.values() for runs in each for run in runs)))
    for seed, each in pairs.items():
        are_same = [results[run] in map(results.get, references) for run, *references in each]
        found[seed] = (found[seed] or SAME) if all(are_same) else DIFFERS
    return found
