"""Predicts what LLVM's optimiser learns about whole expressions, from guards and from stores to parts.

It keeps one copy of equal expressions and puts private aggregates in registers. So `x + y < 200` bounds a
later `x + y`, and `p.a = x % 25` bounds a later `p.a`.
"""

from collections.abc import Hashable, Iterable
from itertools import count

from clfixer.analysis.clspv.optimiser import DOUBTFUL, OptimiserFrame, doubted
from clfixer.analysis.dataflow.domain import Observation, State
from clfixer.analysis.dataflow.engine import Flow
from clfixer.analysis.syntax.places import is_part, root_variable
from clfixer.analysis.syntax.swizzles import swizzle_lanes
from clfixer.analysis.values import intervals
from clfixer.analysis.values.intervals import Bounds
from clfixer.analysis.values.ranges import Range
from clfixer.core.lazy import LazyTable
from clfixer.frontend import COMPARISONS, LOOPS, Kind, Node, TypeKind

Key = tuple[Hashable, ...]
"""An expression in postfix order, with declarations for names: equal however the expression is spelled."""

_WRAPPERS = (Kind.PAREN, Kind.IMPLICIT, Kind.CAST, Kind.REINTERPRET)
_PART = Kind.SUBSCRIPT
"""Ends the key of an element, a lane or a member, so that `v[0]` and `v.x` are equal."""


class KnownExpressionsFrame(OptimiserFrame):
    """Its state has a `Key` for each such expression, beside the variables."""

    def __init__(self, flow: Flow[Range], function: Node, arguments: tuple[Range, ...]) -> None:
        self._keys = LazyTable(self._key)
        self.keys_by_variable: dict[Hashable, set[Key]] = {}
        """For each variable, the keys to drop from the state when it changes."""
        self._definitions = LazyTable(self._definition)
        flow.unit.scratch.append(vars(self))
        super().__init__(flow, function, arguments)

    @classmethod
    def inputs(cls, node: Node) -> Iterable[Node]:
        if is_part(node) and node.type.integer_bits:
            variable = root_variable(node)
            if variable and variable.type.space == "private":
                return node.children[:1]
        passes_on = node.kind in (Kind.INITIALIZERS, Kind.IMPLICIT, Kind.PAREN, Kind.MEMBER) and node.children
        if passes_on and (node.type.is_aggregate or node.operand.type.kind == TypeKind.ARRAY):
            return node.children
        return super().inputs(node)

    def _key(self, node: Node) -> Key:
        node = node.bare
        kind, children = node.kind, node.children
        if kind in (Kind.INTEGER, Kind.SIZEOF):
            return (node.constant,)
        if kind == Kind.NAME:
            # clang declares a built-in anew for each call.
            return (node.name if node.type.kind == TypeKind.FUNCTION else node.declaration,)
        operands = (item for child in children for item in self._keys[child])
        if kind == Kind.MEMBER:
            return (*operands, node.declaration, _PART)
        if kind == Kind.SWIZZLE:
            return (*operands, *(swizzle_lanes(node) or [node]), _PART)
        if kind in (Kind.UNARY, Kind.BINARY, Kind.CONDITIONAL, Kind.SUBSCRIPT, Kind.CALL):
            return (*operands, node.operator or kind)
        return (*operands, node.type.identity) if kind in (Kind.CAST, Kind.REINTERPRET) else (node,)

    def remember(self, key: Key, value: Range) -> None:
        self.state[key] = value
        for item in key:
            self.keys_by_variable.setdefault(item, set()).add(key)

    def _recalled(self, node: Node) -> Range | None:
        """A node that has a site or a write inside must be run all the same."""
        if not self.keys_by_variable or node in self.slice.relevant:
            return None
        return self.state.get(self._keys[node])

    def binary(self, node: Node) -> Observation[Range]:
        value = self._recalled(node)
        return Observation(value, ()) if value else super().binary(node)

    def compute(self, node: Node) -> Range:
        is_keyed = node.kind in (Kind.MEMBER, Kind.SUBSCRIPT, Kind.SWIZZLE, Kind.CALL)
        return (is_keyed and self._recalled(node)) or super().compute(node)

    # Stores.

    def store(self, variable: Node, value: Range | None) -> None:
        for key in self.keys_by_variable.get(variable, ()):
            self.state.pop(key, None)
        super().store(variable, value)

    def assign(self, target: Node, value: Range) -> None:
        part = target.bare
        variable = root_variable(part)
        if not variable or part.kind == Kind.NAME:
            super().assign(target, value)
            return
        if variable.type.is_vector:
            is_one_lane = part.kind == Kind.SWIZZLE and not part.type.is_vector
            keys = [(variable, lane, _PART) for lane in range(variable.type.count) if is_one_lane]
            lanes: State[Range] = {key: self.state[key] for key in keys if key in self.state}
            super().assign(target, value)
            self.state.update(lanes)
        if variable.type.space == "private":
            self.remember(self._keys[part], value)

    def declare(self, variable: Node) -> None:
        super().declare(variable)
        parts = variable.initializer.bare if variable.initializer else None
        parts = parts.operand if parts and parts.kind == Kind.COMPOUND_LITERAL else parts
        if parts and parts.kind == Kind.INITIALIZERS:
            for selector, part in zip(variable.type.fields or count(), parts.children, strict=False):
                if part.type.kind not in (TypeKind.INTEGER, TypeKind.FLOAT) or part in self.slice.writing:
                    break
                self.remember((variable, selector, _PART), self.evaluate(part))

    # Guards.

    def _definition(self, key: Hashable) -> Node | None:
        """The initialiser of a variable that never changes, if that is arithmetic on others of its kind."""
        writes = self.slice.writes
        value = key.initializer if isinstance(key, Node) and writes.get(key) == [] else None
        if not value or value in self.slice.relevant or not value.type.integer_bits:
            return None
        for part in value.walk():
            variable = part.declaration if part.kind == Kind.NAME else None
            is_unsteady = variable and variable.owner and (variable is key or writes.get(variable) != [])
            if is_unsteady or not _is_arithmetic(part):
                return None
        return value

    def restrict(self, condition: Node, subject: Node, bounds: Bounds, bound: Range | None) -> None:
        # To the optimiser a copy is the same value, so a guard on either holds for both.
        self._restrict(condition, subject, bounds, bound)
        while (value := self._definitions[subject.declaration]) and (source := _copied(value)):
            if not intervals.within(bounds, source.type.limits):
                break
            subject = source
            self._restrict(condition, subject, bounds, bound)
        for key, old in list(self.state.items()):
            if old.constant is None and (value := self._definitions[key]):
                new = self.evaluate(value)
                if new.bounds != old.bounds and intervals.within(new.bounds, old.bounds):
                    # Other arithmetic gains from the guard only if the optimiser moves it under the guard.
                    self.state[key] = new if _copied(value) else doubted(new)

    def _restrict(self, condition: Node, subject: Node, bounds: Bounds, bound: Range | None) -> None:
        in_loop = condition.user is not None and condition.user.kind in LOOPS
        is_doubtful = bound is not None and bound.constant is None and not in_loop
        variable = subject.declaration if subject.kind == Kind.NAME else None
        if variable is None:
            self.remember(self._keys[subject], Range(bounds, condition, DOUBTFUL if is_doubtful else None))
            if (inner := _operand_bounds(subject, bounds)) and intervals.within(inner, subject.type.limits):
                self._restrict(condition, subject.children[0].bare, inner, bound)
            return
        super().restrict(condition, subject, bounds, bound)
        if is_doubtful and variable in self.state:
            self.state[variable] = doubted(self.state[variable])

    def branch(self, node: Node) -> tuple[State[Range] | None, State[Range] | None]:
        if node not in self.slice.relevant and node.bare.operator in ("&", "|") and _is_test(node):
            return self.branch_on_two(node.bare)
        # A flag that holds a comparison stands for it.
        flag = node.bare.declaration if node.bare.kind == Kind.NAME else None
        if flag and flag.initializer and self.slice.writes.get(flag) == []:
            test = flag.initializer.bare
            if test.kind == Kind.CONDITIONAL and [arm.constant for arm in test.children[1:]] == [1, 0]:
                test = test.children[0].bare
            if test.operator in COMPARISONS and test not in self.slice.relevant:
                return super().branch(test)
        return super().branch(node)


