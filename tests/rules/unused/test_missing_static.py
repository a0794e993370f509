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


@pytest.mark.parametrize(
    "before",
    [
        f"#ifdef A\nfloat f(float);\n#endif\n{HELPER}",
        f"#ifdef A\nstatic\n#endif\n{HELPER}",
        "#ifdef A\nextern constant float t[];\n#endif\nconstant float t[1] = {1};",
        "#ifdef A\nextern constant float b;\n#endif\nconstant float a = 1, b = 2;",
    ],
)
def test_a_declaration_in_another_build_makes_the_fix_unsafe(before):
    found = findings(RULE, kernel("out[i] = 1;", before))
    assert {each.fix.assumption for each in found} == {"`A` is the same in every build"}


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
    ],
)
def test_the_fix_is_withheld(before, options, reason):
    assert reason in withheld(RULE, kernel(BODY, before), options=options)
