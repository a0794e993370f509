"""How time and memory grow when an input is ten times as large, in each of several ways."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from check_speed import CLFIXER, Cost, measure

FACTOR = 10
LOOP = "    for (uint j = 0; j < in[0]; j++) { out[j] += tile[j]; barrier(CLK_LOCAL_MEM_FENCE); }\n"
CAST = "    at += 4;\n    out[me] += ((global const uint4 *)(in + at))->x;\n"


def kernel(name: str, body: str) -> str:
    return f"""kernel void {name}(global uint *out, global const uint *in)
{{
    local uint tile[64];
    uint me = get_local_id(0), lane = me % 25;
    tile[me] = in[me];
    barrier(CLK_LOCAL_MEM_FENCE);
{body}
}}
"""


def statements(count: int) -> str:
    return "\n".join(
        f"    uint v{n} = (lane + {n % 50}) / 5;\n    if (in[{n}]) out[me + {n * 64}] = v{n} + tile[63 - me];"
        for n in range(count)
    )


def call_chain(depth: int) -> str:
    helpers = "".join(
        f"static uint f{n}(uint a) {{ return {f'f{n - 1}(a)' if n else 'a'} + a / 5; }}\n"
        for n in range(depth)
    )
    return helpers + kernel("k", f"    out[me] = f{depth - 1}(lane);")


# Each gives the files for a size, and a size large enough for start-up not to blur it.
SHAPES: dict[str, tuple[Callable[[int], list[str]], int]] = {
    "kernels in a file": (lambda size: ["".join(kernel(f"k{n}", statements(10)) for n in range(size))], 100),
    "files": (lambda size: [kernel(f"k{n}", statements(10)) for n in range(size)], 100),
    "fixes in one function": (lambda size: [kernel("k", statements(size))], 1000),
    "loops in one function": (lambda size: [kernel("k", LOOP * size)], 300),
    "casts in one function": (lambda size: [kernel("k", "    uint at = 0;\n" + CAST * size)], 300),
    "depth of calls": (lambda size: [call_chain(size)], 300),
}


def cost(sources: list[str], command: list[str]) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        for number, source in enumerate(sources):
            Path(folder, f"{number}.cl").write_text(source)
        words = [*CLFIXER, *command, "--target", "clvk-v3d", "--jobs", "1", "--no-cache", folder]
        return min(measure(words) for _ in range(2))


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    for command in (["check"], ["fix", "--diff"]):
        idle = cost([kernel("k", statements(1))], command)
        print(f"{command[0]}: start-up of {idle.seconds:.2f} s and {idle.megabytes:.0f} MB is taken off")
        for name, (files, usual) in SHAPES.items():
            small, large = (cost(files(size), command) for size in (usual, usual * FACTOR))
            seconds = [each.seconds - idle.seconds for each in (small, large)]
            megabytes = [each.megabytes - idle.megabytes for each in (small, large)]
            print(
                f"  {name:22} {usual:4} -> {usual * FACTOR:4}: {seconds[0]:5.2f} -> {seconds[1]:5.2f} s"
                f" ({seconds[1] / seconds[0]:4.1f}x), {megabytes[0]:3.0f} -> {megabytes[1]:3.0f} MB"
            )
