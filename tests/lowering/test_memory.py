"""Memory as words and pointers as offsets, run on Vulkan against the original on PoCL."""

import random

import numpy as np
import pytest
from lowered import ITEMS, assert_same, lowered, words

import clfixer
from clfixer import replay
from clfixer.lowering import LIMITED_BUFFERS
from clfixer.lowering.ir.nodes import Unsupported
from clfixer.replay import Local

SIZES = {"char": 1, "uchar": 1, "short": 2, "ushort": 2, "int": 4, "uint": 4, "long": 8}
ALIASING_TYPES = "".join(
    f"typedef {scalar}{lanes} __attribute__((may_alias)) aliasing_{scalar}{lanes};"
    for scalar in SIZES
    for lanes in ("", 2, 4, 8)
)


def random_access(chance, space, limit):
    """A statement that stores to the bytes at `p` or adds them to `sum`."""
    scalar, lanes = chance.choice(list(SIZES)), chance.choice([1, 1, 2, 3, 4, 8])
    size, type = SIZES[scalar], f"{scalar}{lanes if lanes > 1 else ''}"
    by_function = lanes > 1 and (lanes == 3 or chance.random() < 0.6)
    step = size if by_function else size * lanes
    if size * lanes + step > limit:
        return ""
    at = f"p + (sum >> 5) % {(limit - size * lanes) // step} * {step}"
    pointer = f"({space} {scalar if by_function else 'aliasing_' + type} *)({at})"
    ramp = f"({type})({', '.join(f'({scalar})(sum * {2 * lane + 3})' for lane in range(lanes))})"
    if chance.random() < 0.5:
        return (
            f"vstore{lanes}({ramp}, 0, {pointer});"
            if by_function
            else f"*{pointer} {chance.choice(['=', '^='])} {ramp};"
        )
    value = f"vload{lanes}(0, {pointer})" if by_function else f"*{pointer}"
    picked = ["v"] if lanes == 1 else [f"v.s{lane}" for lane in range(lanes)]
    sums = "".join(f"sum = sum * 33 + (uint)({each} ^ {each} >> 7); " for each in picked)
    return f"{{ {type} v = {value}; {sums}}}"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("space", ["global", "local", "private"])
def test_generated_accesses(space, seed):
    chance = random.Random(f"{space}{seed}")
    memory = {
        "global": "global uchar *p = bytes + i * 128;",
        "local": f"local long8 tile[{2 * ITEMS}]; local uchar *p = (local uchar *)(tile + 2 * i);",
        "private": "long8 own[2]; uchar *p = (uchar *)own;",
    }[space]
    source = f"""
        {ALIASING_TYPES}
        kernel void k(global uchar *bytes, global uint *sums) {{
            uint i = get_global_id(0), sum = sums[i];
            {memory}
            for (int at = 0; at < 128; at++) p[at] = bytes[i * 128 + at];
            {chr(10).join(random_access(chance, space, 128) for _ in range(10))}
            for (int at = 0; at < 128; at++) bytes[i * 128 + at] = p[at];
            sums[i] = sum;
        }}"""
    assert_same(source, [words(ITEMS * 32, seed), words(ITEMS, seed + 9)], group=ITEMS)


def random_record(chance, depth, definitions):
    """The type's name and the paths to its scalars."""
    if not depth:
        return chance.choice([*SIZES, "uchar4", "short2", "uint4"]), [""]
    fields, paths = [], []
    for number in range(chance.randint(1, 3)):
        type, inner = random_record(chance, chance.randrange(depth), definitions)
        count = chance.choice([0, 0, 2, 3])
        aligned = " __attribute__((aligned(16)))" * (chance.random() < 0.15)
        fields.append(f"{type} m{number}{f'[{count}]' * bool(count)}{aligned};")
        lane = ".y" if type[-1] in "24" and type[0] != "R" else ""
        paths += [f".m{number}{f'[i % {count}]' * bool(count)}{each}{lane}" for each in inner]
    keyword = chance.choice(["struct", "struct", "union", "struct __attribute__((packed))"])
    definitions.append(f"typedef {keyword} {{ {' '.join(fields)} }} R{len(definitions)};")
    return f"R{len(definitions) - 1}", paths


