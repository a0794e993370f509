import pytest
from rule_checks import findings, fixed, kernel, withheld

import clfixer

RULE = "unused-function"
BODY = "out[i] = in[i];"
HELPER = "static float f(float x)\n{ return x; }"


def test_a_chain_of_dead_helpers_goes_with_its_prototypes():
    before = (
        f"static float f(float);\n{HELPER}\n__attribute__((noinline)) static float g(void) {{ return f(1); }}"
    )
    assert fixed(RULE, kernel(BODY, before)) == kernel(BODY, "\n\n\n")


@pytest.mark.parametrize(
    ("before", "body", "reason"),
    [
        ("#define DEFINE(name) static void name(void) {}\nDEFINE(f)", BODY, "a macro"),
        ("#define FIRST kernel void other(void) {} static\nFIRST void f(void) {}", BODY, "a macro"),
        ("static void f(void) {\n#define N 1\n}", "out[i] = N;", "a directive"),
    ],
)
def test_the_fix_is_withheld(before, body, reason):
    assert reason in withheld(RULE, kernel(body, before))


def test_a_function_that_an_option_could_pick_takes_unsafe():
    source = kernel("out[i] = OP(in[i]);", HELPER)
    assert not clfixer.fix(source, select=RULE, options="-DOP=sqrt").changed
    assert "static" not in clfixer.fix(source, select=RULE, options="-DOP=sqrt", unsafe=True).source


def test_a_function_that_another_build_calls_takes_unsafe():
    assert (
        "`F` is the same"
        in findings(RULE, kernel("\n#ifdef F\nout[i] = f(1);\n#endif", HELPER))[0].fix.assumption
    )


def test_a_default_stands_for_the_option_that_picks_a_function():
    source = kernel("out[i] = OP(in[i]);", f"#ifndef OP\n#define OP sqrt\n#endif\n{HELPER}")
    assert not clfixer.fix(source, select=RULE).changed


@pytest.mark.parametrize("is_overloaded", [False, True])
def test_only_an_overload_depends_on_a_number_type(is_overloaded):
    real = "#ifdef A\ntypedef int T;\n#else\ntypedef float T;\n#endif\n"
    helpers = "static @ int f(int x) { return 1; }\nstatic @ T g(float x) { return 2; }"
    if is_overloaded:
        helpers = helpers.replace("g(", "f(")
    before = real + helpers.replace("@", "__attribute__((overloadable))" * is_overloaded)
    [finding] = findings(RULE, kernel(f"T x = n; out[i] = {'f' if is_overloaded else 'g'}(x);", before))
    assert finding.fix.safe != is_overloaded


def test_a_name_that_is_pasted_from_a_number_takes_unsafe():
    before = f"#define JOIN(a, b) a##b\n#define F(k) JOIN(f, k)\n{HELPER.replace('f(', 'f1(')}\n"
    source = kernel("out[i] = F(N)(1);", before + HELPER.replace("f(", "f2("))
    assert not clfixer.fix(source, select=RULE, options="-DN=1").changed


def test_a_file_without_kernels_draws_nothing():
    assert not findings(RULE, HELPER)
