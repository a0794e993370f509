"""The differential runner, on PoCL and lavapipe."""

from contextlib import closing

import numpy as np
import pytest
from running import run_kernel

from clfixer import replay
from clfixer.compilers.clspv import find_clspv
from clfixer.frontend.program import Program
from clfixer.replay.arrays import launch_of
from clfixer.replay.comparison import Tolerance, difference
from clfixer.replay.dispatch import plan, with_group_size
from clfixer.replay.launch import CannotRun
from clfixer.replay.reflection import reflect
from clfixer.replay.signature import Content, Parameter, signatures
from clfixer.replay.toolchain import vulkan_child
from clfixer.replay.verdict import Outcome
from clfixer.targets import load_target

PI = load_target("clvk-v3d")

EVERYTHING = """
constant uint table[4] = {11, 22, 33, 44};
typedef struct { int a; float b; } Pair;
kernel void k(global uint *out, constant uint *in, int n, float3 v, Pair pair, local uint *tile) {
    uint x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
    tile[get_local_id(1) * get_local_size(0) + get_local_id(0)] = in[x];
    barrier(CLK_LOCAL_MEM_FENCE);
    global uint *own = out + 6 * (y * get_global_size(0) + x);
    own[0] = tile[3] + table[x & 3];
    own[1] = n + (int)v.z + pair.a + (int)pair.b;
    own[2] = get_global_id(0) << 16 | get_global_id(1);
    own[3] = get_group_id(0) << 16 | get_group_id(1);
    own[4] = get_num_groups(0) << 16 | get_num_groups(1);
    own[5] = get_work_dim();
}
"""


def everything(fixed):
    pair = np.array((100, 1000), "i4,f4").tobytes()
    buffers = [np.zeros(6 * 15 * 4, np.uint32), np.arange(15, dtype=np.uint32)]
    values = [np.int32(5), np.arange(4, dtype=np.float32).tobytes(), pair, replay.Local(40)]
    return replay.compare(EVERYTHING, fixed, "k", buffers + values, (15, 4), (5, 2), (7, 9))


def on_vulkan(module, launch, seconds=60):
    reflection = reflect(module)
    with closing(vulkan_child(None, seconds)) as device:
        return device.call("run", plan(with_group_size(launch, reflection), reflection))


def test_every_kind_of_argument_and_range_reaches_the_kernel():
    verdict = everything(EVERYTHING)
    assert verdict.matches
    last = np.frombuffer(verdict.actual[0], np.uint32)[-6:].tolist()
    assert last == [13 + 33, 1107, 21 << 16 | 12, 2 << 16 | 1, 3 << 16 | 2, 2]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("44}", "45}", "`out` differs in 12 of 360 words; at byte 72 it holds 0x00000030, not 0x0000002f"),
        ("n, float3 v", "n, float2 w, float3 v", "clvk would refuse the launch"),
        ("own[5] =", "own[5] = (long)n * x / 77777777777 +", "Int64"),
    ],
)
def test_a_wrong_fix_differs(old, new, reason):
    verdict = everything(EVERYTHING.replace(old, new))
    assert verdict.outcome is Outcome.DIFFERS
    assert reason in verdict.reason


def test_values_that_overflow_the_push_constants_and_ranges_that_overflow_a_dispatch():
    source = """kernel void k(global int *out, int16 a, int16 b, int16 c) {
        out[get_global_id(0)] = a.s1 + b.s2 + c.sf + get_group_id(0);
    }"""
    vector = np.arange(16, dtype=np.int32).tobytes()
    assert replay.compare(source, source, "k", [np.zeros(70001, np.int32), *[vector] * 3], 70001, 1).matches


def test_the_original_is_built_with_the_optimiser_off():
    source = """kernel void k(global int *out) {
        int three = 3;
        out[0] = __builtin_constant_p(three) ? 1 : 2;
    #ifdef __OPTIMIZE__
        out[1] = 1;
    #endif
    }"""
    verdict = replay.compare(
        source, "kernel void k(global int *out) { *out = 2; }", "k", [np.int32([0, 0])], 1
    )
    assert verdict.matches, verdict.reason


