import pytest
from rule_checks import findings, fixed, kernel, withheld

RULE = "late-declaration"
EXCHANGE = "t[i] = in[i]; barrier(CLK_LOCAL_MEM_FENCE); out[i] = t[n];"


@pytest.mark.parametrize(
    "body",
    [
        "n++; const uint a = n; n++; uint b = n, c = a; out[i] = a + b * c;",
        "for (; n; n--) { out[i]++; uint n = 2; out[i] *= n; }",
        "switch (i) { case 0: n++; uint a; case 1: a = n; out[i] = a; }",
        "n++; T a = n;\n#ifdef MORE\na++;\n#endif\nout[i] = a;",
        f"n++; uint a = 1; local float t[8]; {EXCHANGE} out[i] += a;",
        "n++; constant float t[2] = {1, 2}; out[i] = t[n & 1];",
    ],
)
def test_the_fix_keeps_results(body):
    fixed(RULE, kernel(body, "#define T uint"))


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("n++;\n#ifndef LESS\nuint a = n;\n#endif\nout[i] = n;", "`#if` would separate"),
        ("out[i] = ({ n++; uint a = n; a; });", "has a value"),
        ("STEP(a) out[i] = a;", "a macro writes"),
        (f"n++; enum {{ N = 8 }}; local float t[N]; {EXCHANGE}", "cannot move up"),
        ("n++; uint a = n;\n#ifdef MORE\nlocal float t[8];\n#endif\nout[i] = a;", "left out"),
        ("n++; uint a = n; TILE; out[i] = a;", "left out"),
    ],
)
def test_the_fix_is_withheld(body, reason):
    tile = "#ifdef MORE\n#define TILE local float t[8]\n#else\n#define TILE\n#endif"
    assert reason in withheld(RULE, kernel(body, f"#define STEP(name) n++; uint name = n;\n{tile}"))


def test_an_option_may_make_a_later_variable_local():
    source = kernel("n++; uint a = n; SPACE float t[8]; t[i] = a; out[i] = t[i];")
    assert withheld(RULE, source, options="-DSPACE=private")


def test_declarations_at_the_top_draw_nothing():
    assert not findings(RULE, kernel("uint a = n; for (uint j = 0; j < a; j++) { uint b = j; out[i] += b; }"))
