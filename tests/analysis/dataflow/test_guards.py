import pytest

from clfixer.analysis.dataflow.guards import is_ruled_out
from clfixer.frontend import Kind, Program
from clfixer.frontend.parser import parse
from clfixer.targets import load_target


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if (1) return; g();", True),
        ("switch (k) { case 0: k++; if (1) break; g(); }", True),
        ("switch (k) { case 0: k++; if (1) break; case 1: g(); }", False),
        ("switch (k) { case 0: k++; if (1) break; default: k++; g(); }", False),
        ("if (k) goto late; if (1) return; late: k++; g();", False),
    ],
)
def test_an_early_exit_guards_only_the_code_up_to_the_next_label(body, expected):
    source = f"void g(void); kernel void f(int k) {{ {body} }}"
    with parse(Program(source.encode()), load_target("portable")) as unit:
        (call,) = (node for node in unit.kernels[0].walk() if node.kind == Kind.CALL)
        assert is_ruled_out(call) is expected
