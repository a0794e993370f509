"""Finds the passes, orders them by what they declare, and runs them.

`lower` runs all that a target needs, since half a cure turns a loud failure into a silent one.
"""

from collections.abc import Iterable
from functools import cache
from graphlib import TopologicalSorter
from importlib import import_module
from inspect import getmembers, isclass
from pkgutil import iter_modules

from clfixer.core.lazy import LazyTable
from clfixer.lowering import Plan, passes
from clfixer.lowering.ir.features import Feature, has_small_integers, needs_bytes
from clfixer.lowering.ir.nodes import Function, Global, Module
from clfixer.lowering.ir.survey import Contents
from clfixer.lowering.ir.verifier import InvalidIR, verify
from clfixer.lowering.rewriter import Pass
from clfixer.targets import Target

VERIFY = False
"""Whether to check the IR, and each pass's declarations, at every step. Tests turn it on."""

_Found = dict[Function | Global, set[Feature]]


def lower(module: Module, target: Target, plan: Plan) -> None:
    if (
        plan.plain_small_data
        and target.compiler == "clspv"
        and has_small_integers(target)
        and _has_small_member(module)
    ):
        target = target._replace(int8=False)
    run_passes(registry(), module, target, plan)


def _has_small_member(module: Module) -> bool:
    """clspv may misplace those, and the padding around them, with no error."""
    types = (type for owner in _owners(module) for type in Contents(owner).types)
    return any(type.definition and needs_bytes(type) for type in types)


def run_passes(names: Iterable[str], module: Module, target: Target, plan: Plan) -> None:
    """Run just these, in this order."""
    survey = LazyTable(Contents)
    found = _verified_features(module, target, "lifting") if VERIFY else {}
    for name in names:
        each = registry()[name]
        if not each.needs_any and each.removes and all(one.is_allowed(target) for one in each.removes):
            continue
        lacking = [feature for feature in each.needs_any if not feature.is_allowed(target)]
        functions = [*module.functions]
        if each.needs_any and not (lacking and each.forced_by and getattr(plan, each.forced_by)):
            work = {owner for owner in _owners(module) if any(one.is_in(survey[owner]) for one in lacking)}
            if not work:
                continue
            functions = [function for function in functions if each.is_module_wide or function in work]
        each(module, target, plan).run(functions)
        for changed in survey.keys() & {*functions, *module.globals}:
            del survey[changed]
        if VERIFY:
            before, found = found, _verified_features(module, target, f"`{name}`")
            _check_declarations(name, before, found)


@cache
def registry() -> dict[str, type[Pass]]:
    """All passes by the names of their files, in the order in which they run."""
    found = {}
    for _, name, _ in iter_modules(passes.__path__):
        module = import_module(f"{passes.__name__}.{name}")
        own = [each for _, each in getmembers(module, isclass) if each.__module__ == module.__name__]
        [found[name]] = (each for each in own if issubclass(each, Pass))
    return {name: found[name] for name in in_order(found)}


@cache
def declared_features() -> frozenset[Feature]:
    lists = (
        (each.needs_any, each.needs_absent, each.removes, each.introduces) for each in registry().values()
    )
    return frozenset(feature for declared in lists for some in declared for feature in some)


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


def _owners(module: Module) -> list[Function | Global]:
    return [*module.functions, *module.globals]


def _verified_features(module: Module, target: Target, step: str) -> _Found:
    """Those that the target lacks, found afresh rather than from the shared survey."""
    try:
        verify(module)
    except InvalidIR as error:
        raise InvalidIR(f"after {step}: {error}") from None
    survey, lacking = (
        LazyTable(Contents),
        [each for each in declared_features() if not each.is_allowed(target)],
    )
    return {owner: {each for each in lacking if each.is_in(survey[owner])} for owner in _owners(module)}


def _check_declarations(name: str, before: _Found, after: _Found) -> None:
    done, anywhere = registry()[name], set[Feature]().union(*before.values())
    _forbid(anywhere & {*done.needs_absent}, f"`{name}` cannot run on")
    for owner, found in after.items():
        _forbid(found & {*done.removes}, f"`{name}` left")
        # A new function is a copy, and may have whatever its original had.
        _forbid(found - before.get(owner, anywhere) - {*done.introduces}, f"`{name}` introduced")


def _forbid(found: set[Feature], complaint: str) -> None:
    if found:
        raise InvalidIR(f"{complaint}: {', '.join(sorted(each.name for each in found))}")
