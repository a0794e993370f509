"""Random kernels, run on PoCL with a log in place of each barrier: where logs differ, the rule must speak."""

import random
from itertools import count

import numpy as np
from running import run_kernel

import clfixer

PROGRAMS = 60
GROUP = 8
SIZE = f"__attribute__((reqd_work_group_size({GROUP}, 1, 1)))"


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = count(1)

    def value(self, depth=0):
        pick = self.random.choice
        if depth > 1 or self.random.random() < 0.45:
            return pick(["a", "b", "*p", "n", "1", "2", "8", "l", "a", "b", "n", "g"])
        left, right = self.value(depth + 1), self.value(depth + 1)
        forms = [
            f"{left} {operator} {right}" for operator in ("+", "-", "*", "<", ">=", "==", "&", "&&", "||")
        ]
        forms += [f"{left} / 8", f"{left} % 8", f"{left} >> 2", f"{left} ? {right} : 1"]
        return f"({pick(forms)})"

    def statement(self, depth, jumps):
        kind = self.random.choice("ssawwjiiielc" if depth < 3 else "sawj")
        if kind == "s":
            return f"{self.random.choice(['a', 'b', '*p'])} = {self.value()};"
        if kind == "a":
            return f"{self.random.choice('ab')} += {self.value(1)};"
        if kind == "w":
            return f"WAIT({next(self.numbers)});"
        if kind == "j":
            return f"if ({self.value()}) {self.random.choice(jumps)};"
        if kind == "l":
            i = f"i{next(self.numbers)}"
            body = self.block(depth, ["return", "break", "continue"])
            return f"for (uint {i} = 0; {i} < ({self.value(1)} & 3); {i}++) {body}"
        if kind == "c":
            first, second = (self.block(depth, [*jumps, "break"]) for _ in range(2))
            return f"switch ({self.value()}) {{ case 1: {first} case 2: {second} }}"
        otherwise = f" else {self.block(depth, jumps)}" if kind == "e" else ""
        return f"if ({self.value()}) {self.block(depth, jumps)}{otherwise}"

    def block(self, depth, jumps):
        return f"{{ {' '.join(self.statement(depth + 1, jumps) for _ in range(self.random.randint(1, 2)))} }}"


def functions(seed):
    writer = Writer(seed)
    start = "uint l = get_local_id(0), g = get_global_id(0), a = 1, b = n;"
    return f"""
void inner{seed}(global uint *log, uint n, uint *p) {{ {start} {writer.block(1, ["return"])} }}
void outer{seed}(global uint *log, uint n) {{
    {start} uint c = 0, *p = &c;
    {writer.block(0, ["return"])} inner{seed}(log, a, p); if ({writer.value()}) WAIT(99);
}}"""


def is_flagged(seed):
    kernel = f"kernel {SIZE} void k(global uint *log, uint n) {{ outer{seed}(log, n); }}"
    source = f"#define WAIT(site) barrier(CLK_LOCAL_MEM_FENCE)\n{functions(seed)}\n{kernel}"
    return bool(clfixer.check(source, select=["barrier-divergence"]).findings)


def diverging(seeds):
    """Each work-group has another `n`."""
    calls = "".join(
        f"outer{seed}(log + get_global_id(0) * {len(seeds)} + {at}, n);" for at, seed in enumerate(seeds)
    )
    source = f"""#define WAIT(site) *log = *log * 101 + site\n{"".join(map(functions, seeds))}
kernel void k(global uint *log) {{ uint n = get_group_id(0) * 5 % 12; {calls} }}"""
    log = np.zeros((12, GROUP, len(seeds)), np.uint32)
    (log,) = run_kernel(source, "k", [log], 12 * GROUP, GROUP)
    return {
        seed for seed, differs in zip(seeds, (log != log[:, :1]).any(axis=(0, 1)), strict=True) if differs
    }


def test_every_kernel_that_diverges_is_flagged():
    seeds = range(PROGRAMS)
    faulty, flagged = diverging(seeds), set(filter(is_flagged, seeds))
    assert len(faulty) > PROGRAMS / 4
    assert faulty <= flagged
    assert len(flagged - faulty) < (PROGRAMS - len(faulty)) / 2
