import pytest
from rule_checks import findings, fixed, kernel, withheld

RULE = "missing-static"
BODY = "out[i] = f(in[i]);"
HELPER = "float f(float x) { return 2 * x; }"


@pytest.mark.parametrize(
    "before",
    [HELPER, f"__attribute__((always_inline))\n{HELPER}", "#define T float\nT f(T x) { return x; }"],
)
def test_a_helper_becomes_static(before):
    assert fixed(RULE, kernel(BODY, before)).count("static ") == 1


def test_tables_that_share_a_declaration_get_one_static():
    source = kernel("out[i] = a[i & 1] + b;", "constant float a[2] = {1, 2}, b = 3;")
    assert fixed(RULE, source).startswith("static constant float a[2]")


def test_what_other_files_may_use_draws_nothing():
    assert not findings(RULE, HELPER)
    assert not findings(RULE, kernel(BODY, f"float f(float x);\n{HELPER}"))


@pytest.mark.parametrize(
    ("before", "options", "reason"),
    [
        (HELPER, "-cl-std=CL1.1", "has no `static`"),
        ("#define DEFINE(name) float name(float x) { return x; }\nDEFINE(f)", "", "a macro writes"),
        (
            f"#ifdef S\n#define API static float\n#else\n#define API float\n#endif\nAPI{HELPER[5:]}",
            "",
            "linkage",
        ),
        (f"#ifdef OLD\nfloat f(float);\n#endif\n{HELPER}", "", "left out"),
    ],
)
def test_the_fix_is_withheld(before, options, reason):
    assert reason in withheld(RULE, kernel(BODY, before), options=options)
