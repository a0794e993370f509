"""The front end for HIP and CUDA, and the rules that they share with OpenCL."""

import json
import subprocess
import sys

import pytest

import clfixer
from clfixer.core.errors import ClfixerError
from clfixer.frontend.language_detection import language_of

BAD = "if (threadIdx.x == 1) __syncthreads();"


def found(source, **options):
    return [(each.line, each.rule, each.severity) for each in clfixer.check(source, **options).findings]


def rules(source, **options):
    return [rule for _, rule, _ in found(source, **options)]


@pytest.mark.parametrize(
    ("path", "text", "language"),
    [
        ("a.hip", "", "hip"),
        ("a.CU", "", "cuda"),
        ("a.cuh", "#include <hip/hip_runtime.h>", "hip"),
        ("a.cpp", '#include "cuda_runtime.h"', "cuda"),
        ("a.cl", "#define KERNEL __global__", "opencl"),
        ("-", "__global__ void k() {}", "hip"),
        ("-", "// not __global__\nvoid f(void) {}", "opencl"),
        ("a.h", "#ifdef CUDA\n__global__ void k() {}\n#else\nkernel void k() {}\n#endif", "opencl"),
    ],
)
def test_language(path, text, language):
    assert language_of(path, text.encode()) == language


@pytest.mark.parametrize(
    "place",
    [
        "namespace a { inline namespace { __global__ void k() { @ } } }",
        'extern "C" { __global__ void k() { @ } }',
        "template <class T> struct S { struct In { __device__ In() { @ } }; };",
        "template <int> struct S { __device__ void f(); }; template <int N> __device__ void S<N>::f() { @ }",
        "template <int> __device__ void f(); template <> __device__ void f<2>() { @ }",
        "struct S { friend __device__ void f(S) { @ } };",
        "__device__ void f() { struct L { __device__ void g() { @ } }; }",
        "void host() { auto f = [] __device__(auto x) { @ }; }",
        "__device__ void f() { [] { [] { @ }(); }(); }",
        "#define KERNEL(name) __global__ void name() { @ }\nKERNEL(k)",
    ],
)
def test_every_function_is_reached(place):
    assert "barrier-divergence" in rules(place.replace("@", BAD), language="hip")


def test_a_function_that_is_not_understood_is_named_and_silences_no_other():
    source = f"""#include <no_such_library.h>
__global__ void odd(library::Tensor t) {{ {BAD} t.at(1) = 2; }}
__device__ library::Result lost(int x) {{ return x; }}
__global__ void plain(int *v) {{ {BAD} *v = __any_sync(0xffffffff, 1); }}
"""
    result = clfixer.fix(source, path="a.hip")
    assert "~0ull" in result.source
    assert [(each.line, each.rule) for each in result.findings if each.severity == "error"] == [
        (4, "barrier-divergence")
    ]
    said = " ".join(each.message for each in result.findings if each.rule == "unanalysed-code")
    assert all(name in said for name in ("no_such_library.h", "`odd`", "`lost`"))


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        ("*v = 1", "syntax-error"),
        ("*v = misspelt;", "syntax-error"),
        ('asm("" :: "r"(1) "r"(2));', "unanalysed-code"),
        ("*v = BLOCK_SIZE;", "unanalysed-code"),
        ("*v = __some_new_intrinsic(1);", "unanalysed-code"),
    ],
)
def test_only_what_no_compiler_takes_is_an_error(body, rule):
    assert rules(f"__global__ void k(int *v) {{ {body} }}") == [rule]


def test_source_without_headers_has_the_usual_types():
    source = """extern "C" __global__ void k(float2 *a, __half *h, uint32_t n) {
    float2 sum = a[0] + a[1] * 2.0f; sum += make_float2(__half2float(*h), sqrt(n)); a[n] = sum; }"""
    assert found(source) == []


def test_source_for_a_run_time_compiler_takes_its_own_branches():
    source = "#ifndef __HIPCC_RTC__\nstd::ostream &log();\n#endif\n__global__ void k(uint32_t *v) {}"
    assert found(source) == []


