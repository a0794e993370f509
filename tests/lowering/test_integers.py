"""8-, 16- and 64-bit integers: every operation by itself, and generated mixtures."""

import random

import numpy as np
import pytest
from lowered import ITEMS, assert_same, lowered, words

from clfixer import replay

NARROW = ["char", "uchar", "short", "ushort"]
WIDE = ["long", "ulong"]
ALL = [*NARROW, "int", "uint", *WIDE]
SLOT = 64
"""Bytes for each result."""

PUT = "".join(
    f"__attribute__((overloadable)) void put(global uchar *p, {type} x) {{ *(global {type} *)p = x; }}\n"
    for type in (scalar + lanes for scalar in ALL for lanes in ("", "2", "4", "8", "16"))
)

# Of a, b, c of type T. Divisors are never 0, and never -1 under the least value.
OPERATIONS = """
    a + b; a - b; a * b; -a; ~a; a & b; a | b; a ^ b; a << b; a >> b; a << 3; a >> 5; a / DIVISOR;
    a % DIVISOR;
    a / (T)(8); a % (T)(16); a / (T)(7); a < b; a <= b; a > b; a >= b; a == b; a != b; !a; a && b; a || b;
    c ? a : b; abs(a); abs_diff(a, b); add_sat(a, b); sub_sat(a, b); hadd(a, b); rhadd(a, b); min(a, b);
    max(a, b); clamp(a, min(b, c), max(b, c)); clz(a); popcount(a); mul_hi(a, b); mad_hi(a, b, c);
    mad_sat(a, b, c); rotate(a, b); bitselect(a, b, c); select(a, b, c); (d = a, d += b); (d = a, d *= b);
    (d = a, d >>= 2); (d = a, d++); (d = a, --d); (d = a, d %= DIVISOR)
"""


def kernel(type, expressions, prologue=""):
    stores = "".join(f"put(row + {at * SLOT}, {each});\n" for at, each in enumerate(expressions))
    return f"""{PUT}
        typedef {type} T;
        #define DIVISOR (b == (T)(0) || b == (T)(-1) ? (T)(3) : b)
        kernel void k(global const T *in, global uchar *out) {{
            int i = get_global_id(0);
            global uchar *row = out + i * {len(expressions) * SLOT};
            T a = in[3 * i], b = in[3 * i + 1], c = in[3 * i + 2], d;
            {prologue}
            {stores}
        }}"""


