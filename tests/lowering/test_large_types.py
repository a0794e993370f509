"""Large structs and arrays: the output does not grow with their size, and is right."""

import numpy as np
import pytest
from lowered import assert_same, lowered, words

from clfixer.lowering.ir.nodes import Unsupported

TYPES = """
    typedef struct { uchar b[N]; short c; } Bytes;
    typedef struct { float f[N / 4]; int c; } Floats;
    typedef union { uchar b[N]; uint c; } Either;
    #define IN(T) ((global const T *)in)
    #define OUT(T) ((global T *)out)
"""
CASES = {
    "copy": "Bytes a = IN(Bytes)[1]; a.b[n] = 1; OUT(Bytes)[1] = a; (void)a;",
    "odd size in a packed struct": """
        typedef struct { uchar b[N + 1]; } Odd;
        typedef struct __attribute__((packed)) { char tag; Either u; Odd odd; } Packed;
        OUT(Packed)->odd = IN(Odd)[1]; OUT(Packed)->u = *IN(Either);""",
    "zero fill": """
        uchar a[N] = {0}; float f[N / 4] = {1, [N / 4 - 1] = n};
        a[n] = 3; out[0] = a[n] + a[N - n]; out[1] = f[n - 1] + f[n] + f[N / 4 - n];""",
    "nested arrays": """
        short grid[N / 20][10] = {{1, 2}, [N / 20 - 1] = {[9] = n}};
        struct { char tag; int value; } rows[N / 8] = {{1, 2}, {3, n}};
        out[0] = grid[0][n] + grid[n][n] + grid[N / 20 - n][9]; out[1] = rows[n].value + rows[n + 1].tag;""",
    "literals": """
        Floats a = {{1, 2}, n};
        a = (Floats){.f[N / 4 - 1] = a.f[1], .c = a.c + 1};
        OUT(Floats)[0] = a; OUT(Floats)[1] = (Floats){0};""",
    "unions": "Either a = {.c = n}, b = {{1, 2}}; b.b[n] = a.c; OUT(Either)[0] = a; OUT(Either)[1] = b;",
    "calls": """
        Floats next(Floats a, uint n) { a.c += n; return a; } @
        Floats a = *IN(Floats); out[0] = next(a, n).c - a.c; OUT(Floats)[1] = a;""",
    "values": """
        int at = 0; Floats a;
        OUT(Floats)[at++] = a = n ? IN(Floats)[n++] : IN(Floats)[0];
        OUT(Floats)[1].c = ({ at += n; a; }).c + at;""",
    "an index that the copy overwrites": """
        Floats a; a.c = n; a = IN(Floats)[a.c]; OUT(Floats)[0] = a;""",
    "local memory": "local Bytes tile; tile = IN(Bytes)[n]; OUT(Bytes)[0] = tile;",
    "constant memory": """
        constant Bytes table[2] = {{{1}, 2}, {{[N / 2] = 3}, 4}}; constant int few[N / 4] = {5, 6}; @
        OUT(Bytes)[1] = table[n]; out[0] = few[n] + few[n + 1];""",
    "sizes": "size_t seen[N / 4] = {7}; seen[n] = n; out[0] = seen[n - 1] + seen[n] + seen[n + 1];",
    "null pointers": """
        global const uint *rows[N / 4] = {in};
        out[0] = rows[n - 1][1]; out[1] = rows[n] == 0;""",
    "rows of null pointers": """
        global const uint *rows[2][N / 4] = {{in}, {0, in + 1}};
        out[0] = rows[n][1][1]; out[1] = rows[0][n] == 0;""",
    "a call of a kernel": """
        kernel void last(global uint *out, Floats a) { *out = a.c + 1; } @ last(out, *IN(Floats));""",
    "the left of a comma": "out[0] = (*IN(Floats), n); out[1] = (n++, IN(Floats)[1]).c;",
}


def kernel(name, size):
    above, _, body = CASES[name].rpartition("@")
    signature = "kernel void k(global const uint *in, global uint *out, uint n)"
    return f"#define N {size}\n{TYPES} {above} {signature} {{ {body} }}"


@pytest.mark.parametrize("name", CASES)
def test_the_output_does_not_grow(name):
    assert len(lowered(kernel(name, 1_000_000))) < 1.1 * len(lowered(kernel(name, 1_000)))


def test_a_short_array_of_bytes_is_copied_in_a_loop_too():
    fixed = assert_same(kernel("copy", 100), [words(60), words(60, 1), np.uint32(1)], items=1)
    assert len(fixed) < 1.1 * len(lowered(kernel("copy", 1_000)))


@pytest.mark.parametrize("members", ["struct { uchar a, b; } pairs[200];", "bool flags[400];"])
def test_many_small_members_are_copied_in_a_loop_too(members):
    source = f"typedef struct {{ {members} }} S; kernel void k(global S *p) {{ p[1] = p[0]; }}"
    assert len(lowered(source)) < len(lowered(kernel("copy", 1_000)))


@pytest.mark.parametrize("name", CASES)
def test_the_result_is_the_originals(name):
    assert_same(kernel(name, 1_000), [words(600), words(600, 1), np.uint32(1)], items=1)


@pytest.mark.parametrize(("type", "value"), [("Bytes", "a.b[n] + a.b[999]"), ("Floats", "as_uint(a.f[n])")])
def test_a_kernel_argument(type, value):
    source = (
        f"{TYPES} kernel void k(global uint *out, {type} a, uint n) {{ out[0] = {value}; out[1] = a.c; }}"
    )
    padding = 2 if type == "Bytes" else 0
    small, large = (f"#define N {size + padding}\n{source}" for size in (1_000, 1_000_000))
    argument = np.frombuffer(words(251).tobytes(), "V1004")[0]
    fixed = assert_same(small, [words(2), argument, np.uint32(7)], items=1)
    assert len(lowered(large)) < 1.1 * len(fixed)


BESIDE_A_POINTER = {
    # Left whole, the initialiser passes the compile test and gives wrong values.
    "whole": "Held a = {in, {{2}}}, b; b = a; out[200] = b.from[n]; *OUT(Floats) = b.floats;",
    "member": "Held a; a.from = in; a.floats = IN(Floats)[n]; OUT(Floats)[0] = a.floats; out[0] = a.from[n];",
    "listed member": "Held a = {in, *IN(Floats)}; out[0] = a.from[n] + a.floats.c;",
    "array": "Held a[2] = {{in}, {in, {.c = n}}}; out[0] = a[0].from[n] + a[0].floats.c + a[1].floats.c;",
}


@pytest.mark.parametrize("name", BESIDE_A_POINTER)
def test_a_struct_beside_a_pointer_is_split_up_to_a_limit(name):
    source = f"""{TYPES} typedef struct {{ global const uint *from; Floats floats; }} Held;
        kernel void k(global const uint *in, global uint *out, uint n) {{ {BESIDE_A_POINTER[name]} }}"""
    assert_same(f"#define N 520\n{source}", [words(300), words(300, 1), np.uint32(1)], items=1)
    with pytest.raises(Unsupported, match="holds a pointer"):
        lowered(f"#define N 100000000\n{source}")