def test_selecting_a_rule_does_not_hide_a_gap():
    assert rules("__global__ void k(Unknown u) {}", select="inline-ptx") == ["unanalysed-code"]


def test_opencls_rules_leave_hip_alone():
    source = (
        "__global__ void k(long long *v, double d) { static int n; v[0] = (threadIdx.x % 25) / 5 + d + n; }"
    )
    assert found(source, target=["portable", "clvk-v3d"]) == []


def test_the_real_headers_are_used_when_named():
    source = f"""#include <hip/hip_runtime.h>
__global__ void k(int *v) {{ {BAD} *v = __bitinsert_u32(1, 2, 3, 4); }}"""
    assert "unanalysed-code" in rules(source)
    assert found(source, include_dirs="/usr/include") == [(2, "barrier-divergence", "error")]


def test_a_later_cpp_version_draws_no_error():
    source = """struct Pair { int a, b; }; template <auto> __device__ void f() {}
__global__ void k() { f<Pair{1, 2}>(); }"""
    assert rules(source) == ["unanalysed-code"]


def test_the_cpp_version_is_an_option():
    source = "template <class T> concept Any = true; __device__ void f(Any auto x) {}"
    assert found(source, std="c++20") == []
    with pytest.raises(ClfixerError, match="unknown C\\+\\+ version"):
        clfixer.check(source, std="c++5")


@pytest.mark.parametrize(
    "body",
    [
        "float *p = in + 1; *out = *p;",
        "float *p; p = in; *out = p[1];",
        "*out = first(in);",
    ],
)
def test_dropped_const(body):
    source = f"""static __device__ float first(float *v) {{ return v[0]; }}
__global__ void k(const float *in, float *out) {{ {body} }}"""
    assert found(source) == [(2, "dropped-const", "error")]
    result = clfixer.fix(source, verify=True, target="gfx900")
    assert (result.findings, result.source.count("const")) == ((), 2)


def test_const_that_is_written_through_stays_an_error():
    result = clfixer.fix("__global__ void k(const float *in) { float *p = in; *p = 1; }")
    assert ([each.rule for each in result.findings], result.changed) == (["dropped-const"], False)


@pytest.mark.parametrize(
    ("value", "is_reported", "is_fixed"),
    [
        ("((float *)in)[1]", True, True),
        ("const_cast<float *>(in)[1]", False, False),
        ("reinterpret_cast<const double *>(in)[1]", True, False),
        ("((const double2 *)in)->x", True, False),
        ("reinterpret_cast<const float4 *>(in + 4 * n + 1)->x", True, False),
        ("reinterpret_cast<const float4 *>(&in[n])->x", False, False),
        ("atomicCAS((int *)out, 0, 1)", False, False),
        ("*(float *)&n", False, False),
    ],
)
def test_pointer_cast(value, is_reported, is_fixed):
    source = f"__global__ void k(const float *in, float *out, int n) {{ *out = {value}; }}"
    assert rules(source) == ["pointer-cast"] * is_reported
    assert clfixer.fix(source).changed == is_fixed


def test_unknown_attribute():
    source = "__global__ __attribute__((very_quick)) __launch_bounds__(64) void k() {}"
    assert clfixer.fix(source, unsafe=True).source == source.replace("__attribute__((very_quick)) ", "")


def test_lossy_conversions():
    source = """__global__ void k(int *v, long long n, size_t size) {
    v[0] = n;
    v[1] = n & 255; v[2] = size;
}
int host(long long n) { return n; }"""
    assert found(source) == [(2, "int64", "warning")]


@pytest.mark.parametrize(
    ("target", "severity"), [("portable", "warning"), ("nvidia", "error"), ("gfx900", None), ("bc250", None)]
)
def test_shared_memory_adds_up_across_calls(target, severity):
    source = """__shared__ float everyones[4096];
__device__ float helper(int i) { if (i) { __shared__ float a[1], b[5000]; return a[i] + b[i]; } return 0; }
__global__ void k(float *v, int i) { __shared__ float c[4096]; *v = c[i] + helper(i) + everyones[i]; }"""
    assert found(source, target=target) == [(3, "local-memory-limit", severity)] * bool(severity)


