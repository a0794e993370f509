"""Generated programs that mix what the passes handle with loops, branches, calls and returns."""

import random

import numpy as np
import pytest
from lowered import ITEMS, assert_same, words

INTEGERS = ["char", "uchar", "short", "ushort", "uint", "ulong"]


class Generator:
    """Arithmetic is unsigned and every statement has one side effect, so each program is defined."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.loops = 0

    def place(self):
        index = f"({self.chance.choice('abc')} & 3)"
        shared = ["bytes[{} + 1]", "halves[{}]", "own[{}]", "grid[{}][b & 1]", "s.row[{}]", "tile[{}]"]
        return self.chance.choice([*"abc", "s.x", "s.y", "v.y", *shared]).format(index)

    def value(self, depth=2):
        pick = self.chance.choice
        if not depth:
            return pick([self.place(), self.place(), "table[a & 3]", str(pick([1, 3, 255, 65537]))])
        left, right = self.value(depth - 1), self.value(depth - 1)
        return pick(
            [
                f"(({pick(['uint', 'ulong'])}){left} {pick('+-*^')} (uint){right})",
                f"({pick(INTEGERS)}){left}",
                f"({left} {pick('/%')} {pick([3, 10, 100])})",
                f"({left} & 1 ? {right} : {self.place()})",
                f"({left} {pick(['<', '==', '&&'])} {right})",
            ]
        )

    def statement(self, depth):
        pick = self.chance.choice
        simple = [
            f"{self.place()} {pick(['=', '^=', '|='])} {self.value()};",
            f"{self.place()} = {self.value()};",
            f"s = mixed(s, {self.value(1)});",
            f"v = v.wxyz + (uchar4)((uchar){self.value(1)});",
            f"if (({self.value(1)} & 15) == 7) return {self.value(1)};",
        ]
        if not depth or self.chance.random() < 0.3:
            return pick(simple)
        first, second = self.block(depth - 1), self.block(depth - 1)
        self.loops += 1
        n, test, jump = f"n{self.loops}", self.value(1), pick(["break", "continue"])
        return pick(
            [
                f"if ({test} & 1) {first} else {second}",
                f"for ({pick(['long', 'uchar', 'int'])} {n} = 0; {n} < (seed & 3); {n}++) {first}",
                f"for (int {n} = 0; {n} < 3; {n}++) {{ if ({test} & 2) {jump}; {first} }}",
                f"switch ({test} & 3) {{ case 0: {first} case 2: {second} break; case 3: a ^= 5; }}",
            ]
        )

    def block(self, depth):
        return "{\n" + "\n".join(self.statement(depth) for _ in range(2)) + "}"

    def program(self):
        types = [self.chance.choice(INTEGERS) for _ in range(9)]
        return f"""
            typedef struct {{ {types[0]} x; {types[1]} y; {types[2]} row[4]; }} S;
            constant {types[3]} table[4] = {{1, 100, 77, 5}};
            S mixed(S s, uint by) {{ s.x ^= by; s.row[by & 3] = s.y; return s; }}
            ulong run(global uchar *bytes, global short *halves, local {types[4]} *tile, uint seed) {{
                {types[5]} a = seed; {types[6]} b = seed >> 8; {types[7]} c = seed >> 16;
                {types[8]} own[4] = {{a, b}}, grid[4][2] = {{{{c}}}};
                uchar4 v = as_uchar4(seed);
                S s = {{1, b}};
                {self.block(3)}
                return (ulong)a + b + c + s.x + s.y + s.row[a & 3] + own[b & 3] + grid[c & 3][1] + as_uint(v);
            }}
            kernel void k(global uchar *bytes, global short *halves, global ulong *sums) {{
                local {types[4]} tiles[{ITEMS}][4];
                size_t i = get_global_id(0);
                for (int at = 0; at < 4; at++) tiles[i][at] = at;
                sums[i] = run(bytes + 5 * i, halves + 5 * i, tiles[i], sums[i]);
                sums[i] += tiles[i][i & 3];
            }}"""


@pytest.mark.parametrize("seed", range(12))
def test_generated_programs(seed):
    arguments = [words(ITEMS * 2, seed), words(ITEMS * 3, seed + 1), words(ITEMS * 2, seed + 2)]
    # In wider groups, Debian's lavapipe runs such branching code wrongly. Mesa 26 does not.
    assert_same(Generator(seed).program(), arguments, group=1)


def test_a_return_from_nested_loops():
    source = """
        int find(global const uint *in, int n, uint wanted) {
            for (int y = 0; y < n; y++)
                for (int x = 0; x < n; x++) {
                    if (!in[x]) continue;
                    switch (in[y * n + x] & 63) { case 0: if (wanted & 1) return -x; break;
                    case 1: continue; }
                    if ((in[y * n + x] & 63) == wanted) return y * 100 + x;
                }
            return -1000;
        }
        kernel void k(global const uint *in, global int *out, int n) {
            out[get_global_id(0)] = find(in, n, get_global_id(0));
        }"""
    assert_same(source, [words(64), np.zeros(ITEMS, np.int32), np.int32(8)])
