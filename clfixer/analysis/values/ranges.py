"""Works out ranges that are sure to hold every value of an integer expression. Safe fixes rest on them."""

from collections.abc import Hashable, Iterable
from functools import reduce
from typing import NamedTuple

from clfixer.analysis.dataflow.domain import Observation
from clfixer.analysis.dataflow.engine import Flow
from clfixer.analysis.dataflow.frame import UNEVALUATING, Frame
from clfixer.analysis.syntax.places import is_part
from clfixer.analysis.values import intervals
from clfixer.analysis.values.intervals import Bounds
from clfixer.frontend import COMPARISONS, Kind, Node, Type, TypeKind

INT = (-(1 << 31), (1 << 31) - 1)
UINT = (0, (1 << 32) - 1)
_GROUP_QUERIES = frozenset({"get_local_id", "get_local_size", "get_work_dim"})
# No device has a work-group anywhere near this large.
_GROUP_BOUNDS = (0, 1 << 16)
_CONVERSIONS = frozenset({Kind.IMPLICIT, Kind.CAST})


class Range(NamedTuple):
    """That of a vector covers all its lanes. That of a float or a pointer has no meaning."""

    bounds: Bounds
    cause: Node | None = None
    """The mask, remainder or guard that made the range small."""
    form: Hashable = None
    """What a subclass knows beyond the bounds."""

    @property
    def constant(self) -> int | None:
        low, high = self.bounds
        return low if low == high else None


NO_INTEGER = Range((-(1 << 128), 1 << 128))


def _operation_limits(write: Node) -> Bounds:
    """The limits of the type that a compound assignment or an increment computes in."""
    target = write.children[0].type
    if target.is_vector:
        return target.limits
    if write.kind == Kind.ASSIGN and write.operator not in ("<<=", ">>="):
        return write.children[1].type.limits  # clang has converted the operand to that type.
    return target.limits if target.integer_bits >= 32 else INT