def _is_arithmetic(node: Node) -> bool:
    if node.kind == Kind.CALL:
        return node.name.startswith("get_")
    is_branching = node.operator in ("&&", "||")
    return node.kind in (*_WRAPPERS, Kind.NAME, Kind.INTEGER, Kind.BINARY) and not is_branching


def _copied(value: Node) -> Node | None:
    """The variable or work-item query of which the value is a bit-for-bit copy."""
    while value.kind in _WRAPPERS and value.operand.type.integer_bits == value.type.integer_bits:
        value = value.operand
    return value if value.kind in (Kind.NAME, Kind.CALL) else None


def _is_test(node: Node) -> bool:
    """Whether it is a comparison of scalars, or several joined by `&` and `|`."""
    node = node.bare
    if node.operator in ("&", "|"):
        return all(map(_is_test, node.children))
    return node.operator in COMPARISONS and not node.type.is_vector


def _operand_bounds(node: Node, bounds: Bounds) -> Bounds | None:
    """The range of `x`, given that of `x + 5`, `x - 5`, `x / 5` or `x >> 5`."""
    constant = node.children[1].constant if node.kind == Kind.BINARY else None
    if constant is None:
        return None
    if node.operator in ("+", "-"):
        return intervals.OPERATIONS["-" if node.operator == "+" else "+"](bounds, (constant, constant))
    scale = {"/": constant, ">>": 1 << constant % 32}.get(node.operator, 0)
    return (bounds[0] * scale, (bounds[1] + 1) * scale - 1) if scale > 0 and not node.type.signed else None
