"""Facts that libclang does not give outright must not depend on how the code is spelled."""

from pathlib import Path

import pytest

import clfixer
from clfixer.core.options import BuildOptions
from clfixer.frontend.attribute_values import integer_arguments
from clfixer.frontend.language_detection import language_of
from clfixer.frontend.parser import parse
from clfixer.frontend.program import Program
from clfixer.frontend.tree import Kind
from clfixer.targets import load_target


def parsed(source, options=""):
    return parse(Program(source.encode(), options=BuildOptions.parse(options)), load_target("portable"))


@pytest.mark.parametrize(
    ("head", "filled"),
    [
        ("FOR(, x < 9, x++)", [False, True, True]),
        ("FOR(x = 0, , )", [True, False, False]),
        ("for (NOTHING; x < 9; NOTHING)", [False, True, False]),
        ("for (START; x++)", [True, False, True]),
        ("for HEAD", [False, False, True]),
        ("for (x = ({ 1; }); /* ; */ ; x++)", [True, False, True]),
        ("for (;\n#if 0\n;x--\n#else\nx < 9;\n#endif\n)", [False, True, False]),
    ],
)
def test_the_clauses_of_a_for(head, filled):
    macros = (
        "#define FOR(a, b, c) for (a; b; c)\n#define NOTHING\n#define START x = 0;\n#define HEAD (;; x++)\n"
    )
    with parsed(f"{macros}void f(int x) {{ for (; x;) break; {head} break; }}") as unit:
        assert not unit.errors
        loop = unit.functions[0].body.children[1].loop
        assert [part is not None for part in loop[:3]] == filled


@pytest.mark.parametrize(
    ("attribute", "values"),
    [
        ("reqd_work_group_size(8, 010, 0x2)", (8, 8, 2)),
        ("__reqd_work_group_size__ /* c */ (2 + 3 * 4, (uint)64 / 4u, 1 << 2 | 1)", (14, 16, 5)),
        ("CAT(reqd_, work_group_size)(N, (N - 1) % 4, 1)", (8, 3, 1)),
        ("GIVEN", (4, 2, 1)),
        ("reqd_work_group_size((uchar)260, 1, 1)", None),
        ("reqd_work_group_size((1u - 2) / 0x10000000, 1, 1)", None),
        ("work_group_size_hint(8, 1, 1)", None),
    ],
)
def test_the_values_of_an_attribute(attribute, values):
    source = f"#define CAT(a, b) a ## b\n#define N 8\nkernel __attribute__(({attribute})) void k() {{}}"
    with parsed(source, "-DGIVEN=reqd_work_group_size(4,2,1)") as unit:
        assert not unit.errors
        assert integer_arguments(unit.kernels[0], "reqd_work_group_size") == values


def test_an_attribute_is_named_without_its_namespace():
    with parsed("[[gnu::always_inline]] __device__ inline void f() {}", "-x hip") as unit:
        assert {each.name for each in unit.functions[0].attributes} == {"always_inline", "device"}


def test_kernels_and_bodies():
    source = """#define END %>
typedef int device_kernel; void a(device_kernel x) <% END
void b(int) __attribute__((alias("a"))); kernel void c() ??< ??>"""
    with parsed(source) as unit:
        assert [(each.name, each.is_kernel) for each in unit.functions] == [("a", False), ("c", True)]


def test_a_token_in_a_macro_that_opens_its_line_keeps_its_end():
    with parsed("#define THIRD \\\nvalue /\\\n3\nkernel void k(int value) { value = THIRD; }") as unit:
        (quotient,) = (node for node in unit.functions[0].walk() if node.operator == "/")
        assert [each.span.text for each in unit.spellings.of(quotient.children[1])] == [b"\\\n3"]


PROPERTIES = """struct Place { __declspec(property(get = get)) unsigned y;
__declspec(property(get = get)) unsigned x;
static __device__ unsigned get(); };
extern const __device__ Place threadIdx, blockIdx, blockDim, gridDim;
"""


