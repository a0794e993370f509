import pytest
from rule_checks import findings, fixed, kernel, withheld

import clfixer
from clfixer.targets import load_target

RULE = "unknown-attribute"
BODY = "out[i] = in[i];"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("constant int t __attribute__((max_constant_size(4))) = 1;", "constant int t = 1;"),
        ("void f(int x __attribute__((__tuned__(1, (2)))), int y);", "void f(int x, int y);"),
        ("__attribute__((tuned, noinline)) void f(void);", "__attribute__((noinline)) void f(void);"),
        ("__attribute__((noinline, tuned(2))) void f(void);", "__attribute__((noinline)) void f(void);"),
        ("__attribute__((tuned, fast)) void f(void);", "void f(void);"),
        ("void __attribute__((tuned))f(void);", "void f(void);"),
        ("[[vendor::tuned(1)]] void f(void);", "void f(void);"),
        ("#define HOT __attribute__((tuned))\nHOT void f(void);", "#define HOT\nHOT void f(void);"),
    ],
)
def test_only_the_unknown_attribute_goes(before, after):
    assert clfixer.fix(kernel(BODY, before), select=RULE, unsafe=True).source == kernel(BODY, after)


def test_results_and_lines_stay():
    fixed(RULE, kernel(BODY, "__attribute__((\n    max_constant_size(1)\n))"))


def test_an_attribute_that_some_compiler_may_honour_goes_only_when_asked():
    assert not clfixer.fix(kernel(BODY, "__attribute__((tuned))"), select=RULE).changed


def test_qualcomms_attributes_draw_nothing_on_an_adreno_and_stay_elsewhere():
    source = """
        __attribute__((qcom_wave_pair_mode(1), qcom_max_concurrent_subgroups(4)))
        __attribute__((qcom_reqd_sub_group_size("half")))
        kernel void k(constant int *a __attribute__((sub_group_uniform)),
                      constant int *b __attribute__((max_constant_size(64)))) {}
    """
    assert not findings(RULE, source, target="adreno")
    for target in ("portable", "clvk", "nvidia"):
        assert withheld(RULE, source, target=target).count("changes what the kernel does") == 5


@pytest.mark.parametrize(
    ("before", "note"),
    [
        ("__attribute__((reqd_workgroup_size(8, 1, 1)))", "did you mean `reqd_work_group_size`"),
        ("struct __attribute__((pack)) S { char c; int n; };", "did you mean `packed`"),
        ("constant int t __attribute__((alinged(16))) = 1;", "did you mean `aligned`"),
        ("constant int t __attribute__((endian(host))) = 1;", "changes what the kernel does"),
        ("__attribute__((qcom_unheard_of(32)))", "changes what the kernel does"),
        ("#define WITH(x) __attribute__((x))\n__attribute__((noinline)) WITH(tuned)", "a macro"),
    ],
)
def test_the_fix_is_withheld(before, note):
    assert note in withheld(RULE, kernel(BODY, before))


def test_what_clang_or_the_target_knows_draws_nothing():
    vendor = load_target("portable")._replace(name="vendor", attributes=("tuned",))
    assert not findings(RULE, kernel(BODY, "__attribute__((__tuned__, vec_type_hint(float)))"), target=vendor)


def test_an_attribute_that_another_chosen_target_honours_stays():
    vendor = load_target("portable")._replace(name="vendor", attributes=("tuned",))
    source = kernel(BODY, "__attribute__((tuned))")
    assert "vendor honours it" in withheld(RULE, source, target=["clvk", vendor])
