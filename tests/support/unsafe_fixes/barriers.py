"""Kernels that lack barriers or have them in branches, held against a NumPy model that runs in lock step.

A statement is a tuple. Its expressions mean the same in OpenCL C and in Python.
"""

import random

import numpy as np
import pyopencl as cl
from running import build, queue

import clfixer
from unsafe_fixes import DIFFERS, SAME, reason_not_to_run

SIZE, N = 32, 3
OWN = ["l", "l", "31 - l", "l ^ 5"]
OTHERS = ["l ^ 1", "(l + 1) % 32", "(l + 31) % 32", "31 - l", "l >> 1", "0", "31", "(l + i + 1) % 32", "l"]
VALUES = ["x", "x + l", "x * 3 + 1", "x ^ i", "x + y"]
VARYING = ["l < 16", "l % 2 == 0", "l >= 8", "l == 0", "y < 9", "l > i"]
UNIFORM = ["n > 2", "n == 1", "i == 1", "i < 2"]
HELPERS = """uint get(local uint *p, uint at) { return p[at]; }
void put(local uint *p, uint at, uint value) { p[at] = value; }
"""
KERNEL = """__attribute__((reqd_work_group_size(32, 1, 1))) kernel void k(global uint *v, uint n)
{
    local uint a[32], b[32];
    uint l = get_local_id(0), x = v[l], y = l, i = 0;
    a[l] = x; b[l] = l;
    barrier(CLK_LOCAL_MEM_FENCE);
%s
    v[l] = x + 7 * y + 11 * a[l] + 13 * b[l];
}
"""


def statements(seed):
    """Even seeds leave barriers out. Odd ones have them all, also in branches that only some take."""
    chance = random.Random(seed)
    pick, chance_of_barrier = chance.choice, 1 if seed % 2 else chance.choice([0, 0.4])

    def block(length, is_varying=False, is_in_loop=False, depth=0):
        found = []
        for _ in range(length):
            kind = pick(["load", "store"] * 3 + ["if", "if", "for", "private", "jump"][: 5 * (depth < 2)])
            if kind == "load":
                found.append(("load", pick("ab"), pick(OTHERS), chance.random() < 0.2))
            elif kind == "store":
                found.append(("store", pick("ab"), pick(OWN), pick(VALUES), chance.random() < 0.2))
            elif kind == "if":
                test = pick(VARYING * (1 + 2 * (seed % 2)) + UNIFORM)
                inside = (is_varying or test in VARYING, is_in_loop, depth + 1)
                then = block(chance.randint(1, 3), *inside)
                found.append(("if", test, then, block(1, *inside) if chance.random() < 0.1 else []))
            elif kind == "for" and not is_in_loop:
                body = block(chance.randint(2, 4), is_varying, True, depth + 1)
                jumps = [("jump", pick(UNIFORM), "continue"), ("private", "y + 1")] * (chance.random() < 0.3)
                body += jumps
                found.append(("for", pick(["2", "3", "n"]), body))
            elif kind == "jump" and is_in_loop:
                found.append(("jump", pick(UNIFORM * 3 + VARYING), pick(["break", "continue"])))
            else:
                found.append(("private", pick(["y + 1", "y ^ x % 4", "y + i"])))
            if (
                kind in ("load", "store")
                and chance.random() < chance_of_barrier
                and (seed % 2 or not is_varying)
            ):
                found.append(("barrier",))
        return found

    found = block(chance.randint(3, 6))
    if seed % 2:
        found.insert(pick([0, len(found)]), ("if", pick(VARYING), block(2, True, False, 2), []))
    return found


def _text(block):
    return "\n".join(map(_line, block))


def _line(statement):
    match statement:
        case "load", array, index, is_call:
            return f"x = x * 5 + get({array}, {index});" if is_call else f"x = x * 5 + {array}[{index}];"
        case "store", array, index, value, is_call:
            return f"put({array}, {index}, {value});" if is_call else f"{array}[{index}] = {value};"
        case "if", test, then, otherwise:
            return f"if ({test}) {{\n{_text(then)}\n}}" + f" else {{\n{_text(otherwise)}\n}}" * bool(
                otherwise
            )
        case "for", trips, body:
            return f"for (uint i = 0; i < {trips}; i++) {{\n{_text(body)}\n}}"
        case "jump", test, word:
            return f"if ({test}) {word};"
        case "private", value:
            return f"y = {value};"
    return "barrier(CLK_LOCAL_MEM_FENCE);"


def in_lock_step(block, data):
    """What the kernel leaves in its buffer if all work-items finish each statement before the next."""
    ids = np.arange(SIZE, dtype=np.uint32)
    state = {
        "l": ids,
        "x": data.copy(),
        "y": ids.copy(),
        "i": ids * 0,
        "n": N,
        "a": data.copy(),
        "b": ids.copy(),
    }

    def value(expression):
        return np.broadcast_to(eval(expression, {}, state), SIZE)

    def run(block, active, looping):
        for statement in block:
            match statement:
                case "load", array, index, _:
                    state["x"][active] = value(f"x * 5 + {array}[{index}]")[active]
                case "store", array, index, stored, _:
                    state[array][value(index)[active]] = value(stored)[active]
                case "private", stored:
                    state["y"][active] = value(stored)[active]
                case "if", test, then, otherwise:
                    holds = value(test)
                    active = run(then, active & holds, looping) | run(otherwise, active & ~holds, looping)
                case "jump", test, word:
                    looping &= ~(active & value(test) & (word == "break"))
                    active = active & ~value(test)
                case "for", trips, body:
                    inside, state["i"][active] = active.copy(), 0
                    while (inside := inside & value(f"i < {trips}")).any():
                        run(body, inside.copy(), inside)
                        state["i"][inside] += 1
                    state["i"][:] = 0
        return active

    run(block, np.ones(SIZE, bool), None)
    return value("x + 7 * y + 11 * a[l] + 13 * b[l]")


def kernel(seed):
    return HELPERS + KERNEL % _text(statements(seed))


def fixed(seed):
    return clfixer.fix(
        kernel(seed), unsafe=True, select=["missing-barrier", "barrier-divergence", "syntax-error"]
    )


def outcomes(seeds):
    data = np.random.default_rng(0).integers(0, 1000, SIZE, np.uint32)
    results = {seed: fixed(seed) for seed in seeds}
    found = {seed: reason_not_to_run(result) for seed, result in results.items()}
    sources = {seed: results[seed].source for seed, reason in found.items() if not reason}
    text = "".join(
        each.removeprefix(HELPERS).replace("void k(", f"void k{seed}(") for seed, each in sources.items()
    )
    program = build(HELPERS + text, "-cl-opt-disable")
    for seed in sources:
        buffer, result = (
            cl.Buffer(queue().context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data),
            np.empty_like(data),
        )
        cl.Kernel(program, f"k{seed}")(queue(), (SIZE,), (SIZE,), buffer, np.uint32(N))
        cl.enqueue_copy(queue(), result, buffer)
        found[seed] = SAME if np.array_equal(result, in_lock_step(statements(seed), data)) else DIFFERS
    return found
