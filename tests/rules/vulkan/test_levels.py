"""What the rules say at each of clspv's `-O` levels, held against clspv."""

import pytest
from command import findings
from rule_pages import example
from vulkan_cases import CURVES, RGB, kernel

import clfixer
from clfixer.rules import all_rules
from clfixer.targets import load_target

LEVELLED = [name for name, rule in all_rules().items() if rule.from_level]


@pytest.mark.parametrize("rule", LEVELLED)
def test_the_level_that_a_note_names_is_the_highest_that_cures(rule):
    assert_starts_at(all_rules()[rule].from_level, *example(rule, "Bad"))


def test_a_report_may_need_a_higher_level_than_its_rule():
    source, _ = kernel("out[i % 6 / 3 * 5] = in[i % 6 / 3 * 7];")
    assert_starts_at(2, source, {"target": "clvk-v3d"})


def assert_starts_at(level, source, keywords):
    target = keywords["target"]
    finding = clfixer.check(source, options=f"-O{level}", **keywords).findings[0]
    assert finding.notes[-1].message.startswith(f"-O{level - 1} in the build options")
    assert not clfixer.verify(source, options=f"-O{level}", target=target).passed
    assert not clfixer.check(source, options=f"-O{level - 1}", **keywords).findings
    assert clfixer.verify(source, options=f"-O{level - 1}", target=target).passed


@pytest.mark.parametrize(
    ("rule", "body"),
    [
        ("small-integer", "for (ushort j = 0; j < 4; j++) out[4 * i + j] = x;"),
        ("small-integer", "char sign = 1; if (x > y) sign = -1; out[i] = sign * n;"),
        ("merged-loads", "global uint *other $ out[i] = other[x] < in[y] ? other[x] : in[y];"),
        ("merged-loads", "uint v; if (i < y) v = in[i * n + x]; else v = in[i * n + y]; out[i] = v;"),
        ("indexed-struct", RGB + "@ Rgb c[3]; for (int j = 0; j < 3; j++) c[j].g = y * j; out[i] = c[2].g;"),
        ("walked-pointer", "for (int j = 0; j < 3; j++) out[i] += *in++;"),
        (
            "member-pointer-call",
            CURVES + "float f(global float *p) { return p[0] * p[1]; }"
            "@ global Curves *c $ out[i] = f(c->u) + f(c->v);",
        ),
    ],
)
def test_what_only_the_optimiser_removes_is_a_fault_without_it(rule, body):
    source, _ = kernel(body)
    assert not clfixer.check(source, target="clvk-v3d", options="-O1").findings
    build = {"target": "clvk-v3d", "options": "-O0"}
    assert [each.rule for each in clfixer.check(source, **build).findings] == [rule]
    assert not clfixer.verify(source, **build).passed
    fixed = clfixer.fix(source, **build)
    assert not fixed.findings
    assert clfixer.verify(fixed.source, **build).passed


def test_a_target_may_set_the_level_for_itself():
    source, _ = example("narrowed-division", "Bad")
    pi = load_target("clvk-v3d")
    gentle = pi._replace(name="gentle", compiler_options=("-O1",))
    result = clfixer.check(source, target=[gentle, pi], options="-O3")
    assert {each.targets for each in result.findings} == {("clvk-v3d",)}


def test_the_command_takes_the_level():
    source = example("narrowed-division", "Bad")[0].encode()
    words = ("check", "-", "--target", "clvk-v3d")
    assert findings(*words, "-O2", stdin=source)
    assert not findings(*words, "-O1", stdin=source)
