"""The compile test fails exactly where a dropped term makes the module wrong on lavapipe."""

import pytest
from lowered import lowered
from tiles import compiled, module_runs_right, program, runs_right

import clfixer
from clfixer.compilers import index_terms
from clfixer.compilers.llvm_ir import LlvmIr

DROPPED = "a term of an index is dropped"
COUNTED = "for (int j = 0; j < n; j++) s = s * 2 + at(a, j % 2, n);"

# The rule predicts none of these.
WRONG = {
    "a choice of row": ("-O2", program("r * 17 + k", "s = at(a, t > n - 5 ? 1 : 0, n);")),
    "a bit that is added last": ("-O2", program("k + t * 17 + r * 289", "s = at(a, t & 1, n);")),
    "a signed counter": ("-O0", program("r * 16 + k", COUNTED)),
}
RIGHT = {
    "an odd stride": program("r * 17 + k", "s = at(a, t >> 2, n);"),
    "an index that is a difference of pointers": program("(m + r * 3 + k) - m", "s = at(a, t, n);"),
    "bytes of a buffer": program("0", "s = *(global float *)((global char *)(in + t) + n * 4);"),
}


@pytest.mark.parametrize("name", WRONG)
def test_a_dropped_term_fails_on_its_line_and_is_cured(name):
    options, source = WRONG[name]
    assert not module_runs_right(source, options)
    [finding] = compiled(source, options)[0].findings
    assert DROPPED in finding.message
    assert "kernel `k`" in finding.message
    assert finding.location.source_line.strip().startswith("return m[")
    fixed = clfixer.fix(source, target="clvk-v3d", options=options, verify=True, unsafe=True)
    assert not fixed.findings
    assert runs_right(source, fixed.source, options)


@pytest.mark.parametrize("options", ["-O0", "-O2"])
@pytest.mark.parametrize("name", RIGHT)
def test_an_address_that_is_only_rewritten_passes(name, options):
    assert runs_right(RIGHT[name], RIGHT[name], options)


def sites(after):
    """Of a load at `p + x + (x & 4)`, if the pass makes those instructions of its address."""

    def module(address):
        body = f"  %0 = and i32 %x, 4\n{address}\n  %v = load float, ptr %at\n  ret void"
        return LlvmIr(f"\ndefine spir_kernel void @k(ptr %p, i32 %x) {{\n{body}\n}}\n")

    before = "  %1 = getelementptr i8, ptr %p, i32 %0\n  %at = getelementptr i8, ptr %1, i32 %x"
    return list(index_terms.dropped(module(before), module(after)))


def test_a_term_is_missed_though_another_is_made_of_it():
    kept = "  %1 = add i32 %0, %x\n  %2 = lshr i32 %1, 2\n  %at = getelementptr float, ptr %p, i32 %2"
    assert not sites(kept)
    [site] = sites("  %1 = lshr i32 %0, 2\n  %at = getelementptr float, ptr %p, i32 %1")
    assert site.kernels == ("k",)


PRIVATE = """
float at(float *m, int r, int k) { return m[r * 16 + k]; }
__attribute__((noinline)) float apart(float *m, int r, int k) { return m[r * 16 + k]; }
__attribute__((optnone)) float as_written(float *m, int r, int k) { return m[r * 16 + k]; }
float inner(float *m, int r, int k) { return (m + 3)[r * 16 + k]; }
float outer(float *m, int r, int k) { return inner(m + k * 2, r, k); }
float held(float **m, int r, int k) { return (*m)[r * 16 + k]; }
float flat(float *m, int r, int k) { return m[r * 16 + k]; }
float rows(float m[][16], int r, int k) { return m[r][k]; }
float pair(float *m, int r, int k) { return vload2(r * 8 + k, m + k * 2).y; }
kernel void k(global float *in, global float *out, int n) {
    int t = get_local_id(0);
    float a[64], b[64], c[4][16], *p = a, *volatile q = b;
    for (int i = 0; i < 56 + n; i++) { a[i] = in[i]; b[i] = in[i + 1]; c[i >> 4][i & 15] = in[i + 2]; }
    out[t] = %s;
}"""


@pytest.mark.parametrize("options", ["-O0", "-O1", "-O2"])
def test_lowered_private_arrays_lose_no_term(options):
    source = PRIVATE % (
        "at(a, t >> 2, n) + 2 * apart(a, t & 1, n) + 3 * as_written(a, t & 3, n) + 5 * outer(a, t & 2, n)"
        " + 7 * held(&p, t >> 1 & 1, n) + 11 * flat(c[0], (t + 1) & 1, n) + 13 * rows(c, t >> 1, n)"
        " + 17 * pair(a, (t + 2) & 1, n) + 19 * q[(t >> 2) * 16 + n]"
    )
    printed = lowered(source)
    assert "float a[64]" in printed
    assert runs_right(source, printed, options)


def test_a_private_array_loses_a_term_as_written():
    source = PRIVATE.replace("volatile ", "") % "at(a, t >> 2, n)"
    assert DROPPED in compiled(source, "-O0")[0].findings[0].message
    assert not module_runs_right(source, "-O0")
