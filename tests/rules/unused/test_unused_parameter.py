import pytest
from rule_checks import fixed, kernel

RULE = "unused-parameter"
MARK = " __attribute__((unused))"
HELPER = "static float f(float x, uint spare) { return x; }"


@pytest.mark.parametrize(
    ("before", "call", "expected"),
    [
        (HELPER, "f(in[n], n % 3)", ["f(float x)", "f(in[n])"]),
        ("float f(int a, int b, float x, int c) { return x; }", "f(1, (2, 3), n, 4)", ["f(float x)", "f(n)"]),
        ("static float f(uint a, uint b) { return 1; }", "f(n, i)", ["f(void)", "f()"]),
        (f"static float f(float, uint);\n{HELPER}", "f(f(n, 1), 2)", ["f(float);", "f(f(n))"]),
        (f"{HELPER}\nstatic float g(uint m) {{ return f(1, m); }}", "g(i) + n", ["g(void)"]),
    ],
)
def test_a_helpers_parameter_goes_with_its_arguments(before, call, expected):
    result = fixed(RULE, kernel(f"out[i] = in[n] + {call};", before))
    assert all(text in result for text in expected), result


@pytest.mark.parametrize(
    ("before", "call"),
    [
        (HELPER, "f(1, n++) + 0; out[i] += n"),
        (f"{HELPER} enum {{ B = 1 }};", "f(1, sizeof(enum { B = 2 })) + B"),
        (f"{HELPER}\n#define F(x) f(x, 0)", "F(1)"),
        (f"{HELPER}\n#define BOTH 1, 0", "f(BOTH)"),
        (f"{HELPER}\n#ifdef MORE\nfloat g(void) {{ return f(1, 2); }}\n#endif", "f(1, 0)"),
        (HELPER.replace("return", "\n#ifdef MORE\nx += spare;\n#endif\nreturn"), "f(1, 0)"),
        (HELPER.replace("return", "spare = 1; return"), "f(1, 0)"),
        (f"#ifdef A\n#define M n++\n#else\n#define M 0\n#endif\n{HELPER}", "f(1, M)"),
        ("#ifndef OP\n#define OP x\n#endif\n" + HELPER.replace("return x", "return OP"), "f(1, 0)"),
        (f"__attribute__((overloadable)) {HELPER}", "f(1, 0)"),
    ],
)
def test_a_parameter_that_cannot_go_is_marked(before, call):
    assert f"uint spare{MARK})" in fixed(RULE, kernel(f"out[i] = in[n]; out[i] += {call};", before))


def test_a_kernel_keeps_its_parameters():
    assert f"*in{MARK}, global float *out, uint n{MARK})" in fixed(RULE, kernel("out[i] = 1;"))
