from contextlib import contextmanager

import pytest
from kernels import kernel

from clfixer.analysis.pointers.pointer_uses import uses_of
from clfixer.analysis.pointers.points_to import are_apart, origins, successor
from clfixer.frontend.parser import parse
from clfixer.frontend.program import Program
from clfixer.frontend.tree import Kind
from clfixer.targets import load_target

P = "global const uint *"
ROW = f"{P}row({P}base, uint j) {{ return base + 8 * j; }} @"


@contextmanager
def parsed(body):
    """The unit, and the variables and parameters of its functions by name."""
    with parse(Program(kernel(body).encode()), load_target("portable")) as unit:
        assert not unit.errors
        nodes = (node for function in unit.functions for node in function.walk())
        yield unit, {node.name: node for node in nodes if node.kind in (Kind.VARIABLE, Kind.PARAMETER)}


@pytest.mark.parametrize(
    ("body", "kinds", "holder"),
    [
        ("x = p[1];", "dereference", None),
        ("x = *(1 + (p));", "copy offset copy dereference", None),
        (f"{P}q = x ? p++ : in;", "copy copy bind", "q"),
        (f"{P}q; q = (x, p);", "copy copy bind", "q"),
        ("p = in;", "overwritten", None),
        (f"uint f({P}a) {{ return 1; }} @ x = f(p);", "argument", "a"),
        ("x = vload2(0, p).x;", "argument", None),
        (f"struct {{ int n; {P}m; }} v = {{1, p}};", "store", "m"),
        (f"struct {{ {P}l; {P}m; }} v = {{.m = p}};", "store", "m"),
        (f"#define FIELD .m\nstruct S {{ {P}l; {P}m; }}; @ struct S v = {{FIELD = p}};", "store", "m"),
        (f"{P}rows[2][1] = {{{{in}}, {{p}}}};", "store", "rows"),
        (f"{P}q; {P}private *r = &q; *r = p;", "store", None),
        ("if (p) x = 1;", "null test", None),
        ("x = p != 0;", "null test", None),
        ("bool b = p;", "null test", None),
        ("x = (size_t)p;", "integer", None),
        ("x = p - in;", "unused", None),
        ("x = p == in;", "unused", None),
        ("x = sizeof p;", "unused", None),
        ("x = **&p;", "escape", None),
        ("x = *({ p; });", "escape", None),
        ("typedef __typeof__(p) T;", "copy escape", None),
    ],
)
def test_steps_forwards(body, kinds, holder):
    above, _, body = body.rpartition("@")
    with parsed(f"{above} @ {P}p = in; {body}") as (unit, named):
        [name] = unit.uses(named["p"])
        flows = [successor(name)]
        while flows[-1].kind in ("copy", "cast", "offset"):
            flows.append(successor(flows[-1].user))
        assert " ".join(flow.kind for flow in flows if flow.kind != "cast") == kinds
        assert (flows[-1].holder and flows[-1].holder.name) == holder


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"{P}p = &in[x] + 1;", "in"),
        (f"{P}p = x ? in : out;", "in out"),
        (f"{P}p = out == in ? in : in + 1;", "in"),
        (f"{P}p = (out, in);", "in"),
        (f"{P}q = in; {P}p = q; q = p + 1; q = out;", "in out"),
        (f"{P}p = in; if (0) p = out;", "in"),
        ("struct { uint a[2]; } v; uint *p = v.a;", "v"),
        (f"{ROW} x = *row(out, 1); {P}p = row(in, 2);", "in"),
        (f"{ROW} {P}p = x ? row(in, 1) : row(row(out, 1), 1);", "in out"),
        (f"{P}f({P}a) {{ return *a ? f(a + 1) : a; }} @ {P}p = f(in);", "in"),
    ],
)
def test_origins(body, expected):
    with parsed(body) as (unit, named):
        assert [each.name for each in origins(unit, named["p"])] == expected.split()


@pytest.mark.parametrize(
    ("calls", "expected"),
    [("f(in, in + 1);", False), ("f(in, in); g(in, out);", True), ("g(in, in);", False)],
)
def test_parameters_are_apart_if_some_call_makes_them(calls, expected):
    helpers = f"void g({P}, {P}); void f({P}a, {P}b) {{ g(b, a); }} void g({P}c, {P}d) {{ f(c, d); }}"
    with parsed(f"{helpers} @ {calls}") as (unit, named):
        assert are_apart(unit, named["a"], named["b"]) == expected


def test_a_use_has_the_casts_steps_and_members_on_its_way():
    body = f"""typedef struct {{ uint a, b[4]; }} S; {ROW}
        {P}p = in; {P}q, *r; r = q = row(p, x); y = ((global const S *)r + 1)->b[y];"""
    with parsed(body) as (unit, named):
        call, access = uses_of(unit, named["p"].initializer)
        assert (call.purpose, call.node.name, access.purpose) == ("argument", "row", "access")
        assert [cast.span.text for cast in access.path.casts] == [b"(global const S *)r"]
        assert [step.amount.span.text for step in access.path.steps] == [b"8 * j", b"y"]
        assert [member.name for member in access.path.members] == ["b"]
