import gc

import pytest
from kernels import kernel

import clfixer
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.values.wide_functions import wide_functions
from clfixer.core.errors import ClfixerError
from clfixer.core.options import BuildOptions
from clfixer.frontend.parser import parse
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.program import Program
from clfixer.frontend.tree import Kind
from clfixer.targets import load_target


def parsed(body, options=""):
    return parse(Program(kernel(body).encode(), options=BuildOptions.parse(options)), load_target("clvk"))


@pytest.mark.parametrize(
    "body",
    [
        "uint a = x / 3, b = y / 5, c = 1; out[i] = a + b + c;",
        "out[i] = 1; out[i] = 2; out[i] = x / 2; out[i] = 4; out[i] = 5; out[i] = 6; out[i] = x /* c */ / y;",
        "#define D /\n@ out[i] = x D y + 1;",
        "#define A(v) B(v)\n#define B(v) v / 2\n@ out[i] = 1 + A(x) + y;",
        "#define TWO(v) out[i] = v; out[i] /= v\n@ TWO(x / 2); out[0] = 1;",
        "#define DEF(name) uint name(uint a) { return a / 3; }\nDEF(f) DEF(g) @ out[i] = f(x) + g(y);",
        "#define DEF(name, body) uint name(uint a) body\nDEF(f, { return a / 3; }) @ out[i] = f(x);",
        "#define DEF(body, size) uint f(uint a, uint b[size]) body\n"
        "DEF({ return a; }, 6 / 3) @ out[i] = f(x, 0);",
        "#define CAT(a, b) a ## b\n#define HALF(v) v / 2\n@ out[i] = 1; out[i] = CAT(HA, LF)(x);",
        "#define OPEN { out[i] = x /\n@ OPEN 3; }",
        "out[i] = as_uint(x / 3) + FROM_OPTIONS(y);",
        "do { x /= 2; } while (x / 4); for (;; y /= 2) break;",
    ],
)
def test_a_search_finds_all_that_a_walk_does(body):
    with parsed(body, "'-DFROM_OPTIONS(a)=a/7'") as unit:
        assert not unit.errors
        found = [node for node in unit.search(Prefilter.sign("/")) if node.operator in ("/", "/=")]
        walked = [node for each in unit.functions for node in each.walk() if node.operator in ("/", "/=")]
        assert found == walked != []


@pytest.mark.parametrize(
    "body",
    [
        "@ out[i] = f(x) + f(y);",
        "uint g(uint f) { return f; } uint h(uint a) { return f(a); } @ out[i] = g(x);",
        "#define CALL(what) what(1)\n@ out[i] = CALL(f);",
        "#define G f\n#define H G\n@ out[i] = H(x);",
        "#define CAT(a, b) a ## b\nuint CAT(g, 1)(uint a) { return f(a); } @ out[i] = CAT(g, 1)(x);",
        "#define DEF(n) uint g ## n(uint a) { return f(a); }\nDEF(1) DEF(2) @ out[i] = g2(x);",
        "uint long_name(uint a) { return a; } @ out[i] = long_\\\nname(x) + FROM_OPTIONS(y);",
        "@\n#if 0\nf(1);\n#endif\nout[i] = f(x);",
        "@\n#if 0\nf(1);\n#endif\nout[i] = x;",
    ],
)
def test_the_call_graph_has_all_the_calls_that_a_walk_finds(body):
    with parsed("uint f(uint a) { return a; }\n" + body, "'-DFROM_OPTIONS(a)=f(a)'") as unit:
        assert not unit.errors
        graph = unit.analysis(CallGraph)
        reached = set(graph.reachable_from(unit.kernels))
        found = {function: graph.calls_to[function] for function in unit.functions}
        calls = [node for each in unit.functions for node in each.walk() if node.kind == Kind.CALL]
        assert found == {each: [call for call in calls if call.declaration is each] for each in found}
        assert reached == {each for each in found if not graph.leading_to([each]).isdisjoint(unit.kernels)}


