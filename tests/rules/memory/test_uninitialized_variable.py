"""An unset argument is harmless only if the callee sets its parameter before it reads it."""

import pytest

import clfixer


@pytest.mark.parametrize(("value", "count"), [("more", 0), ("sum + more", 1)])
def test_an_argument_that_the_callee_overwrites(value, count):
    source = f"""int add(int sum, int more) {{ sum = {value}; return sum; }}
    kernel void k(global int *out) {{ int sum; out[0] = add(sum, 1); }}"""
    assert [each.rule for each in clfixer.check(source).findings] == ["uninitialized-variable"] * count


@pytest.mark.parametrize(
    ("body", "is_fixed"),
    [
        ("if (n) goto late; int sum; late: sum += n; out[0] = sum;", False),
        ("switch (n) { int sum; default: sum += n; out[0] = sum; }", False),
        ("union { char low; int all[2]; } u; u.all[1] += n; out[0] = u.all[1];", False),
        ("int sum; again: sum += n; if (n--) goto again; out[0] = sum;", True),
        ("int sum; switch (n) { default: sum += n; } out[0] = sum;", True),
    ],
)
def test_a_fix_only_where_the_initialiser_runs_and_sets_all(body, is_fixed):
    result = clfixer.fix(f"kernel void k(global int *out, int n) {{ {body} }}", unsafe=True)
    assert (result.changed, not result.findings) == (is_fixed, is_fixed)
