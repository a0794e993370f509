"""Built-ins and idioms that span lanes or touch memory, with PoCL as the reference.

A snippet is statements that end with a `uint` expression. It sees the words `x`, `y` and `z`, the buffer
`in`, the work-item `i`, and 128 bytes of its own at `mine`.
"""

from itertools import product

import numpy as np
from builtin_models import INTEGERS, SIZES
from lowered import ITEMS, lowered, words

from clfixer import replay

_ROW = 48
"""Words of output for each snippet and work-item: `mine`, then the value."""
_BITS = {**SIZES, **{f"u{name}": bits for name, bits in SIZES.items()}, "float": 32}


def _unsigned(name):
    return "uint" if name == "float" else f"u{name.removeprefix('u')}"


def _loaded(name, lanes, row=0):
    return f"((global const {name}{lanes} *)in)[i + {row}]"


def _digest(name, lanes, value):
    """A `uint` that depends on each lane."""
    parts = [f"r.s{lane:x}" for lane in range(int(lanes))] if lanes else ["r"]
    parts = [f"as_uint({part})" if name == "float" else f"(uint){part}" for part in parts] + (
        [f"(uint)({part} >> 32)" for part in parts] if "long" in name else []
    )
    terms = " + ".join(f"{part} * {2 * at + 1}u" for at, part in enumerate(parts))
    return f"{name}{lanes} r = {value}; {terms}"


def _counts(name, counts=("2", "4", "8", "16")):
    return [lanes for lanes in counts if lanes != "16" or "long" not in name]


def shuffles(name):
    snippets = []
    for given, lanes in product(_counts(name), repeat=2):
        a, b, type = _loaded(name, given), _loaded(name, given, 1), _unsigned(name) + lanes
        beyond = [22 + 23 * lane % 200 for lane in range(int(lanes))]
        literals = (tuple(beyond), tuple(lane % int(given) for lane in beyond))
        for mask in (_loaded(_unsigned(name), lanes, 2), *(f"({type}){each}" for each in literals)):
            calls = f"shuffle({a}, {mask})", f"shuffle2({a}, {b}, {mask})"
            snippets += [_digest(name, lanes, call) for call in calls]
    return snippets


def lanes_and_bits(name):
    """`as_T`, `any`, `all`, subscripts, and stores to some of the lanes."""
    snippets = []
    for lanes in _counts(name, ("", "2", "3", "4", "8", "16")):
        value = _loaded(name, lanes)
        if name[0] not in "uf":
            snippets += [f"any({value})", f"all({value})"]
        for other in ("uchar", "short", "uint", "long", "float") if lanes != "3" else ():
            count = _BITS[name] * int(lanes or 1) // _BITS[other]
            if count in (1, 2, 4, 8, 16):
                suffix = str(count) if count > 1 else ""
                snippets.append(_digest(other, suffix, f"as_{other}{suffix}({value})"))
        if lanes:
            start, at = f"{name}{lanes} v = {value};", f"x % {lanes}"
            snippets.append(f"{start} {_digest(name, '', f'v[{at}]')}")
            snippets.append(f"{start} v[{at}] = v.s1; {_digest(name, lanes, 'v')}")
        if int(lanes or 1) > 2:
            other = _loaded(name, "3", 1)
            snippets.append(f"{start} v.s201 = {other}; {_digest(name, lanes, 'v')}")
            snippets.append(f"{start} {_digest(name, '3', f'(v.s120 = {other})')}")
            snippets.append(f"(*(global {name}{lanes} *)mine).s210 = {other}; 0")
    return snippets


def single_lanes(name):
    """The optimiser rewrites a lane that is used alone in other ways than one among the rest."""
    snippets = []
    for lanes in _counts(name):
        value = _loaded(name, lanes)
        for other in ("uchar", "short", "uint"):
            count = _BITS[name] * int(lanes) // _BITS[other]
            if count in (2, 4, 8, 16):
                snippets += [f"as_{other}{count}({value}).s{lane:x}" for lane in range(count)]
    return snippets


def loads_and_stores(name):
    snippets = []
    for lanes in _counts(name, ("2", "3", "4", "8", "16")):
        load = f"vload{lanes}(i, (global const {name} *)in + x % 4)"
        snippets += [
            _digest(name, lanes, load),
            f"vstore{lanes}({load}, 0, (global {name} *)mine + x % 4); 0",
        ]
        private = f"{name} a[36] = {{0}}; vstore{lanes}({load}, y & 1, a + x % 4);"
        snippets.append(f"{private} {_digest(name, lanes, f'vload{lanes}(y & 1, a + z % 4)')}")
    return snippets