@pytest.mark.parametrize("prologue", ["", "#define inline __inline"])
def test_inline_functions_link_without_the_optimiser(prologue):
    source = f"""{prologue}
    inline int twice(int x) {{ return 2 * x; }}
    __inline int next(int x) {{ return x + 1; }}
    __inline__ void wait(void) {{ barrier(CLK_LOCAL_MEM_FENCE); }}
    kernel void k(global int *out, local int *tile) {{
        int me = get_local_id(0);
        tile[me] = next(twice(me));
        wait();
        out[me] = tile[3 - me];
    }}"""
    fixed = """kernel void k(global uint *out, local int *tile) {
        (void)tile;
        out[get_local_id(0)] = 7 - 2 * get_local_id(0);
    }
"""
    verdict = replay.compare(
        source, fixed, "k", [np.zeros(4, np.int32), replay.Local(16)], 4, 4, options="-Werror"
    )
    assert verdict.matches, verdict.reason


def test_a_last_group_may_be_smaller():
    source = b"""kernel void k(global int *out) {
        out[get_global_id(0)] = get_group_id(0) * 10 + get_local_size(0);
    }"""
    _, module = find_clspv(PI).compile_module(Program(source))
    (out,) = on_vulkan(module, launch_of("k", [np.zeros(5, np.int32)], 5, 3))
    assert np.frombuffer(out, np.int32).tolist() == [3, 3, 3, 12, 12]


def test_one_array_passed_twice_is_one_buffer():
    source = "kernel void k(global int *a, global int *b) { a[0] = 1; b[1] = 2; }"
    both = np.zeros(2, np.int32)
    verdict = replay.compare(source, source, "k", [both, both], 1)
    assert verdict.matches
    assert verdict.actual == (np.array([1, 2], np.int32).tobytes(),)


@pytest.mark.parametrize(
    ("body", "fixed_body", "reason"),
    [
        ("out[2] = 1;", "out[1] = 1;", "writes outside a buffer"),
        ("atomic_xchg(out, 1);", "atomic_xchg(out + 1, 1);", "in another order"),
    ],
)
def test_what_cannot_be_judged_is_no_match(body, fixed_body, reason):
    source, fixed = (f"kernel void k(global int *out) {{ {text} }}" for text in (body, fixed_body))
    verdict = replay.compare(source, fixed, "k", [np.zeros(2, np.int32)], 1)
    assert verdict.outcome is Outcome.NOT_COMPARED
    assert reason in verdict.reason


def test_a_kernel_that_does_not_finish_is_stopped():
    source = b"kernel void k(global uint *out) { for (int i = 0; i < 60000; i++) atomic_add(out, i); }"
    _, module = find_clspv(PI).compile_module(Program(source))
    with pytest.raises(CannotRun, match="did not finish in 2 s"):
        on_vulkan(module, launch_of("k", [np.zeros(1, np.uint32)], 1 << 21, 64), seconds=2)


@pytest.mark.parametrize(
    ("content", "expected", "actual", "matches"),
    [
        (Content.FLOATS, np.float32([1, 2, 3]), np.float32([1.000001, 2, 3]), True),
        (Content.FLOATS, np.float32([1, 2, 3]), np.float32([1.0001, 2, 3]), False),
        (Content.FLOATS, np.float32([1e-7, 2, 3]), np.float32([-1e-7, 2, 3]), True),
        (Content.FLOATS, np.float32([1, 2, 1e30]), np.float32([1.1, 2, 1e30]), False),
        (Content.FLOATS, np.float32([np.nan, np.inf]), np.float32([-np.nan, np.inf]), True),
        (Content.FLOATS, np.float32([1, 2]), np.float32([np.nan, 2]), False),
        (Content.INTEGERS, np.float32([1, 2]), np.float32([1.000001, 2]), False),
        (Content.MIXED, np.float32([1, 2]), np.float32([1.000001, 2]), True),
        (Content.MIXED, np.int32([5, 2]), np.int32([6, 2]), False),
        (Content.MIXED, np.int32([-5, 2]), np.int32([-6, 2]), False),
        (Content.FLOATS, np.float64([1, 2, 3]), np.float64([1 + 1e-15, 2, 3]), True),
        (Content.FLOATS, np.float64([1, 2, 3]), np.float64([1 + 1e-9, 2, 3]), False),
        (Content.FLOATS, np.float16([1, 2, 3]), np.float16([1.001, 2, 3]), True),
        (Content.FLOATS, np.float16([1, 2, 3]), np.float16([1.01, 2, 3]), False),
        (Content.MIXED, np.float64([1, 2]), np.float64([1 + 1e-15, 2]), True),
        (Content.INTEGERS, np.uint8([1, 2, 3, 4, 5]), np.uint8([1, 2, 3, 4, 6]), False),
    ],
)
def test_floats_may_be_close_and_integers_must_be_equal(content, expected, actual, matches):
    buffers = bytes(expected.nbytes), expected.tobytes(), actual.tobytes()
    assert (difference(Parameter("p", content, (expected.itemsize,)), *buffers) is None) == matches


