"""Finds the passes, orders them by what they declare, and runs them.

`lower` runs all that a target needs, since half a cure turns a loud failure into a silent one.
"""

from collections.abc import Iterable
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from inspect import getmembers, isclass
from pkgutil import iter_modules

from clfixer.lowering import Plan, passes
from clfixer.lowering.ir import features
from clfixer.lowering.ir.features import Feature
from clfixer.lowering.ir.nodes import Function, Global, Module
from clfixer.lowering.ir.survey import Survey
from clfixer.lowering.ir.verifier import InvalidIR, verify
from clfixer.lowering.rewriter import Job, Pass
from clfixer.targets import Target

VERIFY = False
"""Whether to check the IR, and each pass's declarations, at every step. Tests turn it on."""


def lower(module: Module, target: Target, plan: Plan) -> None:
    run_passes(registry(), module, target, plan)


def run_passes(names: Iterable[str], module: Module, target: Target, plan: Plan) -> None:
    """Run just these, in this order."""
    survey = Survey()
    checker = _Checker(module, target) if VERIFY else None
    for name in names:
        each = registry()[name]
        functions = _work(each, module, target, plan, survey)
        if functions is not None:
            each(Job(module, target, plan, functions)).run()
            survey.forget([*functions, *module.globals])
            if checker:
                checker.check(name, each)


def _work(
    each: type[Pass], module: Module, target: Target, plan: Plan, survey: Survey
) -> list[Function] | None:
    """The functions to run the pass on; None if it has no work in them or in the program-scope variables."""
    lacking = [feature for feature in each.needs_any if not feature.is_allowed(target)]

    def has_work(owner: Function | Global) -> bool:
        return any(feature.is_in(survey[owner]) for feature in lacking)

    if not each.needs_any or (lacking and each.is_forced(plan)):
        return [*module.functions]
    functions = list(filter(has_work, module.functions))
    if not functions and not any(map(has_work, module.globals)):
        return None
    return [*module.functions] if each.is_module_wide else functions


@cache
def registry() -> dict[str, type[Pass]]:
    """All passes by the names of their files, in the order in which they run."""
    found = {}
    for _, name, _ in iter_modules(passes.__path__):
        module = import_module(f"{passes.__name__}.{name}")
        own = [each for _, each in getmembers(module, isclass) if each.__module__ == module.__name__]
        [found[name]] = (each for each in own if issubclass(each, Pass))
    return {name: found[name] for name in in_order(found)}


def must_precede(first: type[Pass], second: type[Pass]) -> bool:
    return bool(
        {*first.removes} & {*second.needs_absent}
        or {*first.introduces} & {*second.removes, *second.needs_any}
        or {*first.needs_any} & {*second.removes}
    )


def in_order(unordered: dict[str, type[Pass]]) -> list[str]:
    """Raises `CycleError` if the declarations contradict each other."""
    earlier = {
        name: [other for other in unordered if other != name and must_precede(unordered[other], each)]
        for name, each in unordered.items()
    }
    awaited = {other for others in earlier.values() for other in others}
    sorter, ready, ordered = TopologicalSorter(earlier), list[str](), []
    sorter.prepare()
    while sorter.is_active():
        ready += sorter.get_ready()
        # So that the output is reproducible: by name, but those that no other pass waits for go last.
        ready.sort(key=lambda name: (name not in awaited, name))
        ordered.append(ready.pop(0))
        sorter.done(ordered[-1])
    return ordered


class _Checker:
    """Holds each pass to its declarations, with features found afresh rather than from the shared survey."""

    def __init__(self, module: Module, target: Target) -> None:
        self._module = module
        self._lacking = [each for each in features.ALL if not each.is_allowed(target)]
        self._found = self._verified("lifting")

    def check(self, name: str, done: type[Pass]) -> None:
        before, after = self._found, self._verified(f"`{name}`")
        anywhere = set[Feature]().union(*before.values())
        _forbid(anywhere & {*done.needs_absent}, f"`{name}` cannot run on")
        for owner, found in after.items():
            _forbid(found & {*done.removes}, f"`{name}` left")
            # A new function is a copy, and may have whatever its original had.
            _forbid(found - before.get(owner, anywhere) - {*done.introduces}, f"`{name}` introduced")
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
