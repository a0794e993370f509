"""`__ldcs(p)` gives a copy and `*p` the memory itself, which an operator may take by reference."""

import pytest

import clfixer

SOURCE = """
__device__ int4 clear(int4 *p) { p->x = 0; return *p; }
struct Last { const int *at; __device__ void operator+=(const int &value) { at = &value; } };
__global__ void k(int4 *p, int4 *out, int i) { %s }
"""


@pytest.mark.parametrize(
    ("body", "is_fixed"),
    [
        ("out[i++] = __ldcs(p) + __ldcs(p + 1) * p[threadIdx.x];", True),
        ("*out = __ldcs(p) + clear(p);", False),
        ("out[clear(p).x] = __ldcs(p);", False),
        ("out[p->x++] = __ldcs(p);", False),
        ("Last last; last += __ldcs(&p->x);", False),
    ],
)
def test_a_load_is_made_plain_unless_an_operator_may_read_it_later(body, is_fixed):
    found = clfixer.check(SOURCE % body, select="cuda-only-intrinsic", language="hip").findings
    assert {each.fix is not None for each in found} == {is_fixed}