class RangeFrame(Frame[Range]):
    @classmethod
    def inputs(cls, node: Node) -> Iterable[Node]:
        kind = node.kind
        if kind == Kind.CALL:
            return [argument for argument in node.arguments if argument.type.integer_bits]
        if kind == Kind.SIZEOF or not node.type.integer_bits:
            return ()
        if kind in (Kind.SUBSCRIPT, Kind.MEMBER, Kind.SWIZZLE):
            return node.children[:1] if node.children and node.children[0].type.integer_bits else ()
        return [child for child in node.children if child.type.integer_bits]

    @classmethod
    def passing(cls, flow: Flow[Range], call: Node) -> Iterable[Node]:
        callee = call.declaration or call
        pairs = zip(call.arguments, callee.parameters, strict=False)
        inputs = flow.inputs_of(callee)
        return [argument for argument, parameter in pairs if parameter in inputs]

    @classmethod
    def unknown(cls, type: Type) -> Range:
        return Range(type.limits) if type.integer_bits else NO_INTEGER

    def compute(self, node: Node) -> Range:
        kind, type = node.kind, node.type
        if type.integer_bits:
            if kind == Kind.NAME:
                return self.state.get(node.declaration) or self._constant(node)
            if kind in (Kind.INTEGER, Kind.SIZEOF):
                return self._constant(node)
            if kind in (Kind.PAREN, Kind.COMPOUND_LITERAL):
                return self.evaluate(node.operand)
            if kind in _CONVERSIONS:
                return self.converted(node, self.evaluate(node.operand), node.operand.type)
            if node.operator in ("+x", "-x", "~x", "!x"):
                return self._unary(node, self.evaluate(node.operand))
            if kind == Kind.CALL and node.name not in UNEVALUATING:
                return self.builtin(node, [self.evaluate(argument) for argument in node.arguments])
            if kind == Kind.INITIALIZERS:
                return self._lanes(node)
            if is_part(node) and node.children[0].type.is_vector:
                for index in node.children[1:]:
                    self.execute(index)
                return self.evaluate(node.children[0])
        if kind != Kind.SIZEOF:
            self.execute_children(node)
        return self.unknown(type)

    def _constant(self, node: Node) -> Range:
        value = node.constant
        return self.unknown(node.type) if value is None else Range((value, value))

    def _lanes(self, node: Node) -> Range:
        values = [self.evaluate(child) for child in node.children]
        given = sum(child.type.count if child.type.is_vector else 1 for child in node.children)
        lanes = node.type.count if node.type.is_vector else 1
        result = reduce(self.join, values, values[0] if given >= lanes else Range((0, 0)))
        return result if intervals.within(result.bounds, node.type.limits) else self.unknown(node.type)

    def _unary(self, node: Node, value: Range) -> Range:
        if node.operator == "+x":
            return value
        if node.operator == "!x":
            return self.operate(node, "==", node.type, value, Range((0, 0)))
        minuend = 0 if node.operator == "-x" else -1
        return self.operate(node, "-", node.type, Range((minuend, minuend)), value)

    def converted(self, node: Node, value: Range, source: Type) -> Range:
        """The value after conversion to the node's type."""
        limits = node.type.limits
        if source.kind == TypeKind.BOOL and node.type.is_vector:
            return self.unknown(node.type)  # true becomes all ones
        if intervals.within(value.bounds, limits):
            return value
        is_modular = source.integer_bits and node.type.kind != TypeKind.BOOL
        bounds = intervals.wrapped(value.bounds, limits) if is_modular else limits
        return Range(bounds, node if node.type.integer_bits < 32 else None)

    def builtin(self, call: Node, arguments: list[Range]) -> Range:
        name, limits = call.name, call.type.limits
        bounds = [argument.bounds for argument in arguments]
        if name in _GROUP_QUERIES:
            return Range(_GROUP_BOUNDS)
        if name in ("min", "max") and len(bounds) == 2:
            pick = min if name == "min" else max
            return Range((pick(bounds[0][0], bounds[1][0]), pick(bounds[0][1], bounds[1][1])), call)
        if name == "clamp" and len(bounds) == 3:
            return Range((min(bounds[1][0], bounds[2][0]), max(bounds[1][1], bounds[2][1])), call)
        if name == "mul_hi" and (0, 0) in bounds:  # The zero that an earlier fix hid from the optimiser.
            return Range((0, 0))
        if name in ("clz", "ctz", "popcount"):
            return Range((0, call.type.integer_bits), call)
        if name.startswith("convert_") and len(bounds) == 1 and intervals.within(bounds[0], limits):
            return arguments[0]
        return Range(limits)

    def operate(self, node: Node, operator: str, type: Type, left: Range, right: Range) -> Range:
        if operator in COMPARISONS or operator in ("&&", "||"):
            return Range((-1, 0) if type.is_vector else (0, 1))
        if not type.integer_bits or NO_INTEGER.bounds in (left.bounds, right.bounds):
            return self.unknown(type)
        return self.calculate(node, operator, type.limits, left, right)

    def calculate(self, node: Node, operator: str, limits: Bounds, left: Range, right: Range) -> Range:
        other = right.bounds
        if operator in ("<<", ">>"):
            # OpenCL takes a shift count modulo the width.
            other = intervals.wrapped(other, (0, (limits[1] - limits[0]).bit_length() - 1))
        bounds = intervals.OPERATIONS[operator](left.bounds, other)
        if bounds is None:
            return Range(limits)
        if not intervals.within(bounds, limits):
            return Range(intervals.wrapped(bounds, limits))
        was_small = left.cause and intervals.magnitude(left.bounds) < 1 << 16
        shrinks = operator in ("%", "&", ">>", "/") and not was_small
        return Range(bounds, node if shrinks else left.cause or right.cause)

    def update(self, write: Node, old: Range, operand: Range | None) -> Observation[Range]:
        type = write.children[0].type
        if not type.integer_bits or not write.operand.type.integer_bits:
            return Observation(self.unknown(type), ())
        limits = _operation_limits(write)
        left = old if intervals.within(old.bounds, limits) else Range(intervals.wrapped(old.bounds, limits))
        right = operand or Range((1, 1))
        result = self.calculate(write, write.operation, limits, left, right)
        return Observation(self.converted(write, result, type), (left, right))

    def join(self, one: Range, other: Range) -> Range:
        bounds = min(one.bounds[0], other.bounds[0]), max(one.bounds[1], other.bounds[1])
        return Range(bounds, one.cause or other.cause)

    def widen(self, key: Hashable, old: Range, new: Range) -> Range:
        if new.bounds == old.bounds:
            return new
        limits = self.unknown(key.type).bounds if isinstance(key, Node) else NO_INTEGER.bounds
        # Many counters stop at zero or at the limits of 32 bits, so those are tried before the type's own.
        floors = (old.bounds[0], 0, -1, INT[0], limits[0])
        ceilings = (old.bounds[1], INT[1], UINT[1], limits[1])
        low = max((each for each in floors if each <= new.bounds[0]), default=NO_INTEGER.bounds[0])
        high = min((each for each in ceilings if each >= new.bounds[1]), default=NO_INTEGER.bounds[1])
        return new._replace(bounds=(max(low, limits[0]), min(high, limits[1])), cause=None)

    def assume(
        self, condition: Node, subject: Node, value: Range, operator: str, bound: Range | None
    ) -> bool:
        if not subject.type.integer_bits or subject.type.is_vector:
            return True
        bounds = intervals.satisfying(value.bounds, operator, bound.bounds if bound else (0, 0))
        if bounds is None:
            return False
        if bounds != value.bounds:
            self.restrict(condition, _same_value(subject, bounds), bounds, bound)
        return True

    def restrict(self, condition: Node, subject: Node, bounds: Bounds, bound: Range | None) -> None:
        """Record that the expression lies within the bounds."""
        variable = subject.declaration if subject.kind == Kind.NAME else None
        if variable and self.follows(variable):
            old = self.state.get(variable) or self.unknown(variable.type)
            new = intervals.satisfying(old.bounds, "==", bounds)
            if new:
                self.state[variable] = old._replace(bounds=new, cause=condition)


def _same_value(node: Node, bounds: Bounds) -> Node:
    """The innermost expression that has the node's value whenever that is within the bounds."""
    while node.kind == Kind.PAREN or node.kind in _CONVERSIONS:
        inner, outer = node.operand.type, node.type
        if not 0 < inner.integer_bits <= outer.integer_bits:
            break
        # A change of sign keeps only the values that both types have.
        if not intervals.within(inner.limits, outer.limits) and not intervals.within(bounds, inner.limits):
            break
        node = node.operand
    return node
