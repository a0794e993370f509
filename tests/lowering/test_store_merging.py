"""Neighbouring small stores become one, unless a later value could see an earlier store."""

import pytest
from lowered import ITEMS, assert_same, words


def kernel(kind, body):
    return f"""uint peek(global {kind} *at) {{ return *at; }}
    kernel void k(global {kind} *out, global uint *in) {{
        uint i = get_global_id(0), x = in[i];
        global {kind} *p = out + 7 * i + 1, *alias = p;
        {body}
    }}"""


def check(kind, body):
    return assert_same(kernel(kind, body), [words(4 * ITEMS, seed=1), words(ITEMS)])


@pytest.mark.parametrize("kind", ["uchar", "short"])
def test_runs_are_joined_at_every_alignment(kind):
    run = "p[-1] = 9; p[0] = x; p[1] = x >> 5; p[2] = convert_uchar_sat(x >> 23); p[3] = -1; p[4] = x * x;"
    assert "clfixer_store_part_global(" in check(kind, run)


def test_values_from_a_local_table_are_joined():
    table = "local uchar table[64]; table[get_local_id(0)] = x; barrier(CLK_LOCAL_MEM_FENCE);"
    run = "p[0] = table[x % get_local_size(0)]; p[1] = table[0]; p[2] = 7;"
    assert "clfixer_store_part_global(" in check("uchar", table + run)


@pytest.mark.parametrize(
    "body",
    [
        "p[0] = x; p[1] = alias[0] + 1;",
        "p[0] = x; p[1] = peek(alias) + 1;",
        "p[0] = x; p[1] = vload2(0, alias).x;",
        "p[0] = x++; p[1] = x;",
        "p[0] = x; p[2] = 1; p[1] += 3;",
    ],
)
def test_stores_that_depend_on_each_other_keep_their_order(body):
    assert "clfixer_store_part_global(" not in check("uchar", body)
