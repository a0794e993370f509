"""Each case is the body of a host function. A finding is expected on each line that ends in a rule's name."""

import re

import pytest

import clfixer

ALLOCATE = "float *d; CHECK(hipMalloc(&d, n * sizeof(float)));"
HOST = {
    "ordinary": ALLOCATE
    + """std::vector<float> h(n); CHECK(hipMemcpy(d, h.data(), n * 4, hipMemcpyHostToDevice));
        k<<<1, 64>>>(d + 1); hipLaunchKernelGGL(k, 1, 64, 0, 0, &d[2]);
        CHECK(hipMemcpy(&h[0], d, h.size() * sizeof d[0], hipMemcpyDeviceToHost)); hipFree(d);""",
    "ignored": "float *d; hipMalloc((void **)&d, n); // untested-allocation\n k<<<1, 1>>>(d);",
    "status kept": "float *d; auto e = hipMalloc(&d, n); // untested-allocation\n"
    " k<<<1, 1>>>(d); if (e) return;",
    "status tested": "float *d; hipError_t e; e = hipMalloc(&d, n); if (e) return; k<<<1, 1>>>(d);",
    "statuses joined": "float *d; int e = 0; e |= hipMalloc(&d, n); if (e) return; k<<<1, 1>>>(d);",
    "pointer tested": "float *d = 0; hipMalloc(&d, n); if (!d) return; k<<<1, 1>>>(d);",
    "pointer asserted": "hipMalloc(out, n); assert(*out != NULL); hipMemset(*out, 0, n);",
    "last error": "float *d; hipMalloc(&d, n); CHECK(hipGetLastError()); k<<<1, 1>>>(d);",
    "wrong level": """hipMalloc(out, n); // untested-allocation
        assert(out != NULL); // wrong-null-test
        hipMemcpy(*out, in, n, hipMemcpyHostToDevice);""",
    "address": "float *d; CHECK(hipMalloc(&d, n)); if (&d == nullptr) return; // wrong-null-test",
    "argument check": "if (!out) return; CHECK(hipMalloc(out, n));",
    "elements for bytes": """float *d; CHECK(hipMalloc(&d, n));
        hipMemcpy(d, in, n * sizeof(float), hipMemcpyHostToDevice); // oversized-copy""",
    "small source": ALLOCATE + "float h[8]; hipMemcpy(d, h, 64, hipMemcpyHostToDevice); // oversized-copy",
    "heap source": """size_t bytes = n * sizeof(double); float *h = new float[n];
        CHECK(hipMalloc(out, bytes)); hipMemcpyHtoD(*out, h, bytes); // oversized-copy""",
    "one more": ALLOCATE + "hipMemset(d, 0, (n + 1) * sizeof(float)); // oversized-copy",
    "offset": ALLOCATE + "hipMemset(d + 1, 0, n * sizeof(float)); // oversized-copy",
    "rest": ALLOCATE + "hipMemset(d + 1, 0, (n - 1) * sizeof(float));",
    "vector": ALLOCATE + "std::vector<short> h(n); hipMemcpyDtoH(h.data(), d, 4 * n); // oversized-copy",
    "grown vector": ALLOCATE + "std::vector<short> h(n); h.resize(2 * n); hipMemcpyDtoH(h.data(), d, 4 * n);",
    "changed count": ALLOCATE + "n /= 4; hipMemset(d, 0, n * 16);",
    "allocated again": ALLOCATE + "CHECK(hipMalloc(&d, 8 * n)); hipMemset(d, 0, 8 * n);",
    "smaller again": ALLOCATE + "CHECK(hipMalloc(&d, n)); hipMemset(d, 0, 4 * n); // oversized-copy",
    "maybe again": ALLOCATE + "if (in) CHECK(hipMalloc(&d, n)); hipMemset(d, 0, 4 * n);",
    "by length": """std::vector<int> h(n); CHECK(hipMalloc(out, h.size()));
        hipMemcpyHtoD(*out, h.data(), h.size() * 4); // oversized-copy""",
    "reused": ALLOCATE + "hipFree(d); d = new float; *d = 1;",
    "symbol": "hipMemcpyToSymbol(HIP_SYMBOL(table), in, 5 * sizeof(float)); // oversized-copy",
    "direction": ALLOCATE + "float h; hipMemcpy(&h, d, 4, hipMemcpyHostToDevice); // wrong-copy-direction",
    "one side known": ALLOCATE + "hipMemcpy(d, in, 4, hipMemcpyDeviceToHost); // wrong-copy-direction",
    "default": ALLOCATE + "float h; hipMemcpy(&h, d, 4, hipMemcpyDefault);",
    "pinned": "float *p; CHECK(hipHostMalloc(&p, n)); p[0] = 1; hipMemcpy(p, in, 4, hipMemcpyHostToDevice);",
    "read": ALLOCATE + 'printf("%f", d[0]); // device-pointer-on-host',
    "alias": ALLOCATE + "float *p = d + 2; *p += 1; // device-pointer-on-host",
    "library": ALLOCATE + "memcpy(d, in, 4); // device-pointer-on-host",
    "field": "Plan *p; CHECK(hipMalloc(&p, sizeof *p)); p->size = 1; // device-pointer-on-host",
    "field's address": "Plan *p; CHECK(hipMalloc(&p, sizeof *p)); hipMemset(&p->size, 0, 4);"
    " k<<<1, 1>>>(p->fixed);",
    "in a struct": "Plan p; CHECK(hipMalloc(&p.table, n)); p.table[0] = 1; // device-pointer-on-host",
    "host's array": "float *d[2]; for (int i = 0; i < 2; i++) { CHECK(hipMalloc(&d[i], n));"
    " k<<<1, 1>>>(d[i]); }",
    "either": "float *p; if (n) CHECK(hipMalloc(&p, n)); else p = new float; if (!n) *p = 0;",
    "swapped": ALLOCATE + "float h, *p = &h; std::swap(d, p); *d = 0;",
    "device lambda": ALLOCATE + "auto f = [=] __device__(int i) { d[i] = 0; };",
}
FINISH = "fflush(stdout); _exit(0);"
BC250 = {
    "careful": """// No hipDeviceReset(), no return from main, no exit(0).
        void *p; if (hipMallocManaged(&p, 8) != hipSuccess) CHECK(hipHostMalloc(&p, 8));
        puts("hipDeviceReset()");"""
    + FINISH
    + "return 0;",
    "reset": "hipDeviceReset(); // device-reset\n" + FINISH,
    "managed": "void *p; CHECK(hipMallocManaged(&p, 8)); // managed-memory\n" + FINISH,
    "asked first": "void *p, *q; if (argc) CHECK(hipMallocManaged(&p, 8)); else CHECK(hipHostMalloc(&q, 8));"
    + FINISH,
    "returned first": """auto get = [](void *p, void *q) {
        hipError_t e = hipMallocManaged(&p, 8); if (e == hipSuccess) return p;
        CHECK(hipHostMalloc(&q, 8)); return q; };"""
    + FINISH,
    "unrelated": "void *p, *q; CHECK(hipMallocManaged(&p, 8)); // managed-memory\n CHECK(hipMalloc(&q, 8));"
    + FINISH,
    "return": "if (!argc) return 2;\n hipSetDevice(0);\n return 0; // exit-destructors",
    "early return": "if (hipSetDevice(0)) return 1; // exit-destructors\n" + FINISH,
    "exit": "hipSetDevice(0); exit(0); // exit-destructors",
    "helper": "hipSetDevice(0); leave(0); return 0;",
    "no runtime": "return 0;",
}
TOP = """#include <hip/hip_runtime.h>
#include <unistd.h>
#define CHECK(call) do { if ((call) != hipSuccess) _exit(1); } while (0)
struct Plan { float *table, fixed[4]; int size; };
__constant__ float table[4];
__global__ void k(float *v) {}
static void leave(int status) { fflush(stdout); _exit(status); }
"""


