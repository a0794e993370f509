import pytest

from clfixer.analysis.syntax.structural_equality import is_same
from clfixer.frontend.parser import parse
from clfixer.frontend.program import Program
from clfixer.targets import load_target

MACROS = "#define r z\n#define X(a) a.x\n#define Y(a) a.y\n#define XY(a) a.x, a.y\n#define TWO 1.0f, 2.0f\n"


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        ("v.x, (v) . s0", True),
        ("v.x, v.y", False),
        ("v.x, v.r", False),
        ("v.z, v.r", True),
        ("X(v), v.x", True),
        ("X(v), Y(v)", False),
        ("XY(v)", False),
        ("X(v.zw), X(v.hi)", True),
        ("X(v.zw), X(v.lo)", False),
        ("0.5f, 5e-1f", True),
        ("TWO", False),
        ("(char)n, (short)n", False),
        ("n < 1, n < 1u", False),
        ("min(n, 1), min(n, 1)", True),
        ("min(n, 1), max(n, 1)", False),
        ("(uint)n < 1, (uint)n < 1u", True),
        ("(float2)(n, n), (int2)(n, n)", False),
        ("sizeof(char), sizeof(short)", False),
    ],
)
def test_values_are_compared_and_not_their_text(pair, expected):
    source = f"{MACROS}void f(float4 v, int n) {{ {pair}; }}"
    with parse(Program(source.encode()), load_target("portable")) as unit:
        (comma,) = unit.functions[0].body.children
        assert is_same(*comma.children) == expected
