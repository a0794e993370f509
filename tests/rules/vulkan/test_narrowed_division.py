import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kernels import EDGE_VALUES, edited, kernel, outputs, passes_on_pi

import clfixer
from clfixer.frontend.prefilter import prefilters_off

PI = {"target": "clvk-v3d", "select": ["narrowed-division"]}

NARROWED = {
    "mask": "out[i] = (x & 255) / 7;",
    "16 bits": "out[i] = (x & 1023) % 100;",
    "remainder": "out[i] = x % 11 / 5;",
    "shift then remainder": "out[i] = (x >> 24) % 5;",
    "guard": "if (x < 200) out[i] = x / 7;",
    "early return": "if (x >= 200) return; out[i] = x / 7;",
    "guard on a sum": "if (x + y < 200) out[i] = (x + y) / 7;",
    "guard on a respelled sum": "#define SUM(a, b) ((a) + (b))\n @ if (x + y < 200) out[i] = SUM(x, y) / 7;",
    "guard on a query": "if (get_local_id(0) * 3 < 200) out[i] = (get_local_id(0) * 3) / 7;",
    "guard with an offset": "if (x - 5 < 200) out[i] = x / 7;",
    "guard in a flag": "uint inside = x < 200; if (inside) out[i] = x / 7;",
    "guard on the original": "if (get_global_id(0) < 200) out[i] = i / 7;",
    "guard on a copy": "uint m = s; if (m < 200) out[i] = x / 7;",
    "guards joined by &": "if ((x < 200) & (y < 200)) out[i] = x / 7 + y / 7;",
    "guard in ?:": "out[i] = x < 200 ? x / 7 : y;",
    "long loop": "for (uint k = 0; k < 300; k++) out[i] += k / 3 * y;",
    "step in the test": "uint k = 0; do out[i] += k / 18 * y; while (++k < 1000);",
    "bracketed step": "uint k = 0; do out[i] += k / 18 * y; while ((++k) < 1000);",
    "before a namesake": "{ uint m = x % 25; out[i] = m / 5; } { uint m = y; out[i] += m / 5; }",
    "across a call": "uint f(uint a) { return a / 5; } @ out[i] = f(x % 25) + f(y);",
    "out of a call": "uint f(uint a) { return a % 25; } @ out[i] = f(x) / 5;",
    "out of a pointer": "void f(uint a, uint *r) { *r = a % 25; } @ uint m; f(x, &m); out[i] = m / 5;",
    "in by pointer": "void f(uint *r) { *r /= 5; } @ uint m = x % 25; f(&m); out[i] = m;",
    "scaled": "uint m = x % 25; out[i] = 5 * m % 10 + (5 * m + 1) % 5 + 3 * m / 15;",
    "signed": "out[i] = s % 100 / 7;",
    "signed by a power of two": "out[i] = s % 100 / 4 + s % 100 % 8;",
    "run-time divisor": "out[i] = (x & 255) / ((y & 7) + 1);",
    "constant dividend": "out[i] = 100 % (y % 7 + 1);",
    "compound": "uint m = x % 250; m /= 7; m %= 3; out[i] = m;",
    "side effects": "uint m = x & 127; out[i] = m++ / 3; out[i] += ++m % 7 + m;",
    "vector": "uint4 v = ((uint4)(x, y, x + 1, y + 1) & 255u) / 5; out[i] = v.x + v.y * v.z + v.w;",
    "vector compound": "int2 v = (int2)(s, y) % 100; v /= 7; out[i] = v.x * v.y;",
    "empty braces": "uint2 v = {}; uint m = {0}; m += x % 25; v.x = m; out[i] = v.x / 5;",
    "member": "struct { uint a, b; } p; p.a = x % 25; p.b = y; out[i] = p.a / 5 + p.b;",
    "member from braces": "struct { float f; uint a; } p = {1, x % 25}; out[i] = p.a / 5;",
    "lane": "int2 c; c.x = x % 25; c.y = y; out[i] = c.x / 5 + c.y;",
    "lane by a macro": "#define X s0\n @ int2 c; c.X = x % 25; c.y = y; out[i] = (c).x / 5 + c.y;",
    "mad24": "out[i] = mad24(x & 15, 3u, 1u) / 7;",
    "in as_type": "out[i] = as_uint(s % 100 / 7);",
    "macro": "#define ROW(a) ((a) / 5)\n @ out[i] = ROW(x % 25) + ROW(y & 127);",
    "macro without brackets": "#define THIRD(a) a / 3\n @ out[i] = THIRD(y + x % 25);",
    "macro of macros": "#define N 5\n#define D(a, b) (a / b)\n#define R(a) D((a), N)\n @ out[i] = R(x % 25);",
    "macro for floats too": "#define THIRD(a) ((a) / 3)\n @ out[i] = THIRD(x % 25) + (uint)THIRD(y * 0.5f);",
    "macro for sizes too": "#define R(a) (((a) & 255) / 5)\n @ uint t[R(20)] = {1, 2, 3, 4};"
    "out[i] = t[R(x) & 3];",
    "macro for labels too": "#define R(a) ((a) / 5)\n @ switch (y) { case R(10): out[i] = R(x % 25); }",
    "macro that assigns": "#define SHRINK(a) a /= 3\n @ uint m = x % 25; SHRINK(m); out[i] = m;",
    "macro that starts with a sign": "#define T +m / 3\n @ { uint m = x % 25; out[i] = +T; }"
    "{ float m = y; out[i] += T > 1.5f; }",
    "macro with a free name": "#define THIRD (m / 3)\n @ { uint m = x % 25; out[i] = THIRD; }"
    "{ float m = y; out[i] += THIRD > 1.5f; }",
}

