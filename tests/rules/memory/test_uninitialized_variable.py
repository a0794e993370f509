"""An unset argument is harmless only if the callee sets its parameter before it reads it."""

import pytest

import clfixer


@pytest.mark.parametrize(("value", "count"), [("more", 0), ("sum + more", 1)])
def test_an_argument_that_the_callee_overwrites(value, count):
    source = f"""int add(int sum, int more) {{ sum = {value}; return sum; }}
    kernel void k(global int *out) {{ int sum; out[0] = add(sum, 1); }}"""
    assert [each.rule for each in clfixer.check(source).findings] == ["uninitialized-variable"] * count