@pytest.mark.parametrize("seed", [*range(8), 62])
def test_generated_records(seed):
    chance, definitions = random.Random(seed), []
    type, paths = random_record(chance, 2, definitions)
    updates = "".join(f"r{chance.choice(paths)} ^= in[i + 1]{chance.choice(paths)} >> 1; " for _ in range(3))
    source = f"""{" ".join(definitions)}
        {type} changed({type} r, global const {type} *in, uint i) {{ {updates} return r; }}
        kernel void k(global const {type} *in, global {type} *out) {{
            uint i = get_global_id(0);
            {type} own[2] = {{in[i], changed(in[i + 2], in, i)}};
            {type} picked = own[i & 1];
            {"".join(f"out[i]{path} = picked{path};" for path in paths)}
        }}"""
    assert_same(source, [words(ITEMS * 256, seed), np.zeros(ITEMS * 256, np.uint32)])


def random_move(chance):
    p, q = chance.sample(["p", "q", "pair.first", "table[i & 1]"], 2)
    buffer = chance.choice(["a", "b", "c"])
    return chance.choice(
        [
            f"{p} = sum & 8 ? {q} : {buffer} + i * 64;",
            f"for (int n = 0; n < (sum & 3); n++) sum += *{p}++;",
            f"swap(&{p}, &{q});",
            f"{p} = later({p}, {q}, sum);",
            f"*{p} += sum; sum ^= {q}[1];",
            f"sum += {p} == {q};",
            f"if (sum & 4) sum += {p}[2]; else sum -= {buffer}[i * 64];",
        ]
    )


@pytest.mark.parametrize("seed", range(5))
def test_generated_pointers(seed):
    chance = random.Random(seed)
    source = f"""
        typedef global uint *Pointer;
        typedef struct {{ Pointer first; int unused; }} Pair;
        void swap(Pointer *x, Pointer *y) {{ Pointer was = *x; *x = *y; *y = was; }}
        Pointer later(Pointer x, Pointer y, uint by) {{ return by & 16 ? x + 1 : y; }}
        kernel void k(Pointer a, Pointer b, Pointer c, global uint *sums) {{
            uint i = get_global_id(0), sum = sums[i];
            Pointer p = a + i * 64, q = b + i * 64, table[2] = {{q, c + i * 64}};
            Pair pair = {{p + 1}};
            {chr(10).join(random_move(chance) for _ in range(8))}
            sums[i] = sum + *p + *q;
        }}"""
    assert_same(source, [*(words(ITEMS * 64, seed + n) for n in range(3)), words(ITEMS, 7)])


