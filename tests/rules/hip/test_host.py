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
    "count from a stream": "int m = 1; std::cin >> m; CHECK(hipMalloc(out, m)); hipMemset(*out, 0, 8);",
    "count of the program's": "CHECK(hipMalloc(out, count)); hipMemset(*out, 0, 8);",
    "constant test": "const int m = 8; CHECK(hipMalloc(out, 4)); if (m <= 4) hipMemset(*out, 0, m);",
    "next index": "int i = 0; CHECK(hipMalloc(&out[i], 4)); i++; hipMemset(out[i], 0, 8);",
    "grown by a method": "Plan p; CHECK(hipMalloc(&p.table, 4)); p.grow(); hipMemset(p.table, 0, 8);",
    "grown by a function": "CHECK(hipMalloc(out, 4)); grow(out); hipMemset(*out, 0, 8);",
    "through this": """struct Table { float *t; void make() { CHECK(hipMalloc(&this->t, 4));
        hipMemset(t, 0, 8); // oversized-copy
        } };""",
    "status in a class": "struct Status { void operator=(hipError_t); } s; s = hipMalloc(out, n);"
    " hipMemset(*out, 0, n);",
    "vector's first": ALLOCATE + "std::vector<short> h(n); hipMemcpyDtoH(&h[0], d, 4 * n); // oversized-copy",
    "std::array": "std::array<float, 2> h; hipMemcpyDtoH(h.data(), *out, 9); // oversized-copy",
    "rows": ALLOCATE + "hipMemcpy2D(d, 4, in, 4, 4, n, hipMemcpyDeviceToHost); // wrong-copy-direction",
    "rows, rightly": ALLOCATE + "hipMemcpy2D(d, 4, in, 4, 4, n, hipMemcpyHostToDevice);",
    "algorithm": ALLOCATE + "std::fill(d, d + n, 0.f); // device-pointer-on-host",
    "deleted": ALLOCATE + "delete[] d; // device-pointer-on-host",
    "type only": ALLOCATE + "decltype(d[0] + 1) sum = 0;",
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
    "usage first": "auto usage = [] { exit(2); }; if (!argc) usage(); hipSetDevice(0);" + FINISH,
    "usage later": "auto usage = [] { exit(2); }; // exit-destructors\n hipSetDevice(0); if (!argc) usage();"
    + FINISH,
    "caught": "try { hipSetDevice(0); leave(0); } catch (int code) { leave(code); }",
    "caught and ignored": "try { hipSetDevice(0); leave(0); } catch (...) {}\n return 1; // exit-destructors",
    "endless": "hipSetDevice(0); for (;;) if (getchar() < 0) leave(0);",
    "pointer used before": "void *p; CHECK(hipMalloc(&p, 8));"
    " CHECK(hipMallocManaged(&p, 8)); // managed-memory\n" + FINISH,
    "no runtime": "return 0;",
}
TOP = """#include <hip/hip_runtime.h>
#include <unistd.h>
#define CHECK(call) do { if ((call) != hipSuccess) _exit(1); } while (0)
struct Plan { float *table, fixed[4]; int size; void grow(); };
void grow(void **);
int count = 1;
__constant__ float table[4];
__global__ void k(float *v) {}
static void leave(int status) { fflush(stdout); _exit(status); }
"""
HEADERS = {"vector": "vector", "array": "array", "cin": "iostream", "fill": "algorithm"}


def assert_as_marked(source, **options):
    lines = enumerate(source.splitlines(), 1)
    marks = [(number, mark[1]) for number, line in lines if (mark := re.search(r"// ([a-z-]+)$", line))]
    assert [(each.line, each.rule) for each in clfixer.check(source, **options).findings] == marks


def host_program(body):
    library = "".join(f"#include <{header}>\n" for name, header in HEADERS.items() if f"std::{name}" in body)
    return f"{TOP}{library}void f(size_t n, const float *in, void **out)\n{{\n{body}\n}}\n"


@pytest.mark.parametrize("name", HOST)
def test_host(name):
    assert_as_marked(host_program(HOST[name]))


def test_a_template_that_takes_items_for_bytes():
    assert_as_marked(
        TOP
        + """template <class T> void upload(T **d, const T *h, size_t n) {
        CHECK(hipMalloc(d, n)); hipMemcpyHtoD(*d, h, n * sizeof(T)); // oversized-copy
        CHECK(hipMalloc(d, n * sizeof(T))); hipMemcpyHtoD(*d, h, n * sizeof *h);
        hipMemset(*d, 0, n); hipMemset(*d, 0, sizeof(T)); hipMemset(*d, 0, 4 * n); }"""
    )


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
