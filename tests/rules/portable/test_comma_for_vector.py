import pytest

import clfixer


@pytest.mark.parametrize(("value", "rules"), [("atomic_inc(p)", ["comma-for-vector"]), ("*p + 1", [])])
def test_equal_operands_are_a_splat_unless_they_have_effects(value, rules):
    source = f"kernel void k(global int2 *o, global int *p) {{ o[0] = ({value}, {value}); }}"
    assert [each.rule for each in clfixer.check(source).findings] == rules
