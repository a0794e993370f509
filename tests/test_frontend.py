import pytest
from kernels import kernel

import clfixer
from clfixer.analysis.places import access
from clfixer.analysis.slicing import may_change
from clfixer.errors import ClfixerError
from clfixer.frontend.parser import parse
from clfixer.frontend.search import Cue
from clfixer.frontend.tree import Kind
from clfixer.options import BuildOptions
from clfixer.program import Program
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
        "#define OPEN { out[i] = x /\n@ OPEN 3; }",
        "out[i] = as_uint(x / 3) + FROM_OPTIONS(y);",
        "do { x /= 2; } while (x / 4); for (;; y /= 2) break;",
    ],
)
def test_a_search_finds_all_that_a_walk_does(body):
    with parsed(body, "'-DFROM_OPTIONS(a)=a/7'") as unit:
        assert not unit.errors
        found = [node for node in unit.search(Cue.pattern(rb"/")) if node.operator in ("/", "/=")]
        walked = [node for each in unit.functions for node in each.walk() if node.operator in ("/", "/=")]
        assert found == walked != []


@pytest.mark.parametrize(
    "body",
    [
        "#define SET(v) v = 1\n@ SET(y);",
        "#define SET(v) v = 1\n#define ALIAS SET\n@ out[i] = 2; ALIAS(y); out[i] = 3;",
        "#define PICK(a) SET\n#define SET(v) v = 1\n@ PICK(0)(y);",
        "#define RESET y = 1\n#define AGAIN RESET\n@ AGAIN;",
        "#define SET_ONE y = 1\n#define DO(what) SET_ ## what\n@ DO(ONE);",
        "#define CAT(a, b) a ## b\n@ CAT(, y) = 1; CAT(x,) = 2;",
        "#define IS =\n@ y IS 1;",
        "(y) = 1;",
        "-- /* step */ y;",
    ],
)
def test_a_write_is_found_however_it_is_spelled(body):
    with parsed(body) as unit:
        assert not unit.errors
        names = [node for node in unit.search(may_change("y")) if node.kind == Kind.NAME and node.name == "y"]
        assert [access(name)[0] for name in names] == ["write"]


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
