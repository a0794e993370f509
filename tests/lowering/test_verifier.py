"""The verifier rejects each kind of broken IR, and accepts its sound neighbour."""

import pytest

from clfixer.frontend.text import CodeFile
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.types import FLOAT, INT, PAIR, UINT, VOID, Field, array, pointer, struct, vector
from clfixer.lowering.ir.verifier import InvalidIR, verify

FILE = CodeFile("k.cl", b"")
S = struct("S", [("a", INT)])
VARIABLES = [
    ir.Variable(name, type)
    for name, type in {"n": INT, "x": FLOAT, "p": pointer(INT, "global"), "v": PAIR, "s": S}.items()
]
N, X, P, V, STRUCT = map(ir.Name, VARIABLES)
ONE = build.number(1)
OWN = ir.Variable("own", INT)
GIVEN = ir.Variable("given", INT)
CALLEE = ir.Function("f", INT, [GIVEN], ir.Block(ir.Return(ir.Name(GIVEN))), FILE, 1)
STRANGER = ir.Function("g", VOID, [], ir.Block(), FILE, 1)

# What is wrong: the complaint, the broken code, and the nearest code that is sound.
CASES = {
    "a missing operand": ("has 1 children", ir.Binary(INT, "+", N), ir.Binary(INT, "+", N, N)),
    "a short for": ("has 3 children", ir.For(*[ir.EMPTY] * 3), ir.For(*[ir.EMPTY] * 4)),
    "a statement as a value": ("value is needed", ir.If(ir.Block(), N), ir.If(N, ir.Block())),
    "a loose definition": ("outside a declaration", ir.Definition(OWN), build.declare(OWN)),
    "a name out of scope": (
        "not in scope",
        ir.Block(ir.Block(build.declare(OWN)), ir.Name(OWN)),
        ir.Block(build.declare(OWN), ir.Name(OWN)),
    ),
    "a loop's variable after it": (
        "not in scope",
        ir.Block(ir.For(build.declare(OWN), ir.EMPTY, ir.EMPTY, ir.EMPTY), ir.Name(OWN)),
        ir.For(build.declare(OWN), ir.EMPTY, ir.EMPTY, ir.Name(OWN)),
    ),
    "another function's variable": ("not in scope", ir.Name(GIVEN), N),
    "a variable that functions share": ("declares `given` again", build.declare(GIVEN), build.declare(OWN)),
    "a name of a stale type": ("cannot give uint", N.but(type=UINT), N.but(type=INT)),
    "an initialiser's type": ("cannot give int", build.declare(OWN, X), build.declare(OWN, N)),
    "a store to a value": ("not a place", build.assign(ONE, N), build.assign(N, ONE)),
    "the address of a value": ("not a place", ir.Address(pointer(INT, "private"), ONE), build.address(N)),
    "an address in another space": (
        "cannot give",
        ir.Address(P.type, N),
        build.address(build.dereference(P)),
    ),
    "a store of another type": ("cannot give", build.assign(N, X), build.assign(N, build.convert(X, INT))),
    "an unknown operator": ("no such operator", ir.Binary(INT, "=", N, N), ir.Assign(INT, "=", N, N)),
    "bits of a float": ("cannot give", build.binary(X, "&", X), build.binary(X, "+", X)),
    "a scalar from vectors": ("cannot give", ir.Binary(UINT, "+", V, V), build.binary(V, "+", 1)),
    "a pointer and an offset compared": ("cannot give", build.binary(P, "<", N), build.binary(P, "<", P)),
    "a scaled pointer": ("cannot give", build.binary(P, "*", N), build.binary(P, "+", N)),
    "a step of a struct": ("cannot give", ir.Step(S, "++x", STRUCT), ir.Step(INT, "++x", N)),
    "a subscript on an offset": ("cannot give", ir.Subscript(INT, N, N), build.subscript(P, N)),
    "a float as an index": ("cannot give", build.subscript(P, X), build.subscript(P, ONE)),
    "a load of another type": ("cannot give", ir.Dereference(FLOAT, P), build.dereference(P)),
    "a pointer as an array": ("cannot give", ir.Implicit(array(INT, 2), P), ir.Cast(UINT, P)),
    "a cast of a vector": ("cannot give", ir.Cast(UINT, V), ir.Cast(PAIR, N)),
    "bits of another size": ("cannot give", ir.Reinterpret(FLOAT, V), ir.Reinterpret(FLOAT, N)),
    "a literal out of range": ("cannot give", ir.Integer(UINT, -1), build.number(-1, UINT)),
    "a lane past the end": ("cannot give", ir.Swizzle(UINT, V, (2,)), build.swizzle(V, [1])),
    "too few lanes": (
        "cannot give",
        ir.VectorLiteral(vector(UINT, 4), V),
        build.join(vector(UINT, 4), [V, V]),
    ),
    "a foreign member": ("cannot give", ir.Member(STRUCT, Field("a", INT, 0)), *build.members_of(STRUCT)),
    "too many initialisers": ("cannot give", ir.Initializers(S, N, N), ir.Initializers(S, N)),
    "arms that differ": ("cannot give", build.choose(N, P, N), build.choose(N, P, P)),
    "a comma of the first type": ("cannot give", ir.Comma(INT, N, X), build.sequence([N], X)),
    "a vector as a condition": ("cannot give", ir.While(V, ir.EMPTY), ir.While(P, ir.EMPTY)),
    "a switch on a vector": ("cannot give", ir.Switch(V, ir.EMPTY), ir.Switch(N, ir.EMPTY)),
    "a variable case": ("cannot give", ir.Switch(N, ir.Case(N, N)), ir.Switch(N, ir.Case(ONE, N))),
    "a missing argument": ("cannot give", ir.FunctionCall(INT, CALLEE), ir.FunctionCall(INT, CALLEE, N)),
    "an argument's type": ("cannot give", ir.FunctionCall(INT, CALLEE, P), ir.FunctionCall(INT, CALLEE, ONE)),
    "a callee outside the module": ("no earlier function", ir.FunctionCall(VOID, STRANGER), N),
    "a helper's argument": (
        "cannot give",
        build.call("clfixer_add64", PAIR, V, N),
        build.call("clfixer_add64", PAIR, V, V),
    ),
    "an unknown helper": (
        "cannot give",
        build.call("clfixer_nothing", INT),
        build.call("get_work_dim", UINT),
    ),
    "a result from a kernel": ("function's result", ir.Return(N), ir.Return()),
    "a loose break": ("no loop or switch", ir.Break(), ir.Switch(N, ir.Break())),
    "a continue in a switch": ("in no loop", ir.Switch(N, ir.Continue()), ir.While(N, ir.Continue())),
    "a loose default": ("in no switch", ir.While(N, ir.Default(N)), ir.Switch(N, ir.Default(N))),
    "a goto without a label": ("no label", ir.Goto("out"), ir.Label("out", ir.Goto("out"))),
}


def module_with(statement):
    return ir.Module(
        [CALLEE, ir.Function("k", VOID, VARIABLES, ir.Block(statement), FILE, 1, is_kernel=True)]
    )


@pytest.mark.parametrize("name", CASES)
def test_broken_code_is_rejected(name):
    complaint, broken, sound = CASES[name]
    verify(module_with(sound))
    with pytest.raises(InvalidIR, match=f"in `k`: .*{complaint}"):
        verify(module_with(broken))


def test_a_callee_must_come_before_its_caller():
    module = module_with(ir.FunctionCall(INT, CALLEE, N))
    module.functions.reverse()
    with pytest.raises(InvalidIR, match="no earlier function"):
        verify(module)


def test_program_scope_variables_are_checked_and_in_scope():
    module = module_with(ir.Name(OWN))
    module.globals = [ir.Global(ir.Definition(OWN, ONE), FILE, 1)]
    verify(module)
    module.globals[0].declaration = ir.Definition(OWN, build.number(1, FLOAT))
    with pytest.raises(InvalidIR, match="program-scope variable"):
        verify(module)
