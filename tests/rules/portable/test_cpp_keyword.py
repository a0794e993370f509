import pytest
from rule_checks import fixed, kernel, withheld

RULE = "cpp-keyword"


def test_every_use_gets_a_name_that_is_free():
    source = kernel("uint this = n, this_ = 2; /* this */ out[i] = NEXT * this_;", "#define NEXT (this + 1)")
    expected = kernel(
        "uint this__ = n, this_ = 2; /* this */ out[i] = NEXT * this_;", "#define NEXT (this__ + 1)"
    )
    assert fixed(RULE, source) == expected


@pytest.mark.parametrize(
    ("source", "options", "reason"),
    [
        ("kernel void delete(global int *p) { *p = 0; }", "", "the host"),
        ("kernel void k(global int *new) { *new = 0; }", "", "the host"),
        ("int operator(void) { return 1; }", "", "another file"),
        (kernel("uint this = n; out[i] = V;"), "-DV=this", "a build option"),
        (kernel("uint this = n; out[i] = JOIN(th, is);", "#define JOIN(a, b) a##b"), "", "a macro"),
    ],
)
def test_the_fix_is_withheld(source, options, reason):
    assert reason in withheld(RULE, source, options=options)
