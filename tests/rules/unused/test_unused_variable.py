import pytest
from rule_checks import fixed, kernel, withheld

import clfixer

RULE = "unused-variable"
MARK = " __attribute__((unused))"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("uint a = n, b = a + get_local_id(0); out[i] = 1;", " out[i] = 1;"),
        ("float *a, x = 1, b[2] = {1, 2}; out[i] = x;", "float x = 1; out[i] = x;"),
        (
            "uint a; a = n; if (n) a += 2; else out[0] = 2; out[i] = 1;",
            "  if (n) {} else out[0] = 2; out[i] = 1;",
        ),
        ("float /* , */ a /* ; */ [2] = {1}, b = 3; out[i] = b;", "float b = 3; out[i] = b;"),
        ("uint a = n++; out[i] = n;", f"uint a{MARK} = n++; out[i] = n;"),
        ("float (*a)[2] = 0, b; b = out[i]++;", f"float b{MARK}; b = out[i]++;"),
        (
            "float (*a)[2] = (n++, (float (*)[2])0); out[i] = n;",
            f"float (*a)[2]{MARK} = (n++, (float (*)[2])0); out[i] = n;",
        ),
        ("for (int a = 0; n; n--) out[i]++;", f"for (int a{MARK} = 0; n; n--) out[i]++;"),
        (
            "uint a = sizeof(enum { B = 1 }); out[i] = B;",
            f"uint a{MARK} = sizeof(enum {{ B = 1 }}); out[i] = B;",
        ),
        ("enum { ONE = 1 } a; out[i] = ONE;", f"enum {{ ONE = 1 }} a{MARK}; out[i] = ONE;"),
        (
            "uint a = 1;\n#ifdef A\nn = a;\n#endif\nout[i] = n;",
            f"uint a{MARK} = 1;\n#ifdef A\nn = a;\n#endif\nout[i] = n;",
        ),
    ],
)
def test_it_is_removed_or_else_marked(before, after):
    assert fixed(RULE, kernel(before)) == kernel(after)


@pytest.mark.parametrize(
    ("before", "body", "options"),
    [
        ("#ifdef A\n#define NEXT n++\n#else\n#define NEXT 0\n#endif", "uint a@ = NEXT; out[i] = n;", ""),
        (
            "#ifdef A\n#define ADD(x) n += x\n#else\n#define ADD(x)\n#endif",
            "uint a@; ADD(a); out[i] = n;",
            "",
        ),
        ("#ifndef OP\n#define OP n\n#endif", "uint a@ = 1; out[i] = OP;", ""),
        ("", "uint a@ = 1; out[i] = OP;", "-DOP=n"),
        ("", "uint a@;\n#ifdef A\nif (n)\n#endif\na = 1; out[i] = 1;", ""),
        ("#define C(a, b) a##b\n#define V(k) C(v, k)", "uint v1 = 1, v2@ = 2; out[i] = V(N);", "-DN=1"),
        ("", "uint a@ = 1; ADD(a); out[i] = n;", "-DADD(x)="),
        ("static constant float s[1] = {1}, t[1]@ = {2};", "out[i] = TABLE[0];", "-DTABLE=s"),
    ],
)
def test_what_another_build_may_need_is_marked(before, body, options):
    source = kernel(body, before)
    result = clfixer.fix(source.replace("@", ""), select=RULE, options=options)
    assert result.source == source.replace("@", MARK)


def test_it_goes_whichever_number_type_it_has():
    assert fixed(RULE, kernel("T a = N; out[i] = 1;"), options="-DT=int -DN=1") == kernel(" out[i] = 1;")


def test_a_table_goes():
    source = kernel("out[i] = 1;", "static constant float t[2] = {\n1,\n2};")
    assert fixed(RULE, source) == kernel("out[i] = 1;", "\n\n")


@pytest.mark.parametrize(
    ("body", "macro"),
    [
        ("float a; if (n) a = TWO;", "1; out[i] = 2"),
        ("float a = TWO;", "1; out[i] = 2"),
        ("float a = TWO;", "1, b = 2; out[i] = b"),
    ],
)
def test_what_a_macro_adds_after_the_value_stays(body, macro):
    assert "TWO;" in fixed(RULE, kernel(f"{body} out[20] = 1;", f"#define TWO {macro}"))


@pytest.mark.parametrize("body", ["out[i] = 2 STEP a = 2;", "out[i] = 2; STEP a = 2;"])
def test_what_a_macro_puts_before_the_type_stays(body):
    assert "a macro writes" in withheld(RULE, kernel(body, "#define STEP + n++; float"))
