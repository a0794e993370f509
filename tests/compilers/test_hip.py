import pytest

import clfixer
from clfixer.core.errors import ClfixerError
from clfixer.targets import load_target

TOOLS = pytest.mark.parametrize(
    ("target", "tool"), [("gfx900", "hiprtc"), ("nvidia", "nvrtc"), ("bc250", "clang"), ("nvidia", "clang")]
)
KERNEL = """#include <hip/hip_runtime.h>
#include "gain.h"
extern "C" __global__ void k(float *v)
{
    v[hipThreadIdx_x] = gain(__shfl_xor(v[threadIdx.x], 1)) * FACTOR;
}
"""


def verify(source, tmp_path, **options):
    (tmp_path / "gain.h").write_text("__device__ float gain(float x) { return sqrtf(x); }\n")
    return clfixer.verify(source, path=tmp_path / "k.hip", defines={"FACTOR": "(1 + 2)"}, **options)


@TOOLS
def test_a_kernel_compiles(target, tool, tmp_path):
    (compilation,) = verify(KERNEL, tmp_path, target=target, platform=tool).compilations
    assert compilation.findings == ()
    assert compilation.compiler.startswith(tool)


@TOOLS
def test_an_error_has_its_line(target, tool, tmp_path):
    (finding,) = verify(KERNEL.replace("gain(_", "loss(_"), tmp_path, target=target, platform=tool).findings
    assert (finding.rule, finding.path, finding.line) == ("compile-failed", str(tmp_path / "k.hip"), 5)
    assert "loss" in finding.message


@pytest.mark.parametrize(("target", "tool"), [("gfx900", "hiprtc"), ("nvidia", "nvrtc"), ("bc250", "clang")])
def test_the_back_end_runs(target, tool):
    source = """extern "C" __global__ void k(int *v) {
    __shared__ int s[20000]; s[v[0]] = threadIdx.x; __syncthreads(); v[1] = s[v[2]]; }"""
    assert not clfixer.verify(source, target=target, platform=tool).passed


@pytest.mark.parametrize(("path", "compiler"), [("a.hip", "for gfx900 and gfx1030"), ("a.cu", "for sm_80")])
def test_host_code_goes_to_clang(path, compiler):
    source = (
        '#include <cstdio>\n__global__ void k(int *v) { *v = 1; }\nint main() { k<<<1, 1>>>(0); puts(""); }'
    )
    (compilation,) = clfixer.verify(source, path=path).compilations
    assert compilation.passed
    assert compilation.compiler.startswith("clang") and compilation.compiler.endswith(compiler)


def test_what_only_cuda_has_fails_for_amd():
    for body in ("*v = __any_sync(0xffffffff, 1);", "*v = __vadd4(1, 2);", 'asm volatile("bar.sync 0;");'):
        source = f"__global__ void k(int *v) {{ {body} }}"
        assert not clfixer.verify(source, target="rdna", platform="clang").passed


def test_an_unknown_architecture_is_no_pass():
    target = load_target("gfx900")._replace(architecture="gfx1")
    assert not clfixer.verify("__global__ void k() {}", target=target).passed


def test_a_compiler_of_the_other_vendor_is_refused():
    with pytest.raises(ClfixerError, match="nvrtc does not compile HIP for the target cdna"):
        clfixer.verify("__global__ void k() {}", target="cdna", platform="nvrtc")


def test_a_missing_compiler_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ClfixerError, match="needs clang"):
        clfixer.verify("__global__ void k() {}", platform="clang")
