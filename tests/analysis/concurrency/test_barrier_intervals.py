"""The order of statements may spare a kernel its trace, but never one that would have shown something."""

import random

import pytest
from barrier_cases import program

import clfixer
from clfixer.analysis.concurrency.symbolic_execution import Tracer
from clfixer.frontend.prefilter import prefilters_off

RULES = ["missing-barrier", "missing-fence", "syntax-error"]
STEPS = [
    *["SYNC;"] * 8,
    "{0}[l] = g;",
    "{0}[l] = g;",
    "g += {0}[l ^ 1];",
    "g += {0}[l ^ 1];",
    "p = {0}; p[l] = g;",
    "{0}[l] += g;",
    "g += n > 5 ? {0}[l ^ 1] : 0;",
    "ATOMIC_ADD(&{0}[0], 1);",
    "vstore2((int2)g, l / 2, {0});",
    "g += vload2(l / 4, {0}).x;",
    "barrier(CLK_GLOBAL_MEM_FENCE);",
]
SHAPES = [
    "if (n > 1) {{ {0} }}",
    "if (n > 2) {{ {0} }} else {{ {1} }}",
    "for (int i = 0; i < n; i++) {{ {0} {1} }}",
    "for (int i = 0; i < 2; i++) {{ {0} if (i) continue; {1} }}",
    "do {{ {0} if (n > 3) break; {1} }} while (n > 4);",
    "switch (n) {{ case 0: {{ {0} }} case 1: {{ {1} }} }}",
    "if (n == 7) return;",
]


def block(rng, depth, calls):
    def statement():
        if depth and rng.random() < 0.3:
            return rng.choice(SHAPES).format(block(rng, depth - 1, calls), block(rng, depth - 1, calls))
        return rng.choice(STEPS + calls).format(rng.choice(["tile", "other"]))

    return " ".join(statement() for _ in range(rng.randint(1, 4)))


def random_kernel(seed):
    rng = random.Random(seed)
    head = "void helper(local int *tile, local int *other, int l, int g, int n)"
    helper = f"{head} {{ local int *p; {block(rng, 1, [])} }}"
    body = block(rng, 2, ["helper({0}, tile, l, g, n);"] * 2).replace("; ", ";\n")
    return program(f"{helper}@ local int other[64], *p; {body} data[l] = g;")


def findings(source):
    return clfixer.check(source, select=RULES).findings


@pytest.fixture
def traced(monkeypatch):
    roots, trace = [], Tracer.trace
    monkeypatch.setattr(Tracer, "trace", lambda self, root: roots.append(root.name) or trace(self, root))
    return roots


def test_no_finding_is_lost(traced):
    sources = list(map(random_kernel, range(250)))
    found = list(map(findings, sources))
    needed = len(traced)
    with prefilters_off():
        assert found == list(map(findings, sources))
    assert not any(each.rule == "syntax-error" for some in found for each in some)
    assert sum(map(bool, found)) > 40
    assert needed < len(traced) - needed - 30


def test_a_tiled_loop_needs_no_trace(traced):
    loop = "for (int i = 0; i < n; i++) { tile[l] = data[i + l]; SYNC; g += tile[l ^ 1]; %s }"
    assert not findings(program(loop % "SYNC;"))
    assert not traced
    assert [each.rule for each in findings(program(loop % ""))] == ["missing-barrier"]