@pytest.mark.parametrize(
    ("rule", "body"),
    [
        ("barrier-divergence", "#define CAT(a, b) a ## b\n@ if (x) CAT(bar, rier)(0);"),
        ("barrier-divergence", "#define DO(what) what(0)\n@ if (x) DO(barrier);"),
        ("long-long", "#define BIG(n) n ## ULL\n@ out[i] = x * BIG(3) >> 40;"),
        ("pointer-cast", "#define AS(type, p) ((type)(p))\n@ out[i] = *AS(global float *, out + 1);"),
        ("uninitialized-variable", "#define ADD(a, b) a += b\n@ uint t[2]; ADD(t[x], 1); out[i] = t[y];"),
        ("vector-subscript", "#define AT(v, n) v[n]\n@ uint2 v = x; out[i] = AT(v, 1);"),
        ("negative-to-unsigned", "#define TO(type, v) (type)(v)\n@ out[i] = TO(uint, sin((float)x));"),
        ("recursion", "#define N(a) a ## _f\nuint N(my)(uint a) { return a ? N(my)(a - 1) : 0; } @"),
    ],
)
def test_a_rule_sees_through_macros(rule, body):
    assert {each.rule for each in clfixer.check(kernel(body), select=rule).findings} == {rule}


@pytest.mark.parametrize(
    "body",
    [
        "typedef ulong big; typedef big bigger; @ bigger w = x; out[i] = w * w / 3;",
        "constant ulong seed = 7; @ out[i] = seed * x * y / 3;",
        "struct s { uint a; ulong b; }; typedef struct s t; @ t v = {x, y}; out[i] = v.b * v.b / 3;",
        "ulong wide(uint a); @ out[i] = wide(x) / y;",
        "#define WIDE(n) n ## UL\n@ out[i] = WIDE(3) * x * y / 7;",
        "#define HUGE 0x100000001\n@ out[i] = HUGE * x / y;",
    ],
)
def test_a_function_is_wide_through_what_it_names(body):
    with parsed("uint narrow(uint a) { return a + 0xFFFFFFFFu; }\n" + body) as unit:
        assert wide_functions(unit) == unit.kernels


def test_the_value_of_an_option_is_read_in_the_programs_language():
    program = Program(b"__device__ int f(int n) { return A; }", "a.hip", BuildOptions(("-DA=1'000/n",)))
    with parse(program, load_target("portable")) as unit:
        assert [node.operator for node in unit.search(Prefilter.sign("/"))].count("/") == 1


@pytest.mark.parametrize(
    ("head", "names"),
    [
        ("()", []),
        (" (a)", []),
        ("(b, a)", [b"b", b"a"]),
        ("(a, ...)", [b"a", b"__VA_ARGS__"]),
        ("(r ...)", [b"r"]),
    ],
)
def test_a_macros_parameters(head, names):
    with parsed(f"#define M{head} 1\n@") as unit:
        assert list(unit.macros.definitions[b"M"][0].parameters) == names
        assert (unit.macro_record.lookup(b"M", 1 << 20).parameters or []) == names


def test_a_load_and_its_name_have_their_own_types():
    with parsed("const char c = 3; out[i] = c;") as unit:
        (name,) = unit.uses(next(node for node in unit.kernels[0].walk() if node.name == "c"))
        assert (name.kind, name.name, name.constant, name.span.text) == (Kind.NAME, "c", 3, b"c")
        assert [(each.type.size, each.type.const) for each in (name, name.parent, name.parent.parent)] == [
            (1, True),
            (1, False),
            (4, False),
        ]


def test_a_check_leaves_next_to_nothing_for_the_collector():
    source = kernel("local uint t[64];" + "t[i] += t[i + 1]; if (x) barrier(0);" * 200)
    clfixer.check(source)
    gc.collect()
    gc.disable()
    try:
        assert clfixer.check(source).findings
        assert gc.collect() < 200
    finally:
        gc.enable()