def halves():
    snippets = []
    for lanes, aligned in product(("", "2", "3", "4", "8", "16"), ("", "a")):
        if lanes or not aligned:
            load = f"vload{aligned}_half{lanes}(i, (global const half *)in)"
            snippets.append(f"float{lanes} v = {load}; {_digest('float', lanes, 'isnan(v) ? 0.f : v')}")
            # From below the least half to above the greatest, with many ties.
            bits = f"{_loaded('uint', lanes)} & (x & 1 ? 0x807fffffu : 0x807ff000u) | 100 + y % 46 << 23"
            for mode in ("", "_rte", "_rtz", "_rtp", "_rtn"):
                store = f"vstore{aligned}_half{lanes}{mode}"
                snippets.append(f"{store}(as_float{lanes}({bits}), z & 1, (global half *)mine); 0")
    return snippets


def relations():
    snippets = []
    unary = ("isfinite", "isinf", "isnan", "isnormal", "signbit")
    binary = ("equal", "notequal", "greater", "greaterequal", "less", "lessequal", "lessgreater", "ordered")
    for lanes in ("", "3", "8"):
        # Neither device need keep subnormal numbers.
        start = "".join(
            f"uint{lanes} {a}_ = {_loaded('uint', lanes, row)} & 0xff800003u;"
            f"float{lanes} {a} = as_float{lanes}(({a}_ & 0x7f800000u) != 0 ? {a}_ : {a}_ & 0x80000000u);"
            for row, a in enumerate("ab")
        )
        calls = [f"{each}(a)" for each in unary] + [f"is{each}(a, b)" for each in (*binary, "unordered")]
        calls += [f"as_int{lanes}({each})" for each in ("select(a, b, a_)", "bitselect(a, b, a)")]
        snippets += [start + _digest("int", lanes, call) for call in calls]
    return snippets


def atomics():
    snippets = []
    for name, prefix in product(("int", "uint"), ("atomic", "atom")):
        start = f"global {name} *p = (global {name} *)mine; *p = x;"
        calls = [f"{each}(p, ({name})y)" for each in ("add", "sub", "xchg", "min", "max", "and", "or", "xor")]
        calls += ["inc(p)", "dec(p)", f"cmpxchg(p, ({name})(z & 1 ? x : y), ({name})z)"]
        snippets += [f"{start} {prefix}_{call}" for call in calls]
    return [*snippets, "*mine = x; as_uint(atomic_xchg((global float *)mine, (float)y))"]


def idioms():
    """Written by hand, and rewritten by InstCombine into narrow integers or intrinsics."""
    snippets = [
        *(f"(int)(x << {bits}) {sign} 5 << {bits}" for bits in (8, 16, 24) for sign in "<>"),
        *(f"(int)(x << {bits}) >> {bits} < -3" for bits in (16, 24)),
        *(f"x * {1 << bits}u > 0x7000000u" for bits in (16, 24)),
        "uint by = 24; (int)(x << by) < -0x3000000",
        "(x & 255) << 8 | x >> 8 & 255",
        "(0xff00 & x) >> 8 | (0xff & x) * 256",
        "x % 256 * 256 + x / 256 % 256",
        "x << 24 | (x & 0xff00) << 8 | x >> 8 & 0xff00 | x >> 24",
        "(x & 1) << 1 | x >> 1 & 1",
        "(x & 1) * 4 + (x & 2) + (x >> 2 & 1)",
        "uint v = x & 255; v = v >> 4 | (v & 15) << 4; v = (v & 0xcc) >> 2 | (v & 0x33) << 2;"
        "(v & 0xaa) >> 1 | (v & 0x55) << 1",
        "x << (z & 31) | x >> (32 - z & 31)",
        "uint s = z & 31; s ? x << s | y >> 32 - s : x",
        "uint s = z & 31; select(x << s | y >> 32 - s, x, s == 0)",
        "uint s = z & 31; x << s | y >> 1 >> 31 - s",
        "x << 5 | y >> 27",
        "(x > y) - (x < y)",
        "((int)x > 0) - ((int)x < 0)",
        "select(select(0, 1, x != y), -1, x < y)",
        "x * y / (x | 1) != y",
        "uint a = x | 1; a * y / a != y",
        "0xffffffffu / (x | 1) < y",
        "(ulong)x * y > 0xffffffffu",
        "(long)(int)x + (int)y + 0x80000000l > 0xfffffffful",
        "(uint)(((int)x >> 24) + ((int)y >> 24) + 128) > 255",
        "int s = ((int)x >> 24) + ((int)y >> 24); s = select(s, 127, s > 127); select(s, -128, s < -128)",
        "int2 s = ((int2)(x, y) >> 16) - ((int2)(z, x) >> 16); s = s > 32767 ? 32767 : s;"
        "s = s < -32768 ? -32768 : s; s.x ^ s.y",
        "select(x + y, 0xffffffffu, x + y < x)",
        "select(0u, x - y, x > y)",
        "int a = (int)x >> 1; (a ^ a >> 31) - (a >> 31)",
        "(x & x - 1) == 0",
        "uint r = 1; switch (x & 0x1c) { case 4: r = y; break; case 28: r = z; }; r",
        "uint r = 1; switch ((int)x >> 24) { case -128: r = y; break; case -1: r = z; }; r",
        "uint r = 1; switch (x >> 29) { case 7: r = y; break; case 0: r = z; }; r",
        "(x & 63) / 5 + (y & 0x3fff) % 77",
        "(long)((ulong)x << 16) < 0x50000 | (uint)((ulong)x << 24) > 0x5000000u",
        "ulong v = x; (uint)((v & 255) << 8 | v >> 8 & 255)",
        "as_uint((float)(char)x + (float)as_char4(y).y + (float)(short)z)",
        "uchar a = x; (uchar)(a << 4 | a >> 4) + popcount(a) + (uchar)((a & 1) << 1 | a >> 1 & 1)",
        "ushort a = x; (ushort)(a << 8 | a >> 8)",
        "char a = x, b = y; (a > b) - (a < b)",
    ]
    for name, lanes in product(("uint", "ulong"), ("2", "3", "4")):
        start = f"{name}{lanes} a[2] = {{{_loaded(name, lanes)}, ({name}{lanes})(x)}}, v = a[z & 1];"
        parts = ["v.x & 1 ? 18 : 4", "v.y % 2 * 14", "uint s = v.y >> 2; (s & 1) * 14 + s"]
        parts += [f"({small})(v.y >> {bits})" for small in ("uchar", "short") for bits in (8, 16)]
        parts += ["as_uchar4((uint)v.x).z", "convert_char(v.x >> 16)", "(short)(v.x >> 16 >> 16)"]
        snippets += [f"{start} {part}" for part in parts]
    return snippets


