"""Finds a `local` variable outside a kernel's outermost block, which only some drivers accept."""

from collections.abc import Iterator

from clfixer.edits.hoisting import hoist_local
from clfixer.frontend import Unit
from clfixer.rules.diagnostics import declared_at, errors_with, explained
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_ERRORS = (
    "non-kernel function variable cannot be declared in local",
    "variables in the local address space can only be declared",
)


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for error in errors_with(unit, *_ERRORS):
        variable = declared_at(unit, error.span)
        message = "a `local` variable can only be declared in the outermost block of a kernel"
        advice = "not fixed: declare it at the top of the kernel, and pass helpers a pointer to it"
        yield explained(error, message, (variable and hoist_local(unit, variable)) or advice)
    for error in errors_with(unit, "'__local' variable cannot have an initializer"):
        advice = "let one work-item assign it, then call `barrier(CLK_LOCAL_MEM_FENCE)`"
        yield explained(error, "a `local` variable cannot have an initialiser", advice)


RULE = Rule("misplaced-local", check, fixable=True)
