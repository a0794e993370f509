import pytest
from rule_checks import findings, fixed, kernel, withheld

import clfixer

RULE = "unused-macro"
BODY = "out[i] = in[i];"


def test_macros_go_and_their_lines_and_comments_stay():
    before = "#define A 1 // one\n#define B(x) \\\n    (x + A)\n#define C\n#ifdef C\n#endif"
    assert fixed(RULE, kernel(BODY, before)) == kernel(BODY, " // one\n\n\n#define C\n#ifdef C\n#endif")


@pytest.mark.parametrize("hidden", ["n = A1;", '#include "more.h"', "n = JOIN(A, 1);"])
def test_a_macro_that_other_builds_may_use_takes_unsafe(hidden):
    before = "#define A1 1\n#define JOIN(a, b) a##b"
    [finding] = findings(RULE, kernel(f"JOIN(o, ut)[i] = 1;\n#ifdef MORE\n{hidden}\n#endif", before))
    assert "`MORE` is the same" in finding.fix.assumption


@pytest.mark.parametrize("tests", ["#ifdef MORE\n#if ONE\n#endif", "#ifndef MORE\n#elif ONE"])
def test_a_macro_that_a_skipped_test_needs_stays(tests):
    assert "left out" in withheld(RULE, kernel(BODY, f"#define ONE 1\n{tests}\n#endif"))


def test_a_macro_that_an_option_could_pick_takes_unsafe():
    source = kernel("out[i] = OP(in[i]);", "#define HALF(x) x / 2\n#define TWICE(x) x * 2")
    assert not clfixer.fix(source, select=RULE, options="-DOP=HALF").changed
    assert "TWICE" not in fixed(RULE, source, options="-DOP=HALF", unsafe=True)


def test_a_macro_whose_name_is_pasted_from_a_number_takes_unsafe():
    before = "#define JOIN(a, b) a##b\n#define A(k) JOIN(A, k)\n#define A1 1\n#define A2 2"
    assert not clfixer.fix(kernel("out[i] = A(N);", before), select=RULE, options="-DN=1").changed


def test_a_default_that_nothing_uses_goes():
    assert "define" not in fixed(RULE, kernel(BODY, "#ifndef N\n#define N 1\n#endif"))


def test_a_file_without_kernels_draws_nothing():
    assert not findings(RULE, "#define A 1\n")


def test_a_header_keeps_its_macros_once_it_is_inlined(tmp_path):
    (tmp_path / "shared.h").write_text("#define SPARE 1\n")
    source = kernel(BODY, '#include "shared.h"\n#define OWN 2')
    once = clfixer.fix(source, select=RULE, path=tmp_path / "k.cl").source
    assert "SPARE" in once
    assert "OWN" not in once
    assert not findings(RULE, once)
