"""Dependences may spare a barrier the uniformity analysis, but never one that it would have reported."""

import random

import pytest
from barrier_cases import program

import clfixer
from clfixer.frontend.prefilter import prefilters_off
from clfixer.rules.memory import barrier_divergence

VALUES = ["a", "b", "n", "2", "data[a]", "min(a, b)", "GROUP_ID(0)", "s.x", "same(b)"] * 3 + ["l", "own()"]
STEPS = [
    *["SYNC;"] * 3,
    "a = {0};",
    "b += {0};",
    "s.x = {0};",
    "data += {0};",
    "{0} && a++;",
    "set(&b, {0});",
    "wait_if({0});",
    "if ({0}) {1};",
    "async_work_group_copy(tile, data, {0}, 0);",
]
SHAPES = [
    "if ({0}) {{ {1} }}",
    "if ({0}) {{ }} else {{ {1} }}",
    "for (int i = 0; i < {0}; i++) {{ {2} }}",
    "do {{ {2} }} while ({0});",
    "switch ({0}) {{ case 1: if ({0}) break; default: {1} }}",
]
ABOVE = """struct S { int x; };
int same(int x) { return x; }
int own() { if (LOCAL_ID(0)) return 1; return 2; }
void set(int *p, int x) { *p = x; }
void wait_if(int x) { if (x) SYNC; }"""


def block(rng, depth, jumps):
    def statement():
        value = rng.choice(VALUES)
        if depth and rng.random() < 0.4:
            bodies = block(rng, depth - 1, jumps), block(rng, depth - 1, ["return", "break", "continue"])
            return rng.choice(SHAPES).format(value, *bodies)
        return rng.choice(STEPS).format(value, rng.choice(jumps))

    return "\n".join(statement() for _ in range(rng.randint(1, 3)))


def random_kernel(seed):
    body = block(random.Random(seed), 2, ["return", "goto end"])
    return program(f"{ABOVE} @ int a = 1, b = n; struct S s = {{n}}; {body} if (a < b + s.x) SYNC; end:;")


def findings(source):
    return clfixer.check(source, select=["barrier-divergence", "syntax-error"]).findings


@pytest.fixture
def analysed(monkeypatch):
    calls, arrivals = [], barrier_divergence.arrivals

    def recording(unit, sites):
        calls.extend(sites[:1])
        return arrivals(unit, sites)

    monkeypatch.setattr(barrier_divergence, "arrivals", recording)
    return calls


def test_no_finding_is_lost(analysed):
    sources = list(map(random_kernel, range(200)))
    found = list(map(findings, sources))
    assert len(analysed) < 140
    with prefilters_off():
        assert found == list(map(findings, sources))
    assert not any(each.rule == "syntax-error" for some in found for each in some)
    assert sum(map(bool, found)) > 25


def test_a_loop_to_the_hosts_bound_needs_no_data_flow(analysed):
    loop = "int end = n / 2; for (int i = 0; i < end; i++) { if (l < i) tile[l] = 0; SYNC; %s }"
    assert not findings(program(loop % ""))
    assert not analysed
    assert [each.rule for each in findings(program(loop % "end -= l;"))] == ["barrier-divergence"]