def check(type, expressions, prologue="", seed=0):
    out = np.zeros(ITEMS * len(expressions) * SLOT // 4, np.uint32)
    assert_same(kernel(type, expressions, prologue), [words(ITEMS * 48, seed), out])


@pytest.mark.parametrize("type", [*NARROW, *WIDE, "char4", "uchar2", "ushort4", "short8", "long2"])
def test_operations(type):
    expressions = [each.strip() for each in OPERATIONS.split(";")]
    if type == "long":
        # Overflow is undefined.
        expressions = [
            each for each in expressions if not any(sign in each for sign in "+-*") or "(T)" in each
        ]
    check(type, expressions)


@pytest.mark.parametrize("type", [*NARROW, *WIDE, "uchar4", "long2"])
def test_conversions(type):
    lanes = type.lstrip("acghilnorstu")
    expressions = [f"convert_{to}{lanes}{sat}(a)" for to in ALL for sat in ("", "_sat")]
    expressions += [f"as_uint{lanes}(convert_float{lanes}{mode}(a))" for mode in ("", "_rtz", "_rtp", "_rtn")]
    expressions += [f"convert_{type}_sat{mode}(f)" for mode in ("", "_rte", "_rtp", "_rtn")]
    expressions += [f"convert_{type}_sat(convert_{given}{lanes}(w))" for given in ("int", "uint")]
    prologue = f"""
        int{lanes} w = ((global const int{lanes} *)in)[i];
        float{lanes} f = convert_float{lanes}(w >> 8) * as_float((112 + i) << 23);"""
    check(type, expressions, prologue)


def test_reinterpreting_and_vector_built_ins():
    expressions = """
        as_uint2(a); as_ushort4(a); as_long(a); as_char8(as_ulong(b)); as_short(a.hi.lo);
        as_uchar2(as_short(b.s70));
        as_uchar16((uint4)(as_uint2(a), as_uint2(b))); as_ulong2((uchar16)(a, b)); any(as_char8(a));
        all(as_char2(a.s01));
        any(as_long2((uchar16)(b, c))); shuffle(a, b); shuffle2(a, b, c.lo); upsample(a, b);
        upsample(as_char8(a), b);
        upsample(as_short4(a), as_ushort4(b)); upsample(as_int2(a), as_uint2(b)); (a.s012 + b.s567).zyxx;
        (d = a, d.odd += b.even, d); (d = a, d.s3 = 300, d); (uchar8)(as_uint2(a).x);
        (ulong4)(as_ulong(a), 1, (ulong2)(a.s0)).wzxy;
        ((long3)(as_long(a), as_long(b), 5) >> 7).zyxx; as_uchar4(a.s123).xy"""
    check("uchar8", [each.strip() for each in expressions.split(";")])


def generated(random, depth):
    if not depth:
        return random.choice(
            ["v0", "v1", "v2", "v3", str(random.choice([1, 7, 255, 256, 65535, 2**31, 2**40 + 3]))]
        )
    a, b, c = (generated(random, depth - 1) for _ in range(3))
    type = random.choice(ALL)
    safe = random.choice(["uint", "ulong"])
    return random.choice(
        [
            f"({type})({a})",
            f"convert_{type}_sat({a})",
            f"({type})(({safe})({a}) {random.choice('+-*')} ({safe})({b}))",
            f"({a} {random.choice(['&', '|', '^', '<', '>=', '=='])} {b})",
            f"(({type})({a}) >> ({b} & 31))",
            f"({a} {random.choice('/%')} (({type})({b}) & 63 | 1))",
            f"({a} ? {b} : {c})",
            f"{random.choice(['min', 'add_sat', 'rotate', 'mul_hi', 'hadd'])}(({type})({a}), ({type})({b}))",
        ]
    )


@pytest.mark.parametrize("seed", range(6))
def test_generated_expressions(seed):
    chance = random.Random(seed)
    prologue = "".join(
        f"{chance.choice(ALL)} v{at} = {each};" for at, each in enumerate(["a", "b", "c", "a >> 20"])
    )
    check("ulong", [generated(chance, 3) for _ in range(8)], prologue, seed)


def test_tables_structs_switches_and_arguments():
    source = """
        typedef struct { uchar tag; short delta; long total; char flag; } Entry;
        typedef struct { uchar r, g, b; } Colour;
        constant Entry entries[3] = {{1, -2, -(1L << 40), true}, {200, 300}, {.total = 7, .tag = 9}};
        constant char signs[] = "\\x80\\x7f\\xff";
        short twice(char x) { return x * 200; }
        kernel void k(global long *out, uchar u, char s, short h, uchar2 pair, short4 four, Colour
            colour, long big, Entry given) {
            size_t i = get_local_id(0);
            Entry e = i & 4 ? given : entries[i % 3];
            const uchar primes[5] = {2, 3, 5, 7, 251};
            long sum = u + s * 3 + twice(h) + pair.y + four.w + colour.b * colour.r + signs[i & 3] +
                primes[i % 5];
            switch (e.total) { case 7: sum += 1; break; case -(1L << 40): sum += 2; default: sum += 4; }
            switch (e.tag) { case 200: sum += 8; break; case 1: sum += 16; break; case 9: sum += 32; }
            for (uchar wraps = 250; wraps != 3; wraps++) sum += wraps;
            out[i] = sum + big + e.delta + e.flag;
        }"""
    entry = np.array([5, -77], np.int16).tobytes() + bytes(4) + np.array([-9, 1], np.int64).tobytes()
    scalars = [np.uint8(200), np.int8(-100), np.int16(-30000), b"\x01\xfe", np.int16([1, 2, 3, -4]).tobytes()]
    assert_same(
        source, [np.zeros(32, np.int64), *scalars, b"\x81\x02\xf3", np.int64(-(2**50)), entry], 32, 32
    )


COUNTING = """
    kernel void k(global const uint *in, global uint *out, long offset, long n) {
        long first = get_global_id(0) * n;
        for (long i = first; i < first + n; i++)
            out[i] = in[offset + i] %s;
    }"""


@pytest.mark.parametrize("small_indices", [False, True])
def test_indices(small_indices):
    arguments = [words(400), np.zeros(ITEMS * 3, np.uint32), np.int64(5), np.int64(3)]
    fixed = assert_same(COUNTING % "", arguments, small_indices=small_indices)
    assert ("less64" in fixed) != small_indices


def test_an_index_that_is_also_a_value_keeps_its_bits():
    assert "less64" in lowered(COUNTING % "+ (i * i >> 32)", small_indices=True)


@pytest.mark.parametrize("type", [*NARROW, *WIDE])
def test_compound_assignment_with_a_float(type):
    """In a variable, in memory and in a lane. Each result fits the type, and a signed one may be negative."""
    start = "(T)(a & 31) + 8" if type[0] == "u" else "(T)(a & 63) - 32"
    places = ["d", "*(global T *)(row + 32)", "v.y"]
    updates = ["*= 0.5f", "/= 0.25f", "+= 1.75f", "-= 2.5f"]
    steps = [f"({place} = {start}, {place} {update})" for place in places for update in updates]
    mixed = [f"(f = 3, f {operator}= a | 1, as_uint(f))" for operator in "+-*"]
    whole = ["(d = a, d *= 0.25f)"] if type in WIDE else []
    check(type, [*steps, *mixed, *whole], f"{type}2 v = 0; float f;")


@pytest.mark.parametrize("count", [63, 65])
def test_small_arguments_beyond_the_push_constants_are_padded(count):
    source = f"""typedef struct {{ short h[{count}]; }} Taps;
        kernel void k(global int *out, char c, Taps taps, ushort u) {{
            out[get_global_id(0)] = taps.h[get_global_id(0) % {count}] + taps.h[{count - 1}] * c + u;
        }}"""
    taps = words(count).astype(np.int16).tobytes()
    arguments = [np.zeros(ITEMS, np.int32), np.int8(-3), taps, np.uint16(50000)]
    assert_same(source, arguments, options="-O0", padded_arguments=True)


def test_a_device_with_small_integers_keeps_them_only_outside_structs():
    plain = """float at(global const uchar *p, int i) { if (i & 1) return p[i]; else return p[2 * i + 1]; }
        kernel void k(global const uchar *in, global uchar *out) {
            out[get_global_id(0)] = at(in, get_global_id(0));
        }"""
    members = """typedef struct __attribute__((packed)) { char4 v; char c; } S;
        kernel void k(global const S *in, global S *out) {
            out[get_global_id(0)].v = in[get_global_id(0)].v + in->c;
        }"""
    plan = {"options": "-O0", "target": "clvk-v3d-pi5", "opaque_idioms": True, "plain_small_data": True}
    kept, emulated = (assert_same(each, [words(128), words(128, 1)], **plan) for each in (plain, members))
    assert "atomic_and" not in kept
    assert "atomic_and" in emulated


def test_halves_are_kept_where_a_device_with_small_integers_is_lowered_as_one_without():
    source = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        typedef struct { half scale; char level; } Block;
        kernel void k(global const Block *in, global half *out) {
            int i = get_global_id(0);
            out[2 * i] = in[i].scale * in[i].level;
            out[2 * i + 1] = as_half((ushort)(as_ushort(in[i].scale) ^ 0x8000));
        }"""
    blocks = np.zeros(ITEMS, np.dtype([("scale", "f2"), ("level", "i1")], align=True))
    blocks["scale"], blocks["level"] = np.arange(ITEMS) / 4, np.arange(ITEMS) % 9 - 4
    wanted = np.stack([blocks["scale"] * blocks["level"], -blocks["scale"]], axis=1)
    fixed = lowered(source, "-O0", "clvk-v3d-pi5", opaque_idioms=True, plain_small_data=True)
    # PoCL has no `half` arithmetic, so a copy stands in for the original.
    copy = f"""constant ushort wanted[] = {{{", ".join(map(str, wanted.view(np.uint16).ravel()))}}};
        kernel void k(global const uint *in, global ushort2 *out) {{
            out[get_global_id(0)] = vload2(get_global_id(0), wanted);
        }}"""
    arguments = [blocks.view(np.uint32), np.zeros(ITEMS, np.uint32)]
    verdict = replay.compare(copy, fixed, "k", arguments, ITEMS, options="-O0", target="clvk-v3d-pi5")
    assert verdict.matches, verdict.reason


def test_structs_of_whole_words_become_words_on_a_device_with_small_integers():
    source = """typedef struct { uchar tag; uint value; } Item;
        kernel void k(global Item *items, Item first) { items[get_global_id(0)].tag += first.tag; }"""
    arguments = [words(2 * ITEMS), words(2).tobytes()]
    fixed = assert_same(source, arguments, options="-O0", target="clvk-v3d-pi5", opaque_idioms=True)
    assert "k(__global uint *items, uint2 first)" in fixed
