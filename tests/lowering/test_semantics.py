"""Corners of the language where the obvious rewrite gives another value."""

import numpy as np
import pytest
from lowered import assert_same, lowered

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
    #define SPLAT(x) (int4)(x)
"""
CASES = {
    "a call changes the place of a compound assignment": """
        ulong wide = in[2]; wide += triple(&wide); out[0] = wide;
        uchar small = in[2]; small += step(&small); out[1] = small;
        out[2] += bump(out + 2);""",
    "a struct copy overwrites its own index": """
        Node nodes[3] = {{1, 10, in}, {2, 20, in + 1}, {0, 30, in + 2}}, node = nodes[0];
        node = nodes[node.next];
        out[0] = node.value; out[1] = *node.data;""",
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


def test_a_splat_of_bool_that_a_macro_hides_is_refused():
    with pytest.raises(Unsupported, match="cast it to `int` first"):
        lowered(kernel("bool flag = in[1]; out[0] = (SPLAT(flag)).x;"))
