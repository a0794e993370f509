"""Functions that read unset variables, each with a twin that clears every byte of them first."""

import random

import numpy as np
from running import run_kernel

import clfixer
from unsafe_fixes import DIFFERS, MISSED, SAME, reason_not_to_run

ITEMS = 8
TYPES = """typedef struct { char tag; int sum; } Pair;
typedef struct { int4 lanes; Pair inner[2]; } Nest;
typedef union { uchar low; int all[2]; } Either;
typedef int Row[3];
enum Level { LOW = 1, HIGH };
void clear(void *bytes, int count) { while (count--) ((char *)bytes)[count] = 0; }
"""
# A type, what follows the name, and the parts to update and read.
SHAPES = [
    *(
        (name, "", [""])
        for name in ("int", "uint", "short", "uchar", "long", "float", "size_t", "enum Level")
    ),
    *(("int4", "", [".x", ".w"]), ("float2", "", [".s1"]), ("uchar8", "", [".s7", ".lo.y"])),
    *(("int", "[4]", ["[n & 3]", "[3]"]), ("float", "[2][3]", ["[1][2]", "[n & 1][0]"])),
    *(("int2", "[3]", ["[2].y", "[0].x"]), ("Row", "", ["[2]"]), ("Pair", "", [".sum", ".tag"])),
    *(("Pair", "[2]", ["[1].sum"]), ("Nest", "", [".lanes.z", ".inner[1].sum"]), ("Either", "", [".all[1]"])),
]
DECLARATIONS = [
    *["{type} {name};"] * 4,
    "{type} {name} /* sum */ ;",
    "{type} {name}, {other};",
    "{type} {other}, {name};",
    "private {type}\n {name};",
    "{type} {name} __attribute__((aligned(16)));",
    "DECLARE({type}, {name});",
]
UPDATES = [
    "{0} += n;",
    "for (int i = 0; i < 3; i++) {0} += n + i;",
    "if (n & 1) {0} += 2; else {0} -= 1;",
    "{0} -= n; {0} *= 3;",
    "{{ int i = 0; do {0} += i; while (++i < n); }}",
]
SCALAR_UPDATES = ["if (n > 3) {0} = n;", "{0} = {0} + n;", "if (n & 2) {0} = 1; else r++;"]
FRAMES = [
    *["{declare} {use}"] * 10,
    "for (int j = 0; j < 3; j++) {{ {declare} {use} }}",
    "if (n != 2) {{ {declare} {use} }}",
    "{declare} for (int j = 0; j < 2; j++) {{ {use} }}",
    "switch (n & 1) {{ case 0: r++; default: {{ {declare} {use} }} }}",
    "switch (n & 1) {{ {declare} default: {use} }}",
    "if (n == 5) goto skip{id}; {declare} r++; skip{id}: {use}",
]


def function(seed):
    """The original and its twin."""
    chance, bodies = random.Random(seed), ["", ""]
    for index in range(chance.randint(1, 3)):
        (type, suffix, parts), name, frame = chance.choice(SHAPES), f"v{index}", chance.choice(FRAMES)
        declare = chance.choice(DECLARATIONS).format(type=type, name=name + suffix, other=f"w{index}")
        updates = UPDATES + SCALAR_UPDATES * (parts == [""])
        use = chance.choice(updates).format(name + chance.choice(parts))
        use += "".join(f" r = r * 3 + (long){name}{part};" for part in parts)
        bodies[0] += frame.format(declare=declare, use=use, id=index) + "\n"
        # A jump may pass over the declaration, so the twin has it before.
        cleared = f"{declare} clear(&{name}, sizeof {name});"
        is_passed = "goto" in frame or "{declare} default" in frame
        twin = frame.format(declare="" if is_passed else cleared, use=use, id=index)
        bodies[1] += cleared * is_passed + twin + "\n"
    return [f"long f(int n)\n{{\nlong r = 0;\n{body}return r;\n}}\n" for body in bodies]


HEAD = "#define DECLARE(type, name) type name\n" + TYPES


def kernel(seed):
    return HEAD + function(seed)[0] + "kernel void k(global long *v) { v[0] = f(v[0]); }\n"


def fixed(seed):
    return clfixer.fix(kernel(seed), unsafe=True, select=["uninitialized-variable", "syntax-error"])


def outcomes(seeds):
    results = {seed: fixed(seed) for seed in seeds}
    found = {seed: reason_not_to_run(result) for seed, result in results.items()}
    # clang does not warn of every variable that a loop may leave unset.
    found |= {
        seed: MISSED
        for seed, result in results.items()
        if not found[seed]
        and len({each.message for each in result.fixed}) < function(seed)[1].count("clear(")
    }
    ready = [seed for seed, reason in found.items() if not reason]
    functions = []
    for seed in ready:
        functions += [results[seed].source.removeprefix(HEAD).rpartition("kernel")[0], function(seed)[1]]
    # Each call finds the stack full of junk.
    text = "void soil() { volatile char junk[1024]; for (int i = 0; i < 1024; i++) junk[i] = 90; }\n"
    text += "".join(each.replace("long f(", f"long f{index}(") for index, each in enumerate(functions))
    calls = "".join(f"soil(); *v++ = f{index}(n);" for index in range(len(functions)))
    text += f"kernel void k(global long *v) {{ for (int n = 0; n < {ITEMS}; n++) {{ {calls} }} }}"
    (values,) = run_kernel(HEAD + text, "k", [np.zeros((ITEMS, len(ready), 2), np.int64)], 1)
    is_same = (values[..., 0] == values[..., 1]).all(axis=0)
    return found | {seed: SAME if same else DIFFERS for seed, same in zip(ready, is_same, strict=True)}
