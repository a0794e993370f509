"""Faults in unusual spellings, and harmless code that only reads like a fault."""

import pytest
from respelling import differences
from vulkan_cases import CLVK, PI, RGB, SYNC, kernel

import clfixer
from clfixer.frontend.prefilter import prefilters_off

RULES = sorted({*PI, *CLVK, "null-buffer-test", "repeated-condition", "walked-pointer"})
OTHER = "global uint *other $"
TILE = "local uint t[192];"
REUSE = f"{SYNC} out[i] = t[i ^ x] + t[(i | 1) + 64] * t[(i | 1) + 128];"
WALK = "for (int j = 0; j < n; j++) { y += *p; %s; } out[i] = y;"

FAULTS = {
    "chosen-pointer": [
        f"{OTHER} global const uint *p = in; if (n) (p) = other; out[i] = p[x];",
        f"{OTHER} global const uint *q = in, *p = q; if (n) p = other; out[i] = p[x];",
        f"{OTHER} typedef global const uint *P; P p = in; if (n) p = other; out[i] = p[x];",
        f"{OTHER} __typeof__(in) p = in; if (n) p = other; out[i] = p[x];",
        f"#define PICK if (n) p = other; out[i] = p[x];\n@ {OTHER} global const uint *p = in; PICK",
        "global const uint *row(global const uint *p, uint j) { return p + j; }"
        f"@ {OTHER} global const uint *p = n ? row(in, x) : row(other, y); out[i] = p[i];",
    ],
    "indexed-struct": [
        RGB + "@ Rgb unused, c = {x, y, 1}; out[i] = ((float *)&c)[n];",
        "typedef struct { float r, g, b; } Own; Own c = {x, y, 1}; out[i] = ((float *)&c)[n];",
    ],
    "invented-byte-address": [
        "typedef uint U; U row = i / 16; out[row * 64 + x] = in[row * 64 + y];",
        "unsigned row = i / 16; out[row * 64 + x] = in[row * 64 + y];",
        "enum { BACK = 1 }; for (int j = 1; j < n; j += 1) { (out[j] = out[(j - BACK)] + in[j]);; }",
    ],
    "loop-nest": [
        "for (int a = 0; a < n; a++) for (int b = 0; b < (n); b++) for (int c = 0; c < x; c++)"
        "for (int d = (0); d < x; d++) out[(a * c + b * d) & 255] += i;"
    ],
    "merged-loads": [
        f"{OTHER} uint v; if (n) {{ (v = other[i]); }} else {{ {{ v = in[i];; }} }} out[i] = v;",
        # The text `in[i]` stands earlier, as a part of another name.
        "global uint *other, global uint *twin $ twin[i] = 1; out[i] = n ? other[i] : in[i];",
    ],
    "repeated-condition": [
        f"#define ODD (i % 2)\n@ {TILE} if (ODD) t[i + 64] = in[i + 64]; t[i^x] = in[i];"
        f"if (i%2) t[i + 128] = in[i + 128]; {REUSE}"
    ],
    "small-integer": [
        f"local uchar unused[1], t[64]; t[i] = x; {SYNC} out[i] = t[y];",
        "typedef char C; C d, c = x; if (c > 5) out[i] = y;",
        "kernel void k(global uint *out, uchar c) { *out = c; }\n#define UNUSED get_global_id(0)\n",
    ],
    "void-pointer": ["typedef void V; global const V *p = in; out[i] = *(global const uint *)p;"],
    "walked-pointer": [
        "global const uint *p = in; " + WALK % "p = ((p) + x)",
        "global const uint p[] $ " + WALK % "p += x",
    ],
}
NULL_TESTS = [
    "#define HAS(p) ((p) != 0)\n@ if HAS(in) out[i] = in[i];",
    "if (0 != in && n) out[i] = in[i];",
    "bool is_given = in; out[i] = is_given;",
    "for (; in && x < y; x++) out[x] = in[x];",
    "typedef global const uint *P; @ P p $ out[i] = !p;",
]


def rules_drawn(source):
    found = clfixer.check(source, target="clvk-v3d", select=RULES).findings
    with prefilters_off():
        assert clfixer.check(source, target="clvk-v3d", select=RULES).findings == found
    return [each.rule for each in found]


@pytest.mark.parametrize(("rule", "body"), [(rule, body) for rule in FAULTS for body in FAULTS[rule]])
def test_a_fault_is_found_however_it_is_spelled(rule, body):
    source, _ = kernel(body)
    assert rules_drawn(source) == [rule]
    assert not clfixer.verify(source, target="clvk-v3d").passed


@pytest.mark.parametrize("body", NULL_TESTS)
def test_a_null_test_is_found_however_it_is_spelled(body):
    assert rules_drawn(kernel(body)[0]) == ["null-buffer-test"]


def test_an_index_that_is_only_a_part_of_a_later_one_is_not_reused():
    body = f"{TILE} if (i % 2) t[i + 64] = in[i + 64]; t[i ^ x] = in[i]; if (i % 2) t[i + 128] = in[i + 128];"
    source, _ = kernel(body + REUSE.replace("t[i ^ x]", "t[i ^ x * 3]"))
    assert rules_drawn(source) == []
    assert clfixer.verify(source, target="clvk-v3d").passed


def test_a_test_that_a_macro_writes_twice_gets_no_edit():
    body = "IF_ODD t[i + 64] = in[i + 64]; t[i ^ x] = in[i]; IF_ODD t[i + 128] = in[i + 128];"
    source, _ = kernel(f"#define IF_ODD if (i % 2)\n@ {TILE} {body} {REUSE}")
    [finding] = clfixer.check(source, target="clvk-v3d", select=RULES).findings
    assert (finding.rule, finding.fix) == ("repeated-condition", None)


@pytest.mark.parametrize(("rule", "bodies"), [*PI.items(), *CLVK.items()], ids=[*PI, *CLVK])
def test_respelled_cases_draw_the_same_findings(rule, bodies):
    ways = ("brackets", "macros_around_expressions", "typedefs", "macros_for_operators", "pasted_words")
    for seed, body in enumerate(bodies):
        source, _ = kernel(body)
        changes, text = differences(source, ways[seed % len(ways)], seed=seed, target="clvk-v3d", select=rule)
        assert not changes, text
