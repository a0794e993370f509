"""What each pass does alone, as shown in `golden/PASS.test`. `UPDATE_GOLDEN=1` rewrites the `[out]` parts.

A case is `[case NAME]`, with any fields of `Plan` after a colon, then a program, `[out]` and the result.
A name may end with `, on TARGET`.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

import pytest

from clfixer.frontend.parser import parse
from clfixer.frontend.program import Program
from clfixer.lowering import Plan, pass_manager
from clfixer.lowering.ir.lifting.modules import lift
from clfixer.lowering.ir.nodes import Unsupported
from clfixer.lowering.ir.printer.names import Names
from clfixer.lowering.ir.printer.programs import print_program
from clfixer.lowering.ir.printer.statements import StatementPrinter
from clfixer.lowering.ir.verifier import InvalidIR
from clfixer.lowering.pass_manager import registry, run_passes
from clfixer.targets import load_target
from clfixer.targets.implied import with_implied

FOLDER = Path(__file__).with_name("golden")
TARGET = load_target("clvk-v3d")
# So that the case for `doubles` parses.
PARSED_FOR = with_implied(TARGET._replace(fp64=True, parse_options=()))


class Case(NamedTuple):
    title: str
    source: str
    out: str


def cases(name):
    found = re.findall(
        r"^\[case (.*?)\]\n(.*?)^\[out\]\n(.*?)(?=^\[case |\Z)",
        (FOLDER / f"{name}.test").read_text(),
        re.M | re.S,
    )
    return [Case(title, source, out.strip()) for title, source, out in found]


def listing(module):
    """One statement a line, without the helpers."""
    names = Names((), has_generic=False)
    printer = StatementPrinter(names)
    for function in module.functions:
        names.introduce(function)
    rows = [printer.variable(each.declaration) for each in module.globals]
    rows += ["    " * line.depth + line.text for each in module.functions for line in printer.function(each)]
    return "\n".join(
        [*names.record_definitions, *rows, *(f"// assumes: {each}" for each in sorted(module.assumptions))]
    )


def after(name, case):
    plan = Plan(**dict.fromkeys(case.title.partition(":")[2].split(), True))
    other = "".join(re.findall(r", on (\w+-v3d)$", case.title))
    with parse(Program(case.source.encode()), PARSED_FOR) as unit:
        assert not unit.errors, unit.errors[0].message
        module = lift(unit, unit.kernels)
        try:
            run_passes([name], module, load_target(other) if other else TARGET, plan)
        except Unsupported as reason:
            return f"// cannot lower {reason}"
        printed = print_program([module], unit, PARSED_FOR)
    with parse(Program(printed.source), PARSED_FOR) as unit:
        assert not unit.errors, unit.errors[0].message
    return listing(module)


def test_every_pass_has_a_golden_file_and_every_file_a_pass():
    assert {path.stem for path in FOLDER.iterdir()} == set(registry())
    assert all(map(cases, registry()))


@pytest.mark.parametrize("name", registry())
def test_the_pass_alone(name):
    made = [case._replace(out=after(name, case)) for case in cases(name)]
    text = "\n".join(f"[case {title}]\n{source}[out]\n{out}\n" for title, source, out in made)
    if os.environ.get("UPDATE_GOLDEN"):
        (FOLDER / f"{name}.test").write_text(text)
    assert text == (FOLDER / f"{name}.test").read_text()


@pytest.mark.parametrize("name", registry())
def test_a_pass_that_does_nothing_fails_its_golden_file(name, monkeypatch):
    monkeypatch.setattr(registry()[name], "run", lambda self, functions: None)
    if registry()[name].removes:
        with pytest.raises(InvalidIR, match=f"`{name}` left"):
            after(name, cases(name)[0])
    monkeypatch.setattr(pass_manager, "VERIFY", False)
    assert after(name, cases(name)[0]) != cases(name)[0].out
