import numpy as np
import pyopencl as cl
import pytest
from kernels import edited, passes_on_pi
from running import build, queue

SOURCE = """typedef struct { uint key, value; } E;
kernel void k(global E *s, global uint *x) { %s }"""

# Each store of a first member changes an index.
COPIES = [
    "s[x[0]] = s[1];",
    "s[0] = s[x[0] + 1];",
    "global uint2 *v = (global uint2 *)x; x[0] = 1; s[0] = s[v->x];",
    "if (x[1]) s[x[0]] = s[s[0].key + 1]; else x[1] = 9;",
    "global uint *slot = &s[x[0]].key; s[*slot & 3] = s[1];",
    "E e = {1, 0}; e = s[e.key]; x[0] = e.key; x[1] = e.value;",
    "E e = {1, 0}; uint *key = &e.key; e = s[*key]; x[0] = e.key; x[1] = e.value;",
]


def with_one_buffer_twice(source):
    words = np.array([0, 1, 2, 3, 4, 5, 6, 7], np.uint32)
    buffer = cl.Buffer(queue().context, cl.mem_flags.COPY_HOST_PTR, hostbuf=words)
    cl.Kernel(build(source, "-cl-opt-disable"), "k")(queue(), (1,), None, buffer, buffer)
    cl.enqueue_copy(queue(), words, buffer)
    return words.tolist()


@pytest.mark.parametrize("body", COPIES)
def test_an_index_is_evaluated_once(body):
    result = edited(SOURCE % body, ["struct-copy"])
    assert result.changed and not result.findings
    assert passes_on_pi(result.source)
    assert with_one_buffer_twice(result.source) == with_one_buffer_twice(SOURCE % body)


@pytest.mark.parametrize("body", ["*(s + x[0]) = s[1];", "(s + x[0])[x[1]] = s[1];"])
def test_a_load_outside_one_index_gets_no_edit(body):
    assert not edited(SOURCE % body, ["struct-copy"]).changed


@pytest.mark.parametrize("body", ["uint2 v = vload2(0, x); s[v.x] = s[v.y];", "E e = s[x[0]]; *x = e.key;"])
def test_an_index_that_no_store_can_change_is_repeated(body):
    result = edited(SOURCE % body, ["struct-copy"])
    assert result.changed and "_index" not in result.source
