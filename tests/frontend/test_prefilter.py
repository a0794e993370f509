"""A search finds every node that has the prefilter's tokens, wherever they come from, and skips the rest."""

import pytest

from clfixer.core.options import BuildOptions
from clfixer.frontend.parser import parse
from clfixer.frontend.prefilter import Prefilter, prefilters_off
from clfixer.frontend.program import Program
from clfixer.frontend.tree import Kind
from clfixer.targets import load_target

CAST = Prefilter.sign("*").followed_by(")", "const")
UPDATE = Prefilter.sign("+=").preceded_by("]")
CAT = "#define CAT(a, b) a ## b"
FOUND = {
    "cast": (CAST, lambda node: node.kind == Kind.CAST),
    "update": (UPDATE, lambda node: node.operator == "+="),
    "word": (Prefilter.word("popcount"), lambda node: node.kind == Kind.CALL),
    "stem": (Prefilter.word("popc*"), lambda node: node.kind == Kind.CALL),
    "pattern": (Prefilter.matching("^pop"), lambda node: node.kind == Kind.CALL),
}


def found(name, before, statement, options=""):
    """How many wanted nodes the search gives, how many there are, and whether it built the last statement."""
    prefilter, is_wanted = FOUND[name]
    source = (
        f"{before}\nkernel void k(global int *p, int n)\n{{\n    n = 1;\n{statement};\n    n = n * 77;\n}}\n"
    )
    with parse(
        Program(source.encode(), options=BuildOptions.parse(options)), load_target("portable")
    ) as unit:
        assert not unit.errors, unit.errors[0].message
        nodes = unit.search(prefilter)
        assert unit.may_contain(prefilter) or not nodes
        every = sum(map(is_wanted, unit.kernels[0].walk()))
        return sum(map(is_wanted, nodes)), every, any(node.constant == 77 for node in nodes)


@pytest.mark.parametrize(
    ("name", "before", "statement", "options"),
    [
        ("cast", "", "p = (global int * /* ) */\n) p", ""),
        ("cast", "", "p = (global int *\n#if 1\n) p\n#endif\n", ""),
        ("cast", "#define NOTHING", "p = (global int * NOTHING) p", ""),
        ("cast", "#define CONST const", "p = (global int * CONST) p", ""),
        ("cast", "#define STAR *", "p = (global int STAR) p", ""),
        ("cast", "#define AS(T, x) (T) x", "p = AS(global int *, p)", ""),
        ("cast", "", "p = (T) p", "'-DT=global int *'"),
        ("cast", CAT, "p = (global int * CAT(con, st)) p", ""),
        ("update", "", "p[0]  \\\n += 1", ""),
        ("update", "", "p<:0:> += 1", ""),
        ("update", "", "p[0] +\\\n= 1", ""),
        ("update", "", "p[0]\n#pragma nothing\n+= 1", ""),
        ("update", "#define FIRST p[0]", "FIRST += 1", ""),
        ("update", "#define AT(i) p[i]", "AT(0) += 1", ""),
        ("update", "#define DO(a, b) b a", "DO(+= 1, p[0])", ""),
        ("update", CAT, "p[0] CAT(+, =) 1", ""),
        ("update", "", 'p[0] _Pragma("nothing") += 1', ""),
        (
            "update",
            "#define DO(a, b) b a\n#define BOTH (+= 1, p[0])\n#define APPLY(m, a) m a",
            "APPLY(DO, BOTH)",
            "",
        ),
        *(
            (name, *rest)
            for name in ("word", "stem", "pattern")
            for rest in (
                ("", "n = pop\\\ncount(n)", ""),
                ("#define F G\n#define G popcount", "n = F(n)", ""),
                (CAT, "n = CAT(po, pcount)(n)", ""),
                (CAT, "n = CAT(popco, unt)(n)", ""),
                ("#define F(...) pop ## __VA_OPT__(count)", "n = F(1)(n)", ""),
                ("", "n = F(n)", "-DF=popcount"),
            )
        ),
    ],
)
def test_no_spelling_hides_a_match(name, before, statement, options):
    assert found(name, before, statement, options) == (1, 1, False)


def test_a_macro_that_leaves_a_bracket_open_turns_the_prefilter_off():
    before = "#define SWAPPED(a, b) b a\n#define OPEN SWAPPED("
    assert found("update", before + "\n#define ID(x) x", "p[0] += 1") == (1, 1, True)


def test_array_sizes_are_searched_although_clang_lists_them_backwards():
    assert found("cast", "", "int a[sizeof((global int *) p)][2][3]")[:2] == (1, 1)


@pytest.mark.parametrize(("name", "statement"), [("update", "n += 1"), ("cast", "n = (int) n * n")])
def test_other_neighbours_are_skipped_unless_prefilters_are_off(name, statement):
    assert found(name, "", statement) == (0, 1, False)
    with prefilters_off():
        assert found(name, "", statement) == (1, 1, True)


def test_a_stem_skips_pasting_that_has_no_pieces_for_it():
    assert found("stem", CAT, "n = CAT(ab, s)(n)") == (0, 1, False)