BODIES = {
    "neighbours share words": """
        global uchar *bytes = (global uchar *)out;
        bytes[i + 1] = in[i];
        vstore3((uchar3)(i, 200, in[i]), i, bytes + 71);
        ((global short *)(bytes + 302))[i] -= i;""",
    "stores side by side": """
        global uchar *p = (global uchar *)out + 13 * i;
        global short *q = (global short *)(out + 256);
        uint x = in[i], at = 5 * i;
        p[0 ^ 2] = x; p[1] = x >> 8; p[0] = convert_uchar_sat(x);
        p[4] = 1; p[5] = p[4] + x; p[6] = 3; p[6] = x; p[7] = 4; p[9] = x++; p[8] = x;
        q[at] = x; q[at + 1] = -x; q[at + 2] = 7; q[at + 3] = x >> 16;""",
    "local bytes": """
        local uchar plain[64], punned[64];
        local short2 pairs[8][8];
        plain[i] = in[i]; punned[i] = in[i] >> 8; pairs[i / 8][i % 8] = as_short2(in[i]);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = plain[63 - i] + ((local char *)punned)[i ^ 5] +
            pairs[i % 8][i / 8].y + vload2(i / 2, plain).y;""",
    "bools": """
        local bool flags[64], one;
        bool own[4] = {0}, any = 0.5f * (i & 1);
        flags[i] = in[i] & 6; own[i & 3] = (long)in[i] << 32; any |= i & 8;
        if (!i) one = true;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = flags[63 - i] + one * 2 + own[1] * 4 + (uchar)any * 8;""",
    "text": """
        constant char *word = i & 1 ? "hello" : "ab";
        while (*word) out[i] += *word++;
        ((global uchar *)out)[300 + i] = "xyz"[i % 3];""",
    "float atomics": """
        global float *total = (global float *)out + 100;
        union { float f; uint u; } seen, next;
        do { seen.f = *(volatile global float *)total; next.f = seen.f + (in[i] & 255); }
        while (atomic_cmpxchg((volatile global uint *)total, seen.u, next.u) != seen.u);
        atomic_min((global int *)((global char *)out + 8), (int)in[i]);
        atomic_xchg((global float *)out + 200 + i, 1.5f);""",
    "through an integer": """
        uintptr_t address = (uintptr_t)in + 4 * i;
        address = (address + 7) & ~(uintptr_t)7;
        out[i] = *(global const uint *)address + ((size_t)(in + i) & 15);""",
    "walking a private array": """
        uint own[9], *end = own + in[i] % 9, *found = 0;
        for (uint *p = own; p < own + 9; p++) *p = in[p - own];
        for (uint *p = own; p != end; ++p) if (*p & 1) found = p;
        out[i] = found ? *found + (end - found) : 5;""",
    "lanes": """
        global uchar4 *pixels = (global uchar4 *)out;
        pixels[i].zx = as_uchar2((ushort)in[i]); pixels[i].w++; pixels[i].lo.y = 3;
        float4 v = (float4)(1, 2, 3, i);
        ((float *)&v)[i & 3] = 9;
        ((global float4 *)(out + 64))[i].yw = v.xw;""",
    "halves": """
        global half *halves = (global half *)out;
        float f = as_float(in[i] & 0x8fffffff ^ 0x40000000 - (i << 23));
        vstore_half(f, i, halves); vstore_half_rtz(f, i + 64, halves);
        vstore_half_rtp(f, i + 128, halves); vstore_half_rtn(f, i + 192, halves);
        float4 four = vload_half4(i, (global const half *)in);
        vstore4(as_uint4(isnan(four) ? 7.0f : four), i, out + 128);""",
    "second results": """
        global float *whole = (global float *)((global char *)out + 256);
        out[i] = as_uint(modf(i * 0.25f, whole + i));""",
    "asynchronous copies": """
        local uchar tile[70];
        event_t done = async_work_group_strided_copy(tile, (global const uchar *)in + 1, 70, 3, 0);
        wait_group_events(1, &done);
        out[i] = tile[i + 6];""",
    "initialised unions": """
        union U { uchar bytes[6]; struct { short low, high; }; } given = {{1, i, 3}}, fixed = {.high = -2};
        union U chosen = i & 1 ? given : fixed;
        out[i] = chosen.low * 7 + chosen.bytes[i % 4];""",
    "deep loop nests": """
        int r = in[i] % 3;
        for (int a = -r; a <= r; a++) for (int b = -r; b <= r; b++) if (in[i] & 4)
            for (int c = -r; c <= r; c++) for (int d = -r; d <= r; d++)
                out[i] += in[(i + a * c + b * d) & 255];""",
    "a loop nest through a statement's value": """
        int r = in[i] % 3;
        for (int a = -r; a <= r; a++) for (int b = -r; b <= r; b++) if (in[i] & 4)
            for (int c = -r; c <= r; c++)
                out[i] += ({ int t = 0; for (int d = -r; d <= r; d++) t ^= in[a * c + b * d + 9]; t; });""",
    "a return from two loops in a statement's value": """
        for (int a = 0; a < in[i] % 5; a++) for (int b = 0; b < in[a] % 7; b++)
            out[i] += ({ if (in[a + b + i] % 9 == 0) return; a + b; });""",
    "indices a constant apart": """
        int row = i >> 2, column = i & 3;
        out[i] = in[(row + 32) * 8 + column] + in[row * 8 + column] + (in[i] & 255) / 7 % 5;""",
}