@pytest.mark.parametrize("headers", ["", "-I/usr/include", "-Itoolkit"])
def test_a_threads_place(headers, project):
    Path("toolkit/hip").mkdir(parents=True)
    Path("toolkit/hip/hip_version.h").touch()
    Path("toolkit/hip/hip_runtime.h").write_text(PROPERTIES)
    expected = {
        "(threadIdx) /* c */ . y": ("threadIdx", 1),
        "SAME(blockIdx.x)": ("blockIdx", 0),
        "threadIdx.y + (blockDim.y /* a long comment */ * (blockIdx.y))": ("get_global_id", 1),
        "SAME(blockIdx.x) * SAME(blockDim.x) + SAME(threadIdx.x)": ("get_global_id", 0),
        "blockIdx.x * blockDim.x + threadIdx.y": None,
        "blockIdx.x * (blockDim.x + threadIdx.x)": None,
    }
    if "usr" not in headers:  # ROCm overloads this `*`.
        expected["gridDim.x * (blockDim.x)"] = ("get_global_size", 0)
    body = "".join(f"*v = {each};" for each in expected)
    with parsed(
        f"#define SAME(a) a\n__global__ void k(unsigned *v) {{ {body} }}", f"-x hip {headers}"
    ) as unit:
        values = [statement.children[1].bare for statement in unit.kernels[0].body.children]
        found = [
            (each.name, each.arguments[0].constant) if each.kind == Kind.CALL else None for each in values
        ]
        assert found == list(expected.values())
        assert {each.type.integer_bits for each in values} == {32}


@pytest.mark.parametrize(
    "statement", ["if (n = 1; n < 2) n++;", "if (RESET; n < 2) n++;", "if (; n < 2) n++;"]
)
def test_a_statement_before_a_condition(statement):
    source = f"#define RESET n = 1\n__device__ void f(int n) {{ {statement} if (n < 2) n++; else n--; }}"
    with parsed(source, "-x hip") as unit:
        branches = [node for node in unit.functions[0].walk() if node.kind == Kind.IF]
        assert [(each.children[0].bare.operator, len(each.children)) for each in branches] == [
            ("<", 2),
            ("<", 3),
        ]


@pytest.mark.parametrize(
    ("head", "is_device"),
    [
        ("[] __device__ ()", True),
        ("[] /* c */ ON (auto)", True),
        ("[] MAYBE ()", False),
        ("[] constexpr", False),
    ],
)
def test_a_lambdas_side(head, is_device):
    macros = "#define ON __device__\n#if 0\n#define MAYBE __device__\n#else\n#define MAYBE\n#endif\n"
    with parsed(f"{macros}void host() {{ auto f = {head} {{}}; }}", "-x hip -std=c++23") as unit:
        assert [each.name for each in (unit.functions if is_device else unit.host_functions[1:])] == ["f"]


@pytest.mark.parametrize(
    "body",
    [f"*v = library /*{' ' * 90}*/ (1);", "*v = (library)(1);", "*v = (Type)n;", 'ASM("" :: "r"(1) "r"(2));'],
)
def test_what_another_compiler_may_take_is_no_error(body):
    source = f"#define ASM asm volatile\n__global__ void k(int *v, int n) {{ {body} }}"
    assert [each.rule for each in clfixer.check(source).findings] == ["unanalysed-code"]


def test_the_library_is_declared_however_its_use_is_spaced():
    source = "__global__ void k() {}\nint\tmain\n() { return puts(0) + std :: abs(1); }"
    assert clfixer.check(source).findings == ()


def test_the_language_goes_by_code_and_not_by_comments():
    assert language_of("a.h", b"/*\n#include <cuda.h>\n*/ void f(void) {}") == "opencl"
    assert language_of("a.h", b"# /**/ include\\\n<cuda.h>") == "cuda"