def long_longs():
    snippets = []
    for type in ("long long", "unsigned long long"):
        start = f"""typedef {type} T; T a = ((global const T *)in)[i] >> (x & 127), r;
            T b = ((global const T *)in)[i + 64] >> (y & 127) | 2; b = b == -1 ? 5 : b;"""
        values = [f"a {sign} b" for sign in ("/", "%", "^", "<", ">=", "==", "&&")]
        values += [f"(unsigned long long)a {sign} b" for sign in ("+", "-", "*", "<<")]
        values += ["-(a >> 1)", "!a", "a ? x : -5LL", "(char)a + (long)b + (bool)a", "x << (a & 7)", "(int)x"]
        values += [
            "as_uint((float)(a >> 1))",
            "(T)(as_float(x & 0x807fffff | 100 + y % 150 << 23) * ((T)-1 < 0 || x < 1u << 31))",
        ]
        values += [
            "in[a & 15]",
            "(a >>= 2, a += x, a++, a)",
            "(*(global T *)mine = a)",
            "x * 0x100000001B3ULL",
        ]
        values.append("({ uint k = 1; switch (a >> 60) { case 0: k = 2; break; case -1: k = 3; } k; })")
        digest = "(uint)r + 3u * (uint)(r >> 32) + 5u * (uint)(r >> 64) + 7u * (uint)(r >> 96)"
        snippets += [f"{start} r = {value}; {digest}" for value in values]
    return snippets


def families():
    typed = {
        f"{family.__name__}:{name}": family(name)
        for family in (shuffles, lanes_and_bits, single_lanes, loads_and_stores)
        for name in (*INTEGERS, "float")
    }
    return typed | {family.__name__: family() for family in (halves, relations, atomics, idioms, long_longs)}


def kernel(snippets):
    lines = ["kernel void k(global const uint *in, global uint *out) {", "uint i = get_global_id(0);"]
    lines.append("uint x = in[i], y = in[i + 64], z = in[i + 128];")
    for at, snippet in enumerate(snippets):
        steps, _, value = snippet.rpartition(";")
        mine = f"global uint *mine = out + ({at * ITEMS} + i) * {_ROW};"
        lines.append(f"{{ {mine} {steps}; mine[32] = {value}; }}")
    return "\n".join([*lines, "}"])


def differences(snippets, target, level="0"):
    """A line for each snippet that does not build, or gives other results than on PoCL."""
    source, options = kernel(snippets), f"-O{level}"
    fixed = lowered(source, options, target, opaque_idioms=True)
    out = np.zeros((len(snippets), ITEMS * _ROW), np.uint32)
    verdict = replay.compare(source, fixed, "k", [words(4096), out], ITEMS, options=options, target=target)
    if verdict.actual:
        wanted, got = (np.frombuffer(each[1], np.uint32) for each in (verdict.expected, verdict.actual))
        rows = (wanted != got).reshape(out.shape).any(axis=1)
        return [f"wrong: {snippet}" for snippet, differs in zip(snippets, rows, strict=True) if differs]
    if len(snippets) == 1:
        return [f"{verdict.reason}: {snippets[0]}"]
    parts = snippets[: len(snippets) // 2], snippets[len(snippets) // 2 :]
    return [fault for part in parts for fault in differences(part, target, level)] or [verdict.reason]
