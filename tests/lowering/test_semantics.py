"""Corners of the language where the obvious rewrite gives another value."""

import numpy as np
import pytest
from lowered import assert_same, lowered, words
from running import run_kernel

from clfixer.lowering.ir.nodes import Unsupported

HELPERS = """
    ulong triple(ulong *p) { *p *= 3; return 1; }
    uchar step(uchar *p) { return ++*p; }
    int bump(global int *p) { *p += 7; return 1; }
    int4 given(int4 v) { return v; }
    typedef struct { int next, value; global const int *data; } Node;
    typedef struct __attribute__((packed)) { char tag; int row[2]; } Packed;
    constant short4 steps[2] = {(short4)(-1), (short4)(2 * 3)};
    constant float2 scale = -2.5f;
    typedef struct { int a, b; } Pair;
    __attribute__((const)) int sum(Pair pair) { return pair.a + pair.b; }
    Node node_at(global const int *p) { return (Node){0, *p, p}; }
    #define SPLAT(x) (int4)(x)
"""
CASES = {
    "a call changes the place of a compound assignment": """
        ulong wide = in[2]; wide += triple(&wide); out[0] = wide;
        uchar small = in[2]; small += step(&small); out[1] = small;
        out[2] += bump(out + 2);""",
    "an effect in a comparison of pointers that may be null": """
        int one[2] = {1, 2}, other[2] = {3, 4}, at = 0;
        int *p = in[2] & 1 ? one : other, *q = in[2] & 2 ? one : 0;
        out[0] = p + at++ == q; out[1] = at; out[2] = *p;""",
    "a struct copy overwrites its own index": """
        Node nodes[3] = {{1, 10, in}, {2, 20, in + 1}, {0, 30, in + 2}}, node = nodes[0];
        node = nodes[node.next];
        out[0] = node.value; out[1] = *node.data;""",
    "a const function takes a struct": """
        Pair pair = {in[1], in[2]}; out[0] = sum(pair); pair.a = in[5]; out[1] = sum(pair);""",
    "places and operands are evaluated once": """
        int i = 0; long wide[3] = {1, 2, 3}; uchar small[3] = {1, 2, 3}; long2 pair = 1;
        wide[i++] *= 2.5f; small[i++] -= 7; ((global short *)out)[i++] += 9; pair <<= i++;
        out[2] = (long)i++ % 4ul; out[3] = clamp((long)i++, 2l, 9l); out[4] = rotate((uchar)i++, (uchar)3);
        out[5] = i; out[6] = wide[0] + small[1] + pair.y;""",
    "the value of an assignment": """
        Pair one = {1, 2}, two = {3, 4}; global uchar *bytes = (global uchar *)out;
        uchar4 v = (uchar4)(1, 2, 3, 4);
        out[1] = (one = two).b; out[2] = bytes[0] = 300; out[3] = bytes[1] -= 1; out[4] = bytes[2]--;
        one = (Pair){one.b, one.a}; v.yx = v.xy; out[5] = one.a - one.b; out[6] = as_int(v);""",
    "members and lists of values that are no places": """
        struct { int tag; Node node; } outer = {1, node_at(in + 2)};
        out[0] = node_at(in + 1).data[2]; out[1] = outer.node.value + *outer.node.data;""",
    "an array that counts from one": """
        int own[4] = {in[1], in[2], in[3], 5};
        int *row = (int *)((char *)own + in[0]) - 1;
        out[0] = row[1]; out[1] = row[2];""",
    "an array in a packed struct": "out[0] = *(((global const Packed *)in)->row + 1);",
    "computed splats in tables": """
        out[0] = steps[in[0]].y; out[1] = steps[in[1]].w; out[2] = ((constant float *)&scale)[in[1]];""",
    "true in an integer vector": """
        bool flag = in[1];
        int4 seven = 7, assigned = flag;
        out[0] = ((int4)flag).x; out[1] = ((int4)(flag)).x; out[2] = (seven * flag).x; out[3] = assigned.x;
        seven += flag; out[4] = seven.x; out[5] = given(flag).x; out[6] = (in[0] ? seven : flag).x;
        out[7] = as_int((uchar4)(flag));""",
    "true in a float vector": """
        bool flag = in[1];
        float4 assigned = flag;
        out[0] = ((float4)flag).x; out[1] = ((float4)(flag)).x; out[2] = assigned.x;
        out[3] = (assigned * flag).x;""",
    "addresses that offsets can answer for": """
        size_t at = (size_t)(in + 3) + 2;
        at = at / 4 * 4;
        out[0] = *(global const int *)at; out[1] = at - (size_t)in;
        out[2] = ((size_t)(in + 1) & 15) == ((size_t)(out + 5) & 15);""",
}


def kernel(body):
    return f"{HELPERS} kernel void k(global const int *in, global int *out) {{ {body} }}"


@pytest.mark.parametrize("name", CASES)
def test_the_value_is_the_originals(name):
    assert_same(kernel(CASES[name]), [np.arange(8, dtype=np.int32), np.zeros(8, np.int32)], items=1)


def test_addresses_that_another_function_may_compare_are_refused():
    source = kernel("out[0] = same((size_t)in, (size_t)out);")
    with pytest.raises(Unsupported, match="two objects"):
        lowered(f"int same(size_t a, size_t b) {{ return a == b; }} {source}")


@pytest.mark.parametrize("type", ["uchar3", "float3", "long3"])
def test_an_asynchronous_copy_takes_the_fourth_lane_of_three(type):
    source = f"""kernel void k(global const {type} *in, global {type} *out) {{
        local {type} tile[4];
        event_t copied = async_work_group_copy(tile, in, 4, 0);
        wait_group_events(1, &copied);
        copied = async_work_group_strided_copy(out, tile, 4, 2, 0);
        wait_group_events(1, &copied);
    }}"""
    given, size = words(32).view(np.uint8), {"uchar3": 4, "float3": 16, "long3": 32}[type]
    out = run_kernel(lowered(source), "k", [given, np.zeros((4, 2, size), np.uint8)], 2, 2)[1]
    assert out[:, 0].tobytes() == given[: 4 * size].tobytes()
    assert not out[:, 1].any()


def test_a_splat_of_bool_that_a_macro_hides_is_refused():
    with pytest.raises(Unsupported, match="cast it to `int` first"):
        lowered(kernel("bool flag = in[1]; out[0] = (SPLAT(flag)).x;"))


@pytest.mark.parametrize("lanes", ["uint16", "ulong16", "ushort16"])
def test_a_variable_lane_of_a_long_vector_in_a_struct(lanes):
    source = """typedef struct { uint first; uint16 lanes; } S;
    kernel void k(global uint *out, global S *in) {
        uint g = get_global_id(0);
        S own = *in;
        own.lanes[g & 15] += own.lanes[(g + 3) & 15];
        uint16 before = own.lanes;
        own.lanes += before;
        out[g] = own.lanes[(g * g) & 15] ^ before[g & 15];
    }"""
    assert_same(source.replace("uint16", lanes), [words(64), words(64, 1)], options="-O0")