def kernel(name):
    head = "kernel void k(global const uint *in, global uint *out)"
    return f"{head} {{ uint i = get_global_id(0); {BODIES[name]} }}"


@pytest.mark.parametrize("name", BODIES)
def test_constructs(name):
    source = kernel(name)
    # Debian's lavapipe loses work-items in any compare-and-swap loop once a group is wider than its vectors.
    group = 4 if "atomic_cmpxchg" in source else ITEMS
    assert_same(source, [words(512), np.zeros(512, np.uint32)], group=group)


@pytest.mark.parametrize("name", ["local bytes", "walking a private array", "indices a constant apart"])
def test_the_repair_passes_change_no_result(name):
    source = kernel(name)
    plan = {"loop_nests": True, "private_arrays": True, "opaque_masks": True}
    assert_same(source, [words(512), np.zeros(512, np.uint32)], group=ITEMS, **plan)


@pytest.mark.parametrize("target", ["clvk", "clvk-v3d"])
def test_tables_and_local_arguments(target):
    source = """
        constant int low[3] = {1, 2, 1}, high[3] = {-1, 2, -1};
        constant int *constant bank[2] = {low, high};
        typedef union { struct { float x, y; } at; struct { int re, im; } value; } Either;
        constant Either either[2] = {{{1.5f, -2}}, {.value = {3, 4}}};
        int second(global const void *p) { return ((global const int *)p)[1]; }
        kernel void k(global int *out, constant int *own, local uint4 *pool, global const Either *in) {
            uint i = get_global_id(0);
            local ushort *depth = (local ushort *)pool;
            depth[i] = bank[i & 1][i % 3] + (i & 2 ? own : low)[i % 3];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[i] = depth[63 - i] + either[i & 1].value.im + second(in + i) + in[i].value.re;
        }"""
    arguments = [np.zeros(ITEMS, np.int32), np.int32([5, 6, 7]), Local(128), words(128) >> 4]
    assert_same(source, arguments, group=ITEMS, target=target)


def test_stores_side_by_side_are_merged():
    source = "kernel void k(global uchar *p, uint x) { p[0] = x; p[1] = 1; p[2] = 2; p[3] = %s; }"
    assert "atomic" not in lowered(source % "3")
    assert "atomic" in lowered(source % "p[0]")


def test_local_arrays_stay_packed_when_spreading_would_pass_the_limit():
    source = "kernel void k(global int *o) { local uchar t[%d]; t[o[0]] = 1; barrier(1); o[1] = t[o[2]]; }"
    assert "uint t[4096]" in lowered(source % 4096)
    assert "uint t[1025]" in lowered(source % 4100)


@pytest.mark.parametrize(
    "body",
    [
        "out[0] = *(global int *)(size_t)out[1];",
        "out[0] = in == out;",
        "global int *p = in + 1, *q = out + 1; out[0] = p == q;",
        "out[0] = (size_t)in == (size_t)out;",
        "size_t from = (size_t)in, to = (size_t)out; out[0] = to - from < 64;",
        "size_t at = (size_t)in; at = in[0] ? (size_t)out : at; *(global int *)at = 1;",
        "union { global int *p; size_t i; } u; u.i = (size_t)out; *u.p = 1;",
    ],
)
def test_what_has_no_cure_is_refused(body):
    with pytest.raises(Unsupported):
        lowered(f"kernel void k(global int *in, global int *out) {{ {body} }}")


