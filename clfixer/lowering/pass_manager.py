"""Finds the passes, orders them by what they declare, and runs them.

`lower` runs all that a target wants, since half a cure turns a loud failure into a silent one.
"""

from collections.abc import Iterable
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from pkgutil import iter_modules

from clfixer.lowering import passes
from clfixer.lowering.ir import features
from clfixer.lowering.ir.features import Feature
from clfixer.lowering.ir.nodes import Function, Global, Module
from clfixer.lowering.ir.survey import Survey
from clfixer.lowering.ir.verifier import InvalidIR, verify
from clfixer.lowering.passes import Pass
from clfixer.lowering.plan import Plan
from clfixer.lowering.rewriter import Job
from clfixer.targets import Target

VERIFY = False
"""Whether to check the IR, and each pass's declarations, at every step. Tests turn it on."""


def lower(module: Module, target: Target, plan: Plan) -> None:
    run_passes([name for name, each in registry().items() if each.is_wanted(target)], module, target, plan)


def run_passes(names: Iterable[str], module: Module, target: Target, plan: Plan) -> None:
    """Run just these, in this order."""
    survey = Survey()
    checker = _Checker(module, target) if VERIFY else None
    for each in map(registry().__getitem__, names):
        functions = _work(each, module, plan, survey)
        if functions is not None:
            each.rewriter(Job(module, target, plan, functions)).run()
            survey.forget([*functions, *module.globals])
            if checker:
                checker.check(each)


def _work(each: Pass, module: Module, plan: Plan, survey: Survey) -> list[Function] | None:
    """The functions to run the pass on; None if it has no work in them or in the program-scope variables."""

    def has_work(owner: Function | Global) -> bool:
        return any(feature.is_in(survey[owner]) for feature in each.needs_any)

    if not each.needs_any or each.is_forced(plan):
        return [*module.functions]
    functions = list(filter(has_work, module.functions))
    if not functions and not any(map(has_work, module.globals)):
        return None
    return [*module.functions] if each.is_module_wide else functions


@cache
def registry() -> dict[str, Pass]:
    """All passes by name, in the order in which they run."""
    modules = (import_module(f"{passes.__name__}.{each.name}") for each in iter_modules(passes.__path__))
    return {each.name: each for each in in_order([module.PASS for module in modules])}


def must_precede(first: Pass, second: Pass) -> bool:
    return bool(
        {*first.removes} & {*second.needs_absent}
        or {*first.introduces} & {*second.removes, *second.needs_any}
        or {*first.needs_any} & {*second.removes}
    )


def in_order(unordered: list[Pass]) -> list[Pass]:
    """Raises `CycleError` if the declarations contradict each other."""
    earlier = {
        each: [other for other in unordered if other is not each and must_precede(other, each)]
        for each in unordered
    }
    awaited = {other for others in earlier.values() for other in others}
    sorter, ready, ordered = TopologicalSorter(earlier), list[Pass](), []
    sorter.prepare()
    while sorter.is_active():
        ready += sorter.get_ready()
        # So that the output is reproducible: by name, but those that no other pass waits for go last.
        ready.sort(key=lambda each: (each not in awaited, each.name))
        ordered.append(ready.pop(0))
        sorter.done(ordered[-1])
    return ordered


class _Checker:
    """Holds each pass to its declarations, with features found afresh rather than from the shared survey."""

    def __init__(self, module: Module, target: Target) -> None:
        self._module = module
        self._lacking = [each for each in features.ALL if not each.is_allowed(target)]
        self._found = self._verified("lifting")

    def check(self, done: Pass) -> None:
        before, after = self._found, self._verified(f"`{done.name}`")
        anywhere = set[Feature]().union(*before.values())
        _forbid(anywhere & {*done.needs_absent}, f"`{done.name}` cannot run on")
        for owner, found in after.items():
            _forbid(found & {*done.removes}, f"`{done.name}` left")
            # A new function is a copy, and may have whatever its original had.
            _forbid(found - before.get(owner, anywhere) - {*done.introduces}, f"`{done.name}` introduced")
        self._found = after

    def _verified(self, step: str) -> dict[Function | Global, set[Feature]]:
        try:
            verify(self._module)
        except InvalidIR as error:
            raise InvalidIR(f"after {step}: {error}") from None
        survey = Survey()
        owners: list[Function | Global] = [*self._module.functions, *self._module.globals]
        return {owner: {each for each in self._lacking if each.is_in(survey[owner])} for owner in owners}


def _forbid(found: set[Feature], complaint: str) -> None:
    if found:
        raise InvalidIR(f"{complaint}: {', '.join(sorted(each.name for each in found))}")
