"""The registry, the order that follows from the declarations, and the checks on what a pass declares."""

import itertools
import random
import re
import subprocess
import sys
from graphlib import CycleError
from pathlib import Path

import pytest
from command import ROOT
from lowered import lowered
from rule_pages import CHECKED, example

import clfixer
from clfixer import lowering
from clfixer.frontend.parser import parse
from clfixer.frontend.program import Program
from clfixer.lowering import Plan, pass_manager, passes
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.lifting.modules import lift
from clfixer.lowering.ir.printer.programs import print_program
from clfixer.lowering.ir.survey import Contents
from clfixer.lowering.ir.types import INT, integer
from clfixer.lowering.ir.verifier import InvalidIR
from clfixer.lowering.pass_manager import in_order, registry, run_passes
from clfixer.lowering.rewriter import Pass
from clfixer.rules import all_rules
from clfixer.targets import load_target

TARGET = load_target("clvk-v3d")
PLAIN = "kernel void k(global int *p) { p[0] = 1; }"
CURES = [each for each in vars(lowering).values() if isinstance(each, lowering.Lowering)]


def run(names, source, target=TARGET):
    with parse(Program(source.encode()), TARGET) as unit:
        module = lift(unit, unit.kernels)
    run_passes(names, module, target, Plan())
    return module


def test_each_file_is_the_pass_of_its_name():
    files = {path.stem for path in Path(passes.__file__).parent.iterdir() if path.name[0] != "_"}
    assert files == set(registry())
    assert all(each.__module__ == f"{passes.__name__}.{name}" for name, each in registry().items())


def declaring(base=Pass, **declarations):
    return type("New", (base,), declarations)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"removes": (features.UNION,)}, {"needs_absent": (features.UNION,)}),
        ({"introduces": (features.UNION,)}, {"removes": (features.UNION,)}),
        ({"introduces": (features.UNION,)}, {"needs_any": (features.UNION,)}),
        ({"needs_any": (features.UNION,)}, {"removes": (features.UNION,)}),
    ],
)
def test_declarations_decide_the_order(first, second):
    for one, other in itertools.permutations("ab"):
        found = {one: declaring(**first), other: declaring(**second)}
        assert in_order(dict(reversed(found.items()))) == in_order(found) == [one, other]


def test_contradicting_declarations_are_an_error():
    one = declaring(removes=(features.UNION,), introduces=(features.DOUBLE,))
    other = declaring(removes=(features.DOUBLE,), introduces=(features.UNION,))
    with pytest.raises(CycleError):
        in_order({"one": one, "other": other})


def test_the_order_does_not_depend_on_how_passes_are_found():
    shuffled = random.Random(0).sample(list(registry().items()), len(registry()))
    assert in_order(dict(shuffled)) == list(registry())


def test_what_a_pass_needs_absent_is_removed_before_it():
    gone = set()
    for each in registry().values():
        assert gone >= set(each.needs_absent), each
        gone = gone - set(each.introduces) | set(each.removes)
    assert gone == {feature for each in registry().values() for feature in each.removes}


def test_every_feature_is_declared_by_some_pass():
    declared = {feature for each in registry().values() for feature in (*each.needs_any, *each.removes)}
    assert declared >= {each for each in vars(features).values() if isinstance(each, features.Feature)}


class Widening(Pass):
    def visit(self, code):
        is_literal = isinstance(code, ir.Integer)
        return ir.Cast(INT, build.number(code.value, integer(8, True))) if is_literal else self.descend(code)


class Mistyping(Pass):
    def visit(self, code):
        return code.but(type=INT) if isinstance(code, ir.Name) else self.descend(code)


def test_a_pass_is_held_to_what_it_may_introduce(monkeypatch):
    monkeypatch.setitem(registry(), "new", Widening)
    with pytest.raises(InvalidIR, match="`new` introduced: wide integer"):
        run(["new"], PLAIN)
    run(["new"], PLAIN, TARGET._replace(int64=True))