def test_a_parameter_that_is_declared_as_an_array_is_a_pointer():
    source = """
        uint pick(global uint rows[2][4], uint i) {
            uint first = ((global uchar *)rows)[i & 31] + (*(rows + 1))[i & 3];
            first += (i & 1 ? rows : rows + 1)[0][1];
            first += (*rows++)[2];
            return first + (i, rows)[0][3];
        }
        kernel void k(global uint *in, global uint *out) {
            out[get_global_id(0)] = pick((global uint (*)[4])in, get_global_id(0));
        }"""
    assert_same(source, [words(8), np.zeros(ITEMS, np.uint32)])


POINTERS_IN_WORDS = {
    "in an indexed struct": """
        struct { uint tag; global const uint *at[2]; } s[2] = {{1, {in, out + 64}}, {2, {in + 7, 0}}};
        global const uint *p = s[in[i] & 1].at[in[i] >> 1 & 1];
        out[i] = p ? p[i] + s[i & 1].tag : 9;""",
    "in a union that is copied": """
        union { global const uint *words; global const uchar *bytes; uint n; } u, copy;
        u.words = in[i] & 1 ? in + 3 : out + 64;
        copy = u;
        out[i] = copy.bytes[i];""",
    "just before its object": """
        struct { global const uint *at; } s[2] = {{in - 1}, {out + 63}};
        out[i] = s[in[i] & 1].at[1 + i];""",
    "in punned memory": """
        uint a = in[i], b = 5;
        struct { uint *at; uchar tag[4]; } s = {a & 1 ? &a : &b}, copy;
        for (uint at = 0; at < sizeof s; at++) ((uchar *)&copy)[at] = ((uchar *)&s)[at];
        *copy.at += 3;
        out[i] = a * b;""",
    "in a list": """
        struct Node { uint value; struct Node *next; } nodes[3] = {{in[i]}, {7}, {11}}, *head = 0;
        for (int at = 0; at < 3; at++) if (in[i] >> at & 1) { nodes[at].next = head; head = nodes + at; }
        for (; head; head = head->next) out[i] = out[i] * 3 + head->value;""",
}


@pytest.mark.parametrize("case", POINTERS_IN_WORDS)
def test_a_pointer_kept_in_words(case):
    head = "kernel void k(global const uint *in, global uint *out) { uint i = get_global_id(0);"
    assert_same(f"{head}{POINTERS_IN_WORDS[case]} }}", [words(128), words(128, 1)], options="-O0")


def test_a_table_that_ends_in_zeros():
    source = """typedef struct { int a, b; int4 c; uint4 d, e; } S;
    constant S table = {-2, 7, (int4)(1, 2, 3, 4)};
    kernel void k(global int4 *out) { out[get_global_id(0)] += table.c + as_int4(table.d) + table.a; }"""
    assert "table[17]" in assert_same(source, [words(4 * ITEMS)], options="-O0")


