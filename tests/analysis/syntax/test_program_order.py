import pytest
from rule_checks import findings, kernel


@pytest.mark.parametrize(("between", "count"), [("", 0), ("break; case 1:", 1), ("default: n++;", 1)])
def test_an_assignment_that_a_switch_jumps_over_hides_no_earlier_value(between, count):
    cases = f"case 0: n++; p = out; {between} *(global float4 *)p = 1;"
    source = kernel(f"global float *p = out + 1; switch (n) {{ {cases} }}")
    assert len(findings("pointer-cast", source)) == count