def test_swizzles_loads_and_reinterpretations_are_told_apart_also_in_macros():
    body = "#define R(v) v.wzyx\n@ uint4 v = x; v = R(v); v = v.yzwx; out[i] = as_uint(s);"
    with parsed(body) as unit:
        kinds = [node.kind for node in unit.kernels[0].walk()]
        assert (kinds.count(Kind.SWIZZLE), kinds.count(Kind.REINTERPRET)) == (2, 2)


@pytest.mark.parametrize(
    ("header", "filled"),
    [("x = 0;;", [1, 0, 0]), ("; x < 9;", [0, 1, 0]), (";; x++", [0, 0, 1]), ("x = 0;; x++", [1, 0, 1])],
)
def test_the_slots_of_a_for_are_known(header, filled):
    with parsed(f"for ({header}) break;") as unit:
        (loop,) = (node.loop for node in unit.kernels[0].walk() if node.kind == Kind.FOR)
        assert [int(part is not None) for part in loop[:3]] == filled


def test_an_expressions_spellings_go_from_the_use_to_the_definition():
    with parsed("#define D(a, b) ((a) / (b))\n#define G(c) D(c + 1, 5)\n@ out[i] = G(x) + D(y, 3);") as unit:
        sum_ = (
            next(
                node
                for node in unit.kernels[0].body.children[-1].walk()
                if node.span.text.startswith(b"G") and node.operator == "/"
            )
            .children[0]
            .bare
        )
        assert [(each.span.text, len(each.nodes)) for each in unit.spellings.of(sum_)] == [
            (b"a", 2),
            (b"c + 1", 1),
        ]


def test_an_expression_with_a_pasted_name_is_spelled_in_its_macro():
    with parsed("#define HALF(n) (v ## n / 2)\n@ uint v1 = x; out[i] = HALF(1) + HALF(1);") as unit:
        first, _ = (node for node in unit.kernels[0].walk() if node.operator == "/")
        assert [(each.span.text, len(each.nodes)) for each in unit.spellings.of(first)] == [
            (b"v ## n / 2", 2)
        ]


def test_a_splats_text_has_its_last_bracket():
    with parsed("uint4 v = 1 + (uint4)(x);") as unit:
        value = unit.kernels[0].body.children[-1].children[0].initializer
        assert unit.spellings.plain(value).text == b"1 + (uint4)(x)"


@pytest.mark.parametrize("select", [None, ["int64"]])
def test_what_clang_rejects_is_a_finding_at_its_line(select):
    (finding,) = clfixer.check(
        "kernel void k(global int *p)\n{\n\t*p = /* é */ missing;\n}\n", select=select
    ).findings
    assert (finding.rule, finding.severity, finding.line, finding.column) == ("syntax-error", "error", 3, 15)


def test_a_sum_of_thousands_of_terms_is_analysed():
    source = kernel(f"uint m = x & 1; out[i] = ({' + '.join(['m'] * 2000)}) / 7;")
    assert len(clfixer.check(source, target="clvk-v3d").findings) == 1


def test_each_of_hundreds_of_variables_is_followed():
    body = "".join(f"uint v{n} = x; v{n} %= 25; out[{n}] = v{n} / 5;\n" for n in range(300))
    assert len(clfixer.check(kernel(body), target="clvk-v3d", select="narrowed-division").findings) == 300


def test_an_unknown_rule_is_refused():
    with pytest.raises(ClfixerError, match="unknown rule 'nope'"):
        clfixer.check("", select=["int64,nope"])


@pytest.mark.parametrize("use", ["THIRD(x)", "CAT(TH, IRD)(x)", "ALIAS(x)", "OWN(x)"])
def test_a_search_sees_through_a_targets_macros(use):
    target = load_target("portable")._replace(parse_options=("-DTHIRD(v)=v/3", "-DALIAS=THIRD"))
    source = "#define CAT(a, b) a ## b\n" * ("CAT" in use) + f"int f(int x) {{ return {use}; }}"
    options = BuildOptions(("-DOWN=THIRD",) * ("OWN" in use))
    with parse(Program(source.encode(), options=options), target) as unit:
        assert [node.operator for node in unit.search(Prefilter.sign("/"))].count("/") == 1