@pytest.mark.parametrize(("is_finite", "places"), [(False, 2), (True, 1)])
def test_options_that_rule_out_infinities_leave_those_results_undefined(is_finite, places):
    buffers = bytes(8), np.float32([np.nan, 1]).tobytes(), np.float32([np.inf, np.inf]).tobytes()
    found = difference(Parameter("p", Content.FLOATS), *buffers, Tolerance(0, is_finite))
    assert np.count_nonzero(found.distances) == places


def test_the_source_says_where_floats_may_be():
    source = b"""
    typedef float3 point;
    void put(global uchar *at) { *(global float *)at = native_sin(1.0f); }
    kernel void floats(global point *a, global uchar *b, global int *c) { put(b); }
    kernel void bytes(global uchar *b, global float *in) { float x = *in; x *= 2; *b = x; }
    """
    found = signatures(Program(source), PI)
    assert [each.content for each in found["floats"].parameters] == [
        Content.FLOATS,
        Content.MIXED,
        Content.INTEGERS,
    ]
    assert found["floats"].parameters[0].mask == b"\xff" * 12 + bytes(4)
    assert found["bytes"].parameters[0].content is Content.INTEGERS
    assert (found["floats"].tolerance, found["bytes"].tolerance) == (2**-10, 2**-16)


@pytest.mark.parametrize(
    ("statement", "content"),
    [
        ("vstore4((float4)1, 0, floats);", Content.MIXED),
        ("sincos(1.0f, floats);", Content.MIXED),
        ("atomic_xchg(floats, 1.0f);", Content.MIXED),
        ("async_work_group_copy(floats, tile, 4, 0);", Content.MIXED),
        ("async_work_group_copy(tile, floats, 4, 0);", Content.INTEGERS),
        ("*b = vload4(0, floats).x;", Content.INTEGERS),
        ("*b = fractal(floats);", Content.INTEGERS),
    ],
)
def test_only_a_store_of_floats_loosens_a_buffer_of_bytes(statement, content):
    source = f"""int fractal(global float *p) {{ return *p; }}
    kernel void k(global uchar *b, local float *tile) {{
        global float *floats = (global float *)b;
        {statement}
    }}"""
    assert signatures(Program(source.encode()), PI)["k"].parameters[0].content is content


def test_the_programs_own_functions_are_not_taken_for_built_ins():
    source = b"""int fast_sum(int x) { return x + x; } int atomise(int x) { return x; }
    kernel void k(global int *p) { *p = fast_sum(atomise(*p)); }"""
    found = signatures(Program(source), PI)["k"]
    assert not found.tolerance and not found.calls("atom")


@pytest.mark.parametrize(
    ("statement", "is_right"),
    [
        ("((global uchar *)out)[i] = in[i];", False),
        ("out[i] = *(global uint *)((global uchar *)in + (in[i] & 60));", False),
        ("out[i] = (uchar)((uchar)in[i] - 48) < 100;", False),
        ("((global uchar4 *)out)[i] = ((global uchar4 *)in)[i].wzyx;", False),
        ("uchar a = in[i], b = in[i + 1]; out[i] = a < b;", True),
    ],
)
def test_the_compile_test_knows_which_valid_modules_are_wrong(statement, is_right):
    source = f"kernel void k(global uint *in, global uint *out) {{ uint i = get_global_id(0); {statement} }}"
    compilation, module = find_clspv(PI).compile_module(Program(source.encode()))
    arrays = [np.random.default_rng(0).integers(0, 1 << 32, 65, np.uint32), np.zeros(64, np.uint32)]
    ran_right = (
        on_vulkan(module, launch_of("k", arrays, 64))[1] == run_kernel(source, "k", arrays, 64)[1].tobytes()
    )
    assert (compilation.passed, ran_right) == (is_right, is_right)
