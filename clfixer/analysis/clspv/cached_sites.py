"""Evaluates a division once for each value of its operands, since generators repeat one hundreds of times.

This is only a cache: a site that is spelled otherwise misses it, and is evaluated like any other.
"""

from collections.abc import Hashable, Iterable

from clfixer.analysis.clspv.out_parameters import OutParameterFlow, OutParameterFrame
from clfixer.analysis.dataflow.def_use import DefUse
from clfixer.analysis.dataflow.domain import Observation
from clfixer.analysis.dataflow.engine import Flow
from clfixer.analysis.values.ranges import Range
from clfixer.frontend import Kind, Node, Unit
from clfixer.frontend.prefilter import prefilters_are_on

_LEAVES_AND_WRAPPERS = frozenset({Kind.NAME, Kind.INTEGER, Kind.PAREN, Kind.IMPLICIT})


def optimiser_ranges(unit: Unit, sites: dict[Node, list[Node]]) -> dict[Node, list[Observation[Range]]]:
    """For the expressions listed by function. Those that no kernel reaches are dropped, as clspv does."""
    return _Flow(unit, sites).observe(unit.kernels or unit.functions)


class _Flow(OutParameterFlow):
    def __init__(self, unit: Unit, sites: dict[Node, list[Node]]) -> None:
        super().__init__(unit, _Frame, sites)
        self.originals: dict[Node, tuple[Node, list[Node]]] = {}
        """For a site that repeats an earlier one: that one, and the parameters that both name."""

    def distinct(self, sites: list[Node]) -> Iterable[Node]:
        groups: dict[bytes, list[Node]] = {}
        for site in sites if prefilters_are_on() else ():
            if not site.from_macro:
                groups.setdefault(site.span.text, []).append(site)
        for first, *later in groups.values():
            if later and (parameters := self._parameters(first)):
                self.originals.update(dict.fromkeys(later, (first, parameters)))
        return [site for site in sites if site not in self.originals]

    def _parameters(self, site: Node) -> list[Node]:
        """Those that the site names. Empty unless its text has the same tree all over the function."""
        parts = [part for operand in site.children for part in operand.walk()]
        named = [part.declaration or part for part in parts if part.kind == Kind.NAME]
        is_shadowed = self.unit.analysis(DefUse).is_shadowed
        is_the_same = (
            site.kind == Kind.BINARY
            and self.unit.spellings.plain(site)
            and all(part.kind in _LEAVES_AND_WRAPPERS or part.operator in ("+", "-", "*") for part in parts)
            and all(each.kind == Kind.PARAMETER and not is_shadowed(each) for each in named)
        )
        return named if is_the_same else []


class _Frame(OutParameterFrame):
    flow: _Flow

    def __init__(self, flow: Flow[Range], function: Node, arguments: tuple[Range, ...]) -> None:
        super().__init__(flow, function, arguments)
        self._cache: dict[Hashable, Observation[Range]] = {}

    def binary(self, node: Node) -> Observation[Range]:
        if node not in self.flow.originals or self.keys_by_variable:
            return super().binary(node)
        original, parameters = self.flow.originals[node]
        key = original, *map(self.state.get, parameters)
        if key not in self._cache:
            self._cache[key] = super().binary(original)
        value, operands = self._cache[key]
        return Observation(value._replace(cause=node) if value.cause is original else value, operands)