def test_the_verifier_runs_after_each_pass(monkeypatch):
    monkeypatch.setitem(registry(), "new", Mistyping)
    with pytest.raises(InvalidIR, match="after `new`: Name in `k`"):
        run(["new", "tidying"], PLAIN)


def test_a_pass_does_not_run_on_what_it_needs_absent():
    with pytest.raises(InvalidIR, match="`small_integers` cannot run on: small buffer"):
        run(["small_integers"], "kernel void k(global char *p) { p[0] = 1; }")


def test_features_follow_the_ir_as_passes_change_it(monkeypatch):
    monkeypatch.setitem(registry(), "new", declaring(Widening, introduces=(features.WIDE_INTEGER,)))
    for names, has_wide in (
        (["wide_integers", "new"], True),
        (["wide_integers", "new", "wide_integers"], False),
    ):
        assert features.WIDE_INTEGER.is_in(Contents(run(names, PLAIN).functions[0])) == has_wide


def test_only_the_functions_that_a_pass_visited_are_surveyed_again(monkeypatch):
    surveyed = []
    monkeypatch.setattr(pass_manager, "VERIFY", False)
    monkeypatch.setattr(pass_manager, "Contents", lambda each: surveyed.append(each.name) or Contents(each))
    source = "int f(int n) { return n; } kernel void k(global int *p) { bool b = *p; *p = f(b); }"
    run(["booleans", "small_integers", "wide_integers"], source)
    assert surveyed == ["f", "k", "k"]


def test_a_target_keeps_what_it_has():
    source = "kernel void k(global int *p) { short s = p[0]; long n = p[1]; p[0] = (n * s) >> 32; }"
    assert not re.search(r"\b(short|long)\b", lowered(source))
    rich = TARGET._replace(int8=True, int16=True, int64=True)
    [kernel] = run(registry(), source, rich).functions
    assert features.SMALL_INTEGER.is_in(Contents(kernel)) and features.WIDE_INTEGER.is_in(Contents(kernel))


def test_each_cure_names_registered_passes():
    assert len(CURES) >= 10
    assert all(cure.passes and set(cure.passes) <= set(registry()) for cure in CURES)


def lowerings_of(rule):
    source, keywords = example(rule, "Bad")
    target = load_target(keywords.get("target", "clvk-v3d"))
    with parse(Program(source.encode()), target) as unit:
        return {report.lowering for report in all_rules()[rule].check(unit, target) if report.lowering}


def names_a_cure(rule):
    module = sys.modules[all_rules()[rule].check.__module__]
    return any(isinstance(each, lowering.Lowering) for each in vars(module).values())


@pytest.mark.parametrize("rule", list(filter(names_a_cure, CHECKED)))
def test_a_rules_example_is_cured_by_the_passes_that_it_names(rule):
    source, keywords = example(rule, "Bad")
    order = list(registry())
    named = [order.index(name) for cure in lowerings_of(rule) for name in cure.passes]

    def draws_rule(names):
        with parse(Program(source.encode()), TARGET) as unit:
            module = lift(unit, unit.kernels)
            run_passes(names, module, TARGET, Plan(new_arguments=True))
            printed = print_program([module], unit, TARGET).source
        return rule in {finding.rule for finding in clfixer.check(printed.decode(), **keywords).findings}

    assert draws_rule(order[: min(named)])
    assert not draws_rule(order[: max(named) + 1])


def test_check_loads_neither_the_ir_nor_the_passes():
    script = (
        "import clfixer, sys\n"
        "assert clfixer.check('kernel void k(global long *p) { ++*p; }', target='clvk-v3d').findings\n"
        "print(*(name for name in sys.modules if name.startswith('clfixer.lowering')))"
    )
    done = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True)
    assert done.stdout.split() == ["clfixer.lowering"]


def test_the_table_in_the_docs_is_the_registry():
    section = (
        (ROOT / "docs" / "lowering.md").read_text().partition("\n## The passes\n")[2].partition("\n#")[0]
    )
    rows = re.findall(r"^\| `(\w+)` \| *(.*?) *\|", section, re.M)
    assert rows == [(name, ", ".join(one.name for one in each.removes)) for name, each in registry().items()]