SOUND = {
    "unbounded": "out[i] = x / 7 + s % 7;",
    "power of two": "out[i] = x % 25 / 4 + x % 25 % 8;",
    "below twice the divisor": "out[i] = x % 10 / 5;",
    "below the divisor": "out[i] = x % 10 % 11;",
    "over 16 bits": "out[i] = x % 70000 / 7 + s % 40000 / 7;",
    "unbounded divisor": "out[i] = (x & 255) / y;",
    "min": "out[i] = min(x, 200u) / 7;",
    "clamp with ?:": "out[i] = (x < 200 ? x : 200) / 7;",
    "shift": "out[i] = (x >> 24) / 5;",
    "lone division": "out[i] = x / 100000 / 7;",
    "cancelled": "uint m = x % 25; out[i] = 5 * m / 5 + 5 * m % 5 + 5 * m / 10 + (5 * m + 1) / 5;",
    "put back together": "uint m = x % 144; out[i] = m / 48 * 48 + m % 48;",
    "put back in brackets": "uint m = x % 144; out[i] = (m) / 48 * 48 + m % 48;",
    "compared": "out[i] = x % 25 / 5 == 3;",
    "unrolled": "for (uint k = 0; k < 8; k++) out[i] += k / 3 * y;",
    "unrolled on request": '_Pragma("unroll") for (uint k = 0; k < 100; k++) out[i] += k / 3 * y;',
    "unrolled by a macro": '#define ALL _Pragma("unroll")\n @ ALL for (uint k = 0; k < 100; k++)'
    " out[i] += k / 3 * y;",
    "signed guard": "if (s < 200) out[i] = s / 7;",
    "reassigned": "uint m = x % 25; m = y; out[i] = m / 5;",
    "guard after a copy parts": "uint m = x; x = y; if (x < 200) out[i] = m / 7;",
    "changed by a call": "void f(uint a, uint *r) { *r += a; } @ uint m = x % 25; f(y, &m); out[i] = m / 5;",
    "changed by a pointer": "uint m = x % 25, *p = &m; *p = y; out[i] = m / 5;",
    "shadowed": "uint m = x % 25; { uint m = y; out[i] = m / 5; } out[i] += m;",
    "constant": "enum { N = 100 / 7 }; uint t[N] = {1}; out[i] = t[0] + 200 % 7;",
    "not inlined": "__attribute__((noinline)) uint f(uint a) { return a / 7; } @ out[i] = f(x & 255);",
    "never called": "uint f(uint a) { return (a & 255) / 7; } @ out[i] = x;",
    "work-group size": "out[i] = get_local_id(0) / 7;",
}