def assert_as_marked(source, **options):
    lines = enumerate(source.splitlines(), 1)
    marks = [(number, mark[1]) for number, line in lines if (mark := re.search(r"// ([a-z-]+)$", line))]
    assert [(each.line, each.rule) for each in clfixer.check(source, **options).findings] == marks


def host_program(body):
    library = "#include <vector>\n" * ("vector" in body)
    return f"{TOP}{library}void f(size_t n, const float *in, void **out)\n{{\n{body}\n}}\n"


@pytest.mark.parametrize("name", HOST)
def test_host(name):
    assert_as_marked(host_program(HOST[name]))


def test_cuda_has_the_same_rules():
    source = host_program(HOST["direction"]).replace("hip/hip_", "cuda_").replace("hip", "cuda")
    assert_as_marked(source, path="a.cu")
    assert "cudaMemcpyDeviceToHost" in clfixer.fix(source, unsafe=True).source


@pytest.mark.parametrize("name", BC250)
def test_bc250(name):
    assert_as_marked(f"{TOP}int main(int argc, char **)\n{{\n{BC250[name]}\n}}\n", target="bc250")


def test_the_end_of_main_is_a_way_out():
    assert_as_marked(TOP + "int main()\n{\n k<<<1, 1>>>(0);\n} // exit-destructors\n", target="bc250")


@pytest.mark.parametrize("target", ["portable", "rdna"])
def test_other_targets_are_spared_the_bc250s_rules(target):
    source = TOP + "int main() { void *p; CHECK(hipMallocManaged(&p, 8)); hipDeviceReset(); return 0; }"
    assert clfixer.check(source, target=target).findings == ()
