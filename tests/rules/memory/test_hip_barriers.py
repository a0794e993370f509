"""The barrier rules in HIP and CUDA: first the table that OpenCL is tested with, then what only C++ has."""

import pytest
from barrier_cases import DIVERGENCE, HIP, LOCK_STEP, expected, program

import clfixer

GROUPS = "#include <cooperative_groups.h>\nnamespace cg = cooperative_groups;\n"
CPP_ONLY = {
    "template": "template <int N, class T> DEVICE void f(T x) { if (x == N) SYNC; // error\n } @ f<4>(l);",
    "uniform template": "template <int N, class T> DEVICE void f(T x) { if (x < N) SYNC; } @ f<4>(n);",
    "namespace": "namespace a::b { DEVICE void f() { SYNC; // error\n } } @ if (l == 1) a::b::f();",
    "method": "struct S { __device__ void f(int x) { if (x) SYNC; // error\n } }; @ S().f(l);",
    "functor": "struct S { __device__ int operator()(int x) { return x; } }; @ S s; if (s(l)) SYNC; // error",
    "in functor": "struct S { __device__ void operator()(int x) { if (x) SYNC; // error\n } }; @ S s; s(l);",
    "in an operator": "struct S {}; DEVICE S operator+(S s, int x) { if (x) SYNC; // error\n return s; }"
    " @ S s; s + l;",
    "lambda": "auto f = [](int x) { if (x) SYNC; // error\n }; f(l);",
    "lambda in a branch": "auto f = [&] { SYNC; // error\n }; if (l == 1) f();",
    "captured id": "auto f = [&] { if (l == 1) SYNC; // error\n }; f();",
    "captured bound": "auto f = [=] { if (n) SYNC; }; f();",
    "lambda's return": "auto f = [](int x) { if (x) return 1; return 2; }; data[g] = f(l); SYNC;",
    "reference": "DEVICE void set(int &x, int v) { x = v; } @ int x = 0; set(x, l); if (x) SYNC; // error",
    "constant reference": "DEVICE void f(const int &x) { if (x) SYNC; // error\n } @ f(l);",
    "alias": "int x = 0; int &r = x; r = l; if (x) SYNC; // error",
    "vector": "int2 v; v.x = l; v.y = n; if (v.y) SYNC;\n if (v.x) SYNC; // error",
    "range": "int a[2] = {1, 2}; for (int v : a) { if (v == n) break; SYNC; }",
    "declared in a test": "if (int x = l & 1) SYNC; // error\n if (int x = n; x > 1) SYNC;",
    "declared before a test": "if (int x = l; x == 1) SYNC; // error\n if (g = l; n) SYNC;",
    "declared in a switch": "switch (int x = n) { case 1: SYNC; break; }",
    "raw string": "auto s = R\"x(\" /* )x\"; int m = 1'000; if (l == m) SYNC; s += 'a'; // error",
    "old names": "if (hipBlockIdx_x) SYNC;\n if (hipThreadIdx_x == 3) SYNC; // error",
    "counted": "if (__syncthreads_or(l == n)) SYNC;\n if (l) __syncthreads_count(1); // error",
    "launch bounds": "__launch_bounds__(64) @ for (int i = l; i < 256; i += 64) SYNC;",
    "wavefront": "if (l == 3) __syncwarp(8);",
    "block": GROUPS + "@ auto b = cg::this_thread_block(); if (b.thread_rank() == 1) b.sync(); // error",
    "tile": GROUPS + "@ if (l < 32) cg::sync(cg::tiled_partition<32>(cg::this_thread_block()));",
}
BUTTERFLY = """
template <class T> __global__ void total(const T *in, T *out)
{
    __shared__ T partial[256];
    const unsigned tx = threadIdx.x;
    partial[tx] = in[blockIdx.x * 256 + tx];
    __syncthreads();
    for (int bit = 256 / 2; bit > 0; bit /= 2) {
        T sum = partial[tx] + partial[tx ^ bit];
        __syncthreads();
        partial[tx] = sum;
        __syncthreads();
    }
    if (tx == 0)
        out[blockIdx.x] = partial[0];
}
"""


def found(source, rule, language="hip"):
    findings = clfixer.check(source, select=[rule, "unanalysed-code"], language=language).findings
    assert {finding.rule for finding in findings} <= {rule}, findings
    return [(finding.line, finding.severity) for finding in findings]


@pytest.mark.parametrize("language", ["hip", "cuda"])
@pytest.mark.parametrize("name", DIVERGENCE)
def test_divergence(name, language):
    # Launch bounds limit a block's threads, and do not say that its second dimension is 1.
    case = (
        DIVERGENCE[name].replace(" && LOCAL_ID(1) == 0", "") if name == "required size" else DIVERGENCE[name]
    )
    source = program(case, HIP)
    assert found(source, "barrier-divergence", language) == expected(source)


@pytest.mark.parametrize("name", LOCK_STEP)
def test_missing_barrier(name):
    source = program(LOCK_STEP[name], HIP)
    assert found(source, "missing-barrier") == expected(source)


@pytest.mark.parametrize("name", CPP_ONLY)
def test_cpp(name):
    source = program(CPP_ONLY[name], HIP)
    assert found(source, "barrier-divergence") == expected(source)


@pytest.mark.parametrize("target", ["portable", "nvidia", "gfx900"])
@pytest.mark.parametrize("element", ["T", "float"])
def test_a_butterfly_reduction_draws_nothing(element, target):
    source = BUTTERFLY if element == "T" else BUTTERFLY.replace("template <class T>", "typedef float T;")
    assert clfixer.check(source, path="total.cu", target=target).findings == ()


def test_the_barrier_that_is_added_is_the_languages():
    source = program(LOCK_STEP["neighbour"], HIP)
    assert "__syncthreads(); data[g]" in clfixer.fix(source, unsafe=True).source


def test_a_wavefronts_barrier_counts():
    source = program("tile[l] = g; __syncwarp(); data[g] = tile[l ^ 1];", HIP)
    assert found(source, "missing-barrier") == []


@pytest.mark.parametrize("place", ["extern SHARED int s[]; @", "@ extern SHARED int s[];"])
def test_dynamic_shared_memory_needs_barriers_too(place):
    source = program(place + "s[l] = g;\n data[g] = s[l ^ 1]; // warning", HIP)
    assert found(source, "missing-barrier") == expected(source)


def test_shared_memory_in_an_operator_counts_for_its_kernel():
    source = """struct Sum { __device__ int operator()(int i) { __shared__ int t[40000];
    t[i] = i; return t[0]; } };
__global__ void k(int *out) { Sum sum; out[0] = sum(threadIdx.x); }
"""
    found = clfixer.check(source, language="hip", select="local-memory-limit").findings
    assert [(each.rule, each.line) for each in found] == [("local-memory-limit", 3)]
