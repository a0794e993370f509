"""Marks the ranges that hold only for this target's `size_t`, since a fix must suit both widths."""

from collections.abc import Hashable

from clfixer.analysis.dataflow.domain import Observation
from clfixer.analysis.dataflow.engine import Flow
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.closure import closure
from clfixer.analysis.values.intervals import Bounds
from clfixer.analysis.values.ranges import Range, RangeFrame
from clfixer.frontend import Kind, Node, Unit

_DEPENDS = "depends on the width of size_t"


def value_ranges(unit: Unit, sites: dict[Node, list[Node]]) -> dict[Node, list[Observation[Range]]]:
    """The ranges of the expressions listed by function. Unseen callers may pass any value."""
    calls = unit.analysis(CallGraph)
    leading = calls.leading_to(sites)
    roots = [each for each in unit.functions if each in leading]
    roots = [each for each in roots if not calls.calls_to[each] or calls.has_unseen_callers(each)]
    return Flow(unit, _Frame, sites).observe(roots)


def depends_on_width(value: Range) -> bool:
    return value.form == _DEPENDS


class _Frame(RangeFrame):
    _saw_size = False
    """Whether a part of the expression being evaluated depends on the width."""
    _tests_size = False
    """Whether the condition being assumed depends on it."""

    def evaluate(self, node: Node) -> Range:
        outer, self._saw_size = self._saw_size, node.type.pointer_sized
        value = super().evaluate(node)
        # The full range of a fixed-width type is right on every device.
        is_read = node.kind in (Kind.NAME, Kind.SUBSCRIPT, Kind.MEMBER)
        is_unknown = is_read and value == self.unknown(node.type)
        depends = node.type.pointer_sized or (not is_unknown and (self._saw_size or depends_on_width(value)))
        self._saw_size = outer or depends
        if depends:
            value = value._replace(form=_DEPENDS)
            if node in self.observations:
                self.observations[node] = self.observations[node]._replace(value=value)
        return value

    def _constant(self, node: Node) -> Range:
        # An enumerator or a table may have its value from a `sizeof`.
        if node.constant is not None:
            self._saw_size |= any(part.type.pointer_sized for part in closure([node], _sources))
        return super()._constant(node)

    def store(self, variable: Node, value: Range | None) -> None:
        unknown = self.unknown(variable.type)
        is_full_range = value and not variable.type.pointer_sized and value.bounds == unknown.bounds
        super().store(variable, unknown if is_full_range else value)

    def update(self, write: Node, old: Range, operand: Range | None) -> Observation[Range]:
        new = super().update(write, old, operand)
        return new._replace(value=_marked(new.value, old, operand))

    def join(self, one: Range, other: Range) -> Range:
        return _marked(super().join(one, other), one, other)

    def widen(self, key: Hashable, old: Range, new: Range) -> Range:
        return _marked(super().widen(key, old, new), old, new)

    def assume(
        self, condition: Node, subject: Node, value: Range, operator: str, bound: Range | None
    ) -> bool:
        self._tests_size = depends_on_width(_marked(value, bound))
        if self._tests_size and not depends_on_width(value):
            return True  # With the other width, this side would be converted otherwise.
        return super().assume(condition, subject, value, operator, bound) or self._tests_size

    def restrict(self, condition: Node, subject: Node, bounds: Bounds, bound: Range | None) -> None:
        super().restrict(condition, subject, bounds, bound)
        if self._tests_size and subject.declaration in self.state:
            self.state[subject.declaration] = self.state[subject.declaration]._replace(form=_DEPENDS)


def _marked(value: Range, *sources: Range | None) -> Range:
    depends = any(each and depends_on_width(each) for each in sources)
    return value._replace(form=_DEPENDS) if depends else value


def _sources(node: Node) -> list[Node]:
    return [node.declaration] if node.kind == Kind.NAME and node.declaration else node.children