WHOLE_PROGRAMS = {
    "a function that two copies of its caller call": """
        const short *same(const short *p) { return p; }
        int twice(global const uint *p, short x) {
            union { global const uint *at; float f; } u = {p};
            return *same(&x) + *u.at;
        }
        KERNEL { out[i] = twice(i & 1 ? in : out + 64, i) + twice(in + 3, 2 * i); }""",
    "pointers in a table of structs": """
        constant uchar digits[] = {1, 2, 3, 4, 5, 6, 7};
        typedef struct { constant uchar *at; short length; } Row;
        constant Row rows[4] = {{(constant uchar *)"one", 3}, {digits + 2, 5}, {0, 0}};
        KERNEL {
            constant Row *row = rows + (i & 3);
            for (int at = 0; at < row->length; at++) out[i] = out[i] * 31 + row->at[at];
            out[i] += row->at == 0;
        }""",
    "private tables that clspv cannot read": """KERNEL {
        const ulong4 wide[7] = {(ulong4)(256, 5, 6, 10), (ulong4)(2)};
        const uint sparse[12] = {7, 9};
        out[i] = wide[i % 7].y + sparse[in[i] % 12]; }""",
    "a table in a kernel that is called": """
        kernel void inner(global uint *out, uint i) { constant uint own[3] = {4, 5, 6}; *out = own[i % 3]; }
        KERNEL { inner(out + i, in[i]); }""",
    "a union's literal after a table": """KERNEL {
        union U { uchar4 bytes; uint word; } u;
        constant uint own[2] = {4, 5};
        u = (union U){.word = in[i] + own[i & 1]};
        out[i] = u.bytes.y; }""",
    "a store to a lane of long16": """KERNEL {
        long16 v = in[i];
        v[i & 15] = 7;
        out[i] = v.s3 + v.sc; }""",
    "a lane after a constant part of a vector": """
        constant char4 table[2] = {(char4)(1, 2, 3, 4), (char4)(9)};
        KERNEL { out[i] = as_uint((char4)((char2)(30), table[i & 1].y, (char)-43)); }""",
    "a table that is defined after its use": """
        extern constant uchar late[];
        uint get(uint i) { return late[i & 3]; }
        constant uchar late[4] = {5, 6, 7, 8};
        KERNEL { out[i] = get(i) + sizeof late; }""",
    "ranges in designators": """
        constant uchar kinds[16] = {[0 ... 9] = 1, [10 ... 12] = 2, 5, [3] = 7};
        KERNEL {
            struct { int a[2][4], b; } s = {.a[0 ... 1][1 ... 2] = 4, .a[1][3] = 6, .b = 2};
            out[i] = kinds[i & 15] * 16 + s.a[i & 1][i >> 1 & 3] + s.b;
        }""",
    "swizzles of a literal in a macro's argument, and offsetof": """
        typedef struct { int a; struct { short x, y; } in[2]; } Head;
        KERNEL {
            out[i] = as_int(((uchar4)(1, 2, i, 4)).xzzy) + as_int(((uchar4)(i, 6, 7, 8)).wzyx)
                + as_int((uchar4)(i)) + __builtin_offsetof(Head, in[1].y);
        }""",
}


@pytest.mark.parametrize("case", WHOLE_PROGRAMS)
def test_a_rare_form_runs_right(case):
    head = "kernel void k(global const uint *in, global uint *out) { uint i = get_global_id(0);"
    assert_same(WHOLE_PROGRAMS[case].replace("KERNEL {", head), [words(128), words(128, 1)], options="-O0")


@pytest.mark.parametrize("target", ["clvk-v3d", "clvk-v3d-pi5"])
def test_a_struct_argument_that_starts_within_a_word(target):
    source = """typedef struct { uchar r, g, b; } Colour;
    kernel void k(global uint *out, ushort first, Colour c) {
        out[get_global_id(0)] = first + c.r + (c.g << 8) + (c.b << 16);
    }"""
    arguments = [words(1), b"\1\2", b"\3\4\5"]
    assert not replay.compare(source, source, "k", arguments, 1, target=target).matches
    fixed = clfixer.fix(source, target=target)
    assert fixed.fixed
    assert not fixed.findings
    assert replay.compare(source, fixed.source, "k", arguments, 1, target=target).matches


@pytest.mark.parametrize(("last", "assumption"), [("a", None), ("out", LIMITED_BUFFERS)])
def test_a_stored_pointer_into_many_buffers_limits_their_size(last, assumption):
    source = f"""kernel void k(global uint *a, global uint *b, global uint *out, uint i) {{
        struct {{ global void *at; }} s[3] = {{{{a}}, {{b}}, {{{last}}}}};
        *out = *(global uint *)s[i].at;
    }}"""
    assert {each.fix.assumption for each in clfixer.fix(source, target="clvk-v3d", unsafe=True).fixed} == {
        assumption
    }


def test_a_choice_of_a_buffer_or_null_is_no_test_of_the_buffer():
    source = """kernel void k(global uint *in, global uint *out, uint i) {
        global uint *p = i & 1 ? in : 0;
        if (p) *out = p[i];
    }"""
    assert not clfixer.fix(source, target="clvk-v3d").findings