def test_shared_memory_of_a_template_counts_as_it_is_launched():
    source = """template <class T, int N> __global__ void k(T *v) { __shared__ T s[N]; *v = s[threadIdx.x]; }
void host() { k<float, 10000><<<1, 1>>>(0); }"""
    assert found(source, target="nvidia") == []
    assert found(source.replace("float", "double"), target="nvidia") == [(1, "local-memory-limit", "error")]


def test_code_for_another_platform_is_counted_as_unchecked():
    source = "__global__ void k(int *v) {\n#ifdef __CUDA_ARCH__\n*v = 1;\n#endif\n}"
    assert [each.lines for each in clfixer.check(source, path="a.hip").unchecked] == [1]


LOG = "".join(
    f"""// ROCFFT_RTC_BEGIN fft_{number}
__device__ float scale() {{ return {number}; }}
extern "C" __global__ void fft_{number}(float *v) {{ *v = scale() + __any_sync({mask}, 1); }}
// ROCFFT_RTC_END fft_{number}
// fft_{number} generate duration: 1 ms
other output
"""
    for number, mask in enumerate(["~0ull", "0xffffffff"])
)


def test_each_kernel_of_a_rocfft_log_is_a_program():
    assert found(LOG, path="rtc.log") == [(9, "narrow-lane-mask", "error")]
    assert clfixer.fix(LOG, path="rtc.log").source == LOG.replace("0xffffffff", "~0ull")
    assert [each.line for each in clfixer.verify(LOG, target="gfx900").findings] == [9]


def test_a_log_that_is_cut_short_is_refused():
    with pytest.raises(ClfixerError, match="line 7 has no ROCFFT_RTC_END"):
        clfixer.check(LOG.rpartition("// ROCFFT_RTC_END")[0])


def test_a_folder_is_searched_for_hip_and_cuda(tmp_path):
    kernel = f"__global__ void k() {{ {BAD} }}\n"
    files = {
        "a.hip": kernel,
        "b.cu": '#define N 1\n#include "c.cuh"\n',
        "c.cuh": kernel.replace("1", "N"),
        "d.cpp": "#include <hip/hip_runtime.h>\n" + kernel,
        "plain.cpp": "int main() { return nothing; }",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-m", "clfixer", "check", "--format", "json", "."]
    findings = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True).stdout)
    assert {each["rule"] for each in findings} == {"barrier-divergence"}
    assert {each["path"].removeprefix("./") for each in findings} == files.keys() - {"plain.cpp"}


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("if (POINTER; l) __syncthreads();", ["barrier-divergence"]),
        ("if (TRUTH; l) __syncthreads();", ["barrier-divergence"]),
        ("if (TRUTH; LANE) __syncthreads();", ["barrier-divergence"]),
        ("WHOLE;", ["barrier-divergence"]),
        ("if (LANE; n) __syncthreads();", []),
        ("if (TRUTH) LANE; else __syncthreads();", []),
    ],
)
def test_a_macro_as_the_init_statement_of_an_if(statement, expected):
    source = f"""#define POINTER v
#define TRUTH (n > 0)
#define LANE (l > 0)
#define WHOLE if (TRUTH; l) __syncthreads()
__global__ void k(int *v, int n) {{ int l = threadIdx.x; {statement} }}"""
    assert rules(source, select=["barrier-divergence"]) == expected


def test_a_directive_may_follow_an_init_statement():
    source = (
        "__global__ void k(int n) { bool b; if (b = n > 0;\n#if 1\nthreadIdx.x\n#endif\n) __syncthreads(); }"
    )
    assert [each.rule for each in clfixer.check(source).findings] == ["barrier-divergence"]