def fixed(source, options=""):
    return edited(source, PI["select"], options)


@pytest.mark.parametrize("body", NARROWED.values(), ids=NARROWED)
def test_what_breaks_on_a_pi_is_an_error_and_is_cured(body):
    source = kernel(body)
    assert not passes_on_pi(source)
    assert "error" in {finding.severity for finding in clfixer.check(source, **PI).findings}
    result = fixed(source)
    assert result.findings == ()
    assert passes_on_pi(result.source)
    assert not fixed(result.source).changed


@pytest.mark.parametrize("body", SOUND.values(), ids=SOUND)
def test_what_builds_on_a_pi_is_left_alone(body):
    assert passes_on_pi(kernel(body))
    assert clfixer.check(kernel(body), **PI).findings == ()


def test_a_value_that_may_be_moved_under_a_guard_is_a_warning_and_is_cured():
    source = kernel("uint m = x + 1; if (x < 200) out[i] = m / 7;")
    assert not passes_on_pi(source)
    assert [finding.severity for finding in clfixer.check(source, **PI).findings] == ["warning"]
    assert passes_on_pi(fixed(source).source)


@pytest.mark.parametrize(
    ("body", "builds"),
    [
        ("if (x > 200) x = 200; out[i] = x / 7;", False),
        ("uint m = x % 100; for (uint k = 0; k < y; k++) { out[i] += m; m = (m + 1) % 10; }", True),
        ("for (uint k = 1000; k > 0; k--) out[i] += k / 18 * y;", True),
    ],
)
def test_what_is_in_doubt_is_a_warning_and_is_still_fixed(body, builds):
    assert passes_on_pi(kernel(body)) == builds
    assert {finding.severity for finding in clfixer.check(kernel(body), **PI).findings} == {"warning"}
    assert passes_on_pi(fixed(kernel(body)).source)


def test_fixes_keep_results():
    sources = [kernel(body) for body in NARROWED.values()]
    assert np.array_equal(outputs(sources), outputs(fixed(source).source for source in sources))


@pytest.mark.parametrize("target", ["portable", "clvk", "clvk-v3d-pi5"])
def test_targets_with_small_integers_need_nothing(target):
    assert not clfixer.fix(kernel(NARROWED["mask"]), target=target, select=PI["select"]).changed


def test_a_note_leads_across_the_call_to_the_cause():
    source = kernel("uint f(uint a) { return a / 5; } @ out[i] = f(x % 25);")
    (finding,) = clfixer.check(source, **PI).findings
    assert (finding.line, finding.column) == (1, 25)
    cause = finding.notes[0].location
    assert "0..24" in finding.notes[0].message
    assert cause.source_line[cause.column - 1 :][: cause.length] == "x % 25"


@pytest.mark.parametrize(
    ("between", "count"),
    [("", 3), ("a = b;", 1), ("uint a = b;", 1), ("enum { a = 70000 };", 1), ("if (a > 4) return r;", 1)],
)
def test_a_repeated_division_is_judged_where_it_stands(between, count):
    division = "r += (a + 1) / 5 * r;"
    helper = (
        f"uint f(uint a, uint b) {{ uint r = b; {division} {{ {between} {division} {division} }} return r; }}"
    )
    source = kernel(f"{helper} @ out[i] = f(x % 25, y);")
    findings = clfixer.check(source, **PI).findings
    assert len(findings) == count
    with prefilters_off():
        assert clfixer.check(source, **PI).findings == findings


def test_a_guard_bounds_a_variable_that_is_initialised_with_itself():
    source = kernel("uint m = m; if (m < 200) out[i] = m / 7;")
    (finding,) = clfixer.check(source, **PI).findings
    assert "0..199" in finding.notes[0].message


