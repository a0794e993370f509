from contextlib import nullcontext

import numpy as np
import pytest
from kernels import edited, kernel, outputs

from clfixer.analysis.dataflow.def_use import changing_uses
from clfixer.analysis.syntax.places import access
from clfixer.frontend.parser import parse
from clfixer.frontend.prefilter import prefilters_off
from clfixer.frontend.program import Program
from clfixer.targets import load_target

WRITES = [
    *(f"v {sign}= 1;" for sign in ("", "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>")),
    "v++ + 1;",
    "1 + --v + 1;",
    "((v)) += 1;",
    "++(v);",
    "-- /* step */ v * 2;",
    "v\n#ifdef NEVER\n+ 1\n#endif\n+= 1;",
    "x = ({ v = 2; 3; });",
    "#define SET(a) a = 1\n@ SET(v);",
    "#define SET(a) a = 1\n#define ALIAS SET\n@ x = 2; ALIAS(v); x = 3;",
    "#define PICK(a) SET\n#define SET(a) a = 1\n@ PICK(0)(v);",
    "#define RESET v = 1\n#define AGAIN RESET\n@ AGAIN;",
    "#define SET_ONE v = 1\n#define DO(what) SET_ ## what\n@ DO(ONE);",
    "#define CAT(a, b) a ## b\n@ CAT(, v) += 1; CAT(x,) = 2;",
    "#define CAT(a, b) a ## b\n@ v CAT(+, =) 1;",
    "#define CAT(a, b) a ## b\n@ CAT(+, +) v + 1;",
    "#define IS =\n@ v IS 1;",
    "#define MORE +=\n@ v MORE 1;",
    "#define NOTHING\n@ v NOTHING += 1;",
    "#define NOTHING(a)\n@ ++ NOTHING(1) v + 1;",
    "#define V v\n@ V *= 2;",
    "#define STEP(a) ++\n@ STEP(1) v + 1;",
    "#define JOIN(a, b) b a\n@ JOIN(+= 1, v);",
    "v +\\\n= 1;",
]
ESCAPES = [
    "uint *p = &v + 0;",
    "uint *p = &(v) + 0;",
    "#define ADDRESS_AS(T) (T *)&\n@ uint *p = ADDRESS_AS(uint) v + 0;",
    "uint *p = & __extension__ v + 0;",
    "uint *p = __builtin_addressof(v);",
    "__real v += 1;",
    "__builtin_choose_expr(1, v, y) = x;",
    "_Generic(1, int: v, default: y) = x;",
    '__asm__("" : "=r"(v));',
]
READS = [
    "x = v + 1;",
    "x = (v) & v, y = v == 1;",
    "x = sizeof(v) + as_int(v) + (v ?: 1);",
    "uint t[2] = {[1] = v}; t[v] = 1;",
    "{ uint v = 1; v++; }",
]
CPP = {
    "int &r = v;": ["escape"],
    "set(v);": ["escape"],
    "(float &)v = 1;": ["escape"],
    "reinterpret_cast<float &>(v) += 1;": ["escape"],
    "(x ? v : x) = 1;": ["escape"],
    "set((x, v));": ["escape"],
    "auto f = [&] { v = 1; };": ["escape"],
    'asm("mov.u32 %0, 1;" : "=r"(v));': ["escape"],
    'asm("" :: "r"(v));': [],
    "x = (float)v + (x ? v : x); (void)v;": [],
}


def changes(program, target="clvk"):
    """How `v` changes, which must not depend on the prefilters."""
    found = []
    for mode in (nullcontext, prefilters_off):
        with mode(), parse(program, load_target(target)) as unit:
            (function,) = unit.kernels
            variable = next(each for each in function.parameters if each.name == "v")
            found.append([access(use)[0] for use in changing_uses(unit, variable)])
            assert not unit.errors
    assert found[0] == found[1]
    return found[0]


@pytest.mark.parametrize(
    ("bodies", "expected"),
    [(WRITES, ["write"]), (ESCAPES, ["escape"]), (READS, [])],
    ids=["write", "escape", "read"],
)
def test_a_change_is_found_however_it_is_spelled(bodies, expected):
    for body in bodies:
        above, _, below = body.rpartition("@")
        source = f"{above}kernel void k(uint v, uint x, uint y) {{ x = 0; {below} y = 0; }}"
        assert changes(Program(source.encode())) == expected, body


@pytest.mark.parametrize(("body", "expected"), CPP.items())
def test_references_and_lambdas_let_a_variable_escape(body, expected):
    source = f"__device__ void set(int &a) {{ a = 1; }}\n__global__ void k(int v, int x) {{ {body} }}"
    assert changes(Program(source.encode(), "k.hip"), "cdna") == expected


@pytest.mark.parametrize(("call", "expected"), [("v.set()", ["escape"]), ("v.get()", [])])
def test_a_method_may_change_its_object_unless_it_is_const(call, expected):
    methods = "__device__ void set() { a = 1; } __device__ int get() const { return a; }"
    source = f"struct S {{ int a; {methods} }};\n__global__ void k(S v) {{ {call}; }}"
    assert changes(Program(source.encode(), "k.hip"), "cdna") == expected


def test_a_safe_fix_sees_an_address_that_a_macro_takes():
    source = kernel(
        "#define ADDRESS_AS(T) (T *)&\nvoid load(int *p, int a) { *p = a; }"
        "@ int v = 1; load(ADDRESS_AS(int) v, s); long w = (long)v * 100000; out[i] = (int)(w / 1001);"
    )
    assert np.array_equal(outputs([source]), outputs([edited(source, ["int64"]).source]))
