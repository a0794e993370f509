"""C++ that libclang's tree does not name is recognised however it is written."""

import pytest

import clfixer

DEVICE_MEMORY = "float *d; hipMalloc(&d, 64);"


@pytest.mark.parametrize(
    ("rule", "count", "source"),
    [
        ("device-pointer-on-host", 1, f"#define FREE delete[]\nvoid f() {{ {DEVICE_MEMORY} FREE d; }}"),
        (
            "device-pointer-on-host",
            1,
            f"#include <algorithm>\nusing std::fill;\nvoid f() {{ {DEVICE_MEMORY} fill(d, d + 4, 0); }}",
        ),
        ("device-pointer-on-host", 0, f"#define OF decltype\nvoid f() {{ {DEVICE_MEMORY} OF(d[0] + 1) x; }}"),
        (
            "oversized-copy",
            1,
            "#define MAKE(T, n) new T[n]\n"
            f"void f() {{ {DEVICE_MEMORY} float *h = MAKE(float, 2);"
            "hipMemcpy(h, d, 64, hipMemcpyDefault); }",
        ),
        (
            "wrong-copy-direction",
            0,
            f"#include <new>\nvoid f() {{ {DEVICE_MEMORY} float h[4], *p = ::new (d) float[4];"
            "hipMemcpy(h, p, 16, hipMemcpyDeviceToHost); }",
        ),
        ("managed-memory", 1, "#define BOTH __managed__\nBOTH int counter;"),
        ("managed-memory", 0, "__device__ int counter;"),
        ("constant-warp-size", 1, "#define CE constexpr\n__global__ void k() { if CE (warpSize == 64) {} }"),
        ("constant-warp-size", 1, "#define CE constexpr\n__global__ void k() { CE int n = warpSize; }"),
        ("inline-ptx", 1, '#define TEXT "membar" ".gl;"\n__global__ void k() { asm(TEXT); }'),
        (
            "lock-step-assumption",
            1,
            "typedef volatile int *shared;\n__device__ void f(shared s)"
            "{ int t = threadIdx.x; s[t] += (s)[(t) + 64]; s[t] += s[t + 64]; }",
        ),
        (
            "lock-step-assumption",
            0,
            "typedef int nonvolatile; volatile int flag;\n__device__ void f(nonvolatile *s)"
            "{ int t = threadIdx.x; s[t] += s[t + 64]; s[t] += s[t + 64]; }",
        ),
    ],
)
def test_findings(rule, count, source):
    source = f"#include <hip/hip_runtime.h>\n{source}\n"
    found = clfixer.check(source, target="bc250", select=rule).findings
    assert [finding.rule for finding in found] == [rule] * count


@pytest.mark.parametrize("test", ["at == 0", "0 == at", "!at"])
def test_a_remainder_that_is_tested_for_zero_is_a_lane(test):
    body = f"int at = threadIdx.x % 32, x = __shfl_down(v[at], 1); if ({test}) v[0] = x;"
    found = clfixer.check(f"__global__ void k(int *v) {{ {body} }}", language="hip").findings
    assert [finding.rule for finding in found] == ["shuffle-without-width"]


@pytest.mark.parametrize(
    ("rule", "target", "body"),
    [
        ("lock-step-assumption", "nvidia", "(v[t] += v[t + 2]); (v[t] += v[t + 1]);"),
        ("truncated-ballot", "cdna", "own::uint32_t mask = __ballot(t); v[0] = __popc(mask);"),
    ],
)
def test_no_fix_is_offered_that_would_not_build(rule, target, body):
    top = "namespace own { typedef unsigned uint32_t; }"
    source = f"{top}\n__global__ void k(volatile int *v) {{ int t = threadIdx.x; {body} }}"
    found = clfixer.check(source, target=target, select=rule, language="hip").findings
    assert [(finding.rule, finding.fix) for finding in found] == [(rule, None)]
