"""What the rules about clspv predict, held against clspv."""

import numpy as np
import pytest
from rule_pages import example
from running import run_kernel
from vulkan_cases import BALL, CLVK, CURVES, PAIR, PI, kernel

import clfixer

RULES = sorted({*PI, *CLVK, "null-buffer-test"})


def cases(table):
    return [
        pytest.param(rule, body, id=f"{rule}-{at}") for rule in table for at, body in enumerate(table[rule])
    ]


def findings(source, target, **build):
    return clfixer.check(source, target=target, select=RULES, **build).findings


def assert_predicted(rule, body, target):
    source, mark = kernel(body)
    expected = []
    if mark is not None:
        line, column = source.count("\n", 0, mark) + 1, mark - source.rfind("\n", 0, mark)
        expected = [(rule, "error", line, column)]
    assert [
        (each.rule, each.severity, each.line, each.column) for each in findings(source, target)
    ] == expected
    assert clfixer.verify(source, target=target).passed == (mark is None)


@pytest.mark.parametrize(("rule", "body"), cases(PI))
def test_faults_of_a_pi(rule, body):
    assert_predicted(rule, body, "clvk-v3d")
    assert not findings(kernel(body)[0], ["clvk", "portable"])


@pytest.mark.parametrize(("rule", "body"), cases(CLVK))
def test_faults_of_every_clvk_device(rule, body):
    assert_predicted(rule, body, "clvk")
    source, _ = kernel(body)
    assert [each.rule for each in findings(source, "clvk-v3d")] == [
        each.rule for each in findings(source, "clvk")
    ]
    assert not findings(source, "portable")


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule != "null-buffer-test"])
def test_clspv_agrees_with_the_page(rule):
    for heading in ("Bad", "Good"):
        source, keywords = example(rule, heading)
        assert clfixer.verify(source, target=keywords["target"]).passed == (heading == "Good")


@pytest.mark.parametrize(
    ("body", "severities"),
    [
        ("if (in != 0) out[i] = in[i];", ["error"]),
        ("uint get(global const uint *p) { return p ? *p : 0; } @ out[i] = get(in);", ["error"]),
        ("if (!out) return; out[i] = x;", ["warning"]),
        ("uint get(global const uint *p) { return p ? *p : 0; } @ out[i] = get(in) + get(0);", []),
        ("global const uint *p = n ? in : 0; if (p) out[i] = *p;", []),
        ("if (in == out) out[i] = x;", []),
    ],
)
def test_null_tests(body, severities):
    assert [each.severity for each in findings(kernel(body)[0], "clvk")] == severities


def test_a_fault_that_inlining_may_remove_is_a_warning():
    terms = " + ".join(f"sin(p[{at % 3}] * {at})" for at in range(14))
    helper = f"float f(global float *p) {{ return {terms}; }}"
    source, _ = kernel(f"{CURVES} {helper} @ global Curves *c $ out[i] = f(c->u) + f(c->v);")
    assert [(each.rule, each.severity) for each in findings(source, "clvk")] == [
        ("member-pointer-call", "warning")
    ]


def test_a_buffer_has_one_finding_however_it_is_used():
    source, _ = kernel(
        "global uchar4 *b $ uchar4 p = b[i] + b[x]; b[y] = convert_uchar4_sat(convert_float4(p));"
    )
    assert [each.rule for each in findings(source, "clvk-v3d")] == ["small-integer-buffer"]


def test_build_options_decide_the_types():
    source, _ = kernel("global T *b $ out[i] = b[i];")
    assert findings(source, "clvk-v3d", defines={"T": "uchar"})
    assert not findings(source, "clvk-v3d", defines={"T": "int"})


def test_a_byte_offset_that_hangs_clspv(monkeypatch):
    monkeypatch.setenv("CLFIXER_COMPILE_TIMEOUT", "2")
    source, _ = kernel(
        "typedef struct { float4 v; } S; @ global S *s, global ulong *wide $"
        "global char *bytes = (global char *)(s + i); wide[i] = *(global ulong *)(bytes + x);"
    )
    assert [each.rule for each in findings(source, "clvk")] == ["byte-offset"]
    assert not clfixer.verify(source, target="clvk").passed


@pytest.mark.parametrize(
    ("rule", "body", "edited"),
    [
        ("struct-copy", PAIR + "@ global Pair *s $ Pair t = s[i]; out[i] = t.a - t.b;", "{s[i].a, s[i].b}"),
        (
            "struct-copy",
            PAIR + "@ global Pair *s $ if (n) s[i] = *(s + 99); else out[i] = 1;",
            "(*(s + 99)).b",
        ),
        (
            "struct-copy",
            "typedef struct { uint a, b, c; } S; @ global S *s $ s[2 * i + 129] = s[i];",
            "s[2 * i + 129].c = s[i].c",
        ),
        (
            "struct-padding",
            BALL % "" + "@ global Ball *s $ out[i] = as_uint(s[i].radius);",
            "radius_padding[3]",
        ),
        (
            "struct-padding",
            "typedef struct { int a; int b __attribute__((aligned(16))); } S;"
            "@ global S *s $ out[i] = s[i].b;",
            "int a; int a_padding[3];",
        ),
        (
            "member-pointer-call",
            CURVES
            + "__attribute__((noinline)) uint f(global float *p) { return as_uint(p[0]) ^ as_uint(p[1]); }"
            "@ global Curves *s $ out[i] = f(s->u) + f(s->v);",
            "__attribute__((always_inline)) uint f",
        ),
    ],
)
def test_edits_cure_and_keep_the_results(rule, body, edited):
    source, _ = kernel(body)
    result = clfixer.fix(source, target="clvk-v3d", select=[rule])
    text = result.source if isinstance(result.source, str) else result.source.decode()
    assert edited in text
    assert not clfixer.verify(source, target="clvk-v3d").passed
    assert clfixer.verify(text, target="clvk-v3d").passed
    words = np.random.default_rng(0).integers(1 << 30, size=1024, dtype=np.uint32)
    arguments = [np.zeros(64, np.uint32), words, np.int32(1), np.uint32(2), np.uint32(3), words]
    before, after = (run_kernel(each, "k", arguments, 64) for each in (source, text))
    np.testing.assert_equal(after, before)


@pytest.mark.parametrize(
    ("rule", "body"),
    [
        ("struct-copy", PAIR + "@ global Pair *s $ Pair t = s[x++]; out[i] = t.b + x;"),
        (
            "struct-padding",
            "typedef struct { int a; int b __attribute__((aligned(16))); } S;"
            "@ global S *s $ S t = {x, y}; out[i] = s[i].b + t.b;",
        ),
    ],
)
def test_edits_that_would_change_the_results_are_withheld(rule, body):
    source, _ = kernel(body)
    [finding] = findings(source, "clvk-v3d")
    assert finding.rule == rule
    assert not finding.fix or finding.fix.description not in (
        "copy it member by member",
        "write the padding out as `int` members",
    )