def test_a_loop_costs_the_same_through_a_macro():
    work = "out[i] += k / 3 * y" + " + (y ^ x)" * 15
    for body in (work, "WORK"):
        source = kernel(f"#define WORK {work}\n @ for (uint k = 0; k < 16; k++) {body};")
        assert not passes_on_pi(source)
        assert [each.severity for each in clfixer.check(source, **PI).findings] == ["error"]


def test_a_macro_that_suits_every_use_is_fixed_once_in_its_definition():
    source = kernel(NARROWED["macro"])
    changed = [
        new
        for old, new in zip(source.split("\n"), fixed(source).source.split("\n"), strict=True)
        if old != new
    ]
    assert [line for line in changed if "ROW" in line] == [changed[0]]
    assert changed[0].startswith("#define ROW(a) (((a) - ")


@pytest.mark.parametrize("case", ["macro for floats too", "macro for sizes too", "macro for labels too"])
def test_a_macro_with_other_uses_keeps_its_definition(case):
    source = kernel(NARROWED[case])
    assert fixed(source).source.split("\n")[0] == source.split("\n")[0]


def test_a_macro_from_the_options_is_fixed_at_its_argument_in_a_copy():
    source, options = kernel("out[i] = ROW(x % 25);"), "'-DROW(a)=((a)/5)'"
    assert not fixed(source, options).changed
    result = clfixer.fix(source, options=options, **PI)
    assert result.findings == ()
    assert "ROW((x % 25 - clfixer_zero" in result.source


def test_a_fix_also_suits_other_options():
    source = kernel("T m = s % 25; out[i] = m / 5 + (m & 31) / 3;")
    after = fixed(source, options="-DT=uint").source
    assert np.array_equal(*(outputs([f"#define T int\n{each}"]) for each in (source, after)))


def test_a_program_with_its_own_mul_hi_is_left_with_a_note():
    result = fixed(kernel("#define mul_hi(a, b) 1\n @ out[i] = x % 25 / 5;"))
    assert not result.changed
    assert "not fixed" in result.findings[0].notes[-1].message


def expressions(variables, divisors):
    small = st.builds(
        "({} {} {})".format, variables, st.sampled_from("%&"), st.sampled_from([25, 255, 1000, 32767])
    )
    return st.recursive(
        small,
        lambda inner: st.one_of(
            st.builds("({} {} {})".format, inner, st.sampled_from("/%"), divisors),
            st.builds("{} {} (({} & 15) + 1)".format, inner, st.sampled_from("/%"), inner),
            st.builds("({} {} {})".format, inner, st.sampled_from("+-^|"), inner),
            st.builds("({} < 9 ? {} : {})".format, variables, inner, inner),
            st.builds("M({}, {})".format, inner, divisors),
        ),
        max_leaves=4,
    )


DIVISORS = st.sampled_from([3, 4, 5, 7, 10, 100, *(value for value in EDGE_VALUES if 1 < value < 2**31)])
EXPRESSIONS = expressions(st.sampled_from(["x", "y", "s"]), DIVISORS | st.sampled_from(["-3", "-8", "7u"]))


@given(st.lists(st.tuples(EXPRESSIONS, st.sampled_from(["/=", "%="]), DIVISORS), min_size=10, max_size=10))
def test_generated_expressions_keep_their_results(cases):
    sources = [
        kernel(f"#define M(a, b) ((a) / (b) + (a) % (b))\n @ int t = {value}; t {step} {by}; out[i] = t;")
        for value, step, by in cases
    ]
    results = [fixed(source) for source in sources]
    assert [result.findings for result in results] == [()] * len(results)
    assert np.array_equal(outputs(sources), outputs(result.source for result in results))


def test_a_scalar_with_empty_braces_starts_at_zero():
    """PoCL cannot build this one."""
    source = kernel("uint m = {}; m += x % 25; out[i] = m / 5;")
    assert [each.rule for each in clfixer.check(source, **PI).findings] == ["narrowed-division"]
