from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.frontend.parser import parse
from clfixer.frontend.program import Program
from clfixer.targets import load_target

SOURCE = b"""
struct S { int n; };
__device__ int leaf(int n) { return n; }
__device__ int idle(int leaf) { return leaf + 1; }
__device__ S operator+(S a, S b) { a.n += leaf(b.n); return a; }
#define SUM(a) (a + a)
__global__ void top(S *p) { *p = SUM(*p); }
"""


def test_calls_are_followed_through_macros_and_operators_and_a_namesake_is_no_call():
    with parse(Program(SOURCE, "k.hip"), load_target("portable")) as unit:
        graph = unit.analysis(CallGraph)
        leaf, _, plus, top = unit.functions
        assert graph.reachable_from([top]) == [top, plus, leaf]
        assert graph.reachable_from([top], among={plus}) == [top, plus]
        assert graph.leading_to([leaf]) == {leaf, plus, top}
        assert graph.may_lead_to([leaf]) >= {leaf, plus, top}
