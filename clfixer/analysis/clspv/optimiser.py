"""Predicts the ranges that LLVM's optimiser finds when clspv runs it: fewer than are true, some by luck.

No fix may rest on this for its proof. The tests of `narrowed-division` hold it against the real compiler.
"""

from collections.abc import Hashable
from typing import NamedTuple

from clfixer.analysis.clspv.inlining import inlining, unrolling
from clfixer.analysis.dataflow.domain import State
from clfixer.analysis.values.intervals import Bounds
from clfixer.analysis.values.ranges import Range, RangeFrame
from clfixer.frontend import COMPARISONS, Kind, Loop, Node, Type


class Form(NamedTuple):
    """What the optimiser sees in a value besides its range."""

    is_doubtful: bool = False
    """Whether the optimiser finds the range only sometimes."""
    is_unrolled: bool = False
    """A constant in each copy of an unrolled loop's body."""
    factor: int = 1
    offset: int = 0
    """The value is something times `factor`, plus `offset`."""
    undivided: Bounds | None = None
    """For a quotient or a right shift by a constant: the dividend, which a further division merges with."""


PLAIN = Form()
DOUBTFUL = Form(is_doubtful=True)


def form_of(value: Range) -> Form:
    return value.form if isinstance(value.form, Form) else PLAIN


def doubted(value: Range) -> Range:
    if value.constant is not None:
        return value
    return value._replace(form=form_of(value)._replace(is_doubtful=True))


class OptimiserFrame(RangeFrame):
    """Ranges through arithmetic, calls and loops. Each has a `Form`."""

    def compute(self, node: Node) -> Range:
        kind = node.kind
        if kind == Kind.REINTERPRET and node.type.integer_bits == node.operand.type.integer_bits != 0:
            return self.converted(node, self.evaluate(node.operand), node.operand.type)
        value = super().compute(node)
        is_splat = kind == Kind.CAST and node.type.is_vector and not node.operand.type.is_vector
        return doubted(value) if is_splat else value

    def builtin(self, call: Node, arguments: list[Range]) -> Range:
        # clspv replaces these with plain instructions before it optimises. The others stay calls.
        name, limits = call.name, call.type.limits
        if name in ("mul24", "mad24") and len(arguments) > 1:
            product = self.calculate(call, "*", limits, *arguments[:2])
            return self.calculate(call, "+", limits, product, arguments[2]) if arguments[2:] else product
        if name == "select" and len(arguments) == 3:
            return self.join(*arguments[:2])
        if name == "clz":
            return super().builtin(call, arguments)
        if name.startswith("convert_") and "_sat" not in name and len(arguments) == 1:
            return self.converted(call, arguments[0], call.arguments[0].type)
        return Range(limits)

    def operate(self, node: Node, operator: str, type: Type, left: Range, right: Range) -> Range:
        value = super().operate(node, operator, type, left, right)
        if operator in COMPARISONS and form_of(left).is_unrolled and right.constant is not None:
            return value._replace(form=Form(is_unrolled=True))
        return value

    def calculate(self, node: Node, operator: str, limits: Bounds, left: Range, right: Range) -> Range:
        if operator in "+*" and left.constant is not None:
            left, right = right, left
        constant = right.constant
        if constant == (1 if operator in "*/" else 0) and operator not in "%&":
            return left
        if operator == "%" and constant and (form_of(left).factor, form_of(left).offset) == (constant, 0):
            return Range((0, 0))
        value = super().calculate(node, operator, limits, left, right)
        if value.constant is not None or value.bounds == limits:
            return value
        one, other = form_of(left), form_of(right)
        # A mask or a remainder bounds its result even if the range of its operand is lost.
        is_capped = operator in "%&" and constant is not None and value.bounds[1] >= constant - 1
        is_doubtful = one.is_doubtful or other.is_doubtful or (operator == "<<" and constant is None)
        is_doubtful |= operator in "|^" and value.bounds[0] < 0
        form = Form(
            is_doubtful and not is_capped,
            all(form_of(side).is_unrolled or side.constant is not None for side in (left, right)),
        )
        if constant is not None:
            if operator in ("*", "<<"):
                factor = constant if operator == "*" else 1 << constant % 32
                form = form._replace(factor=one.factor * factor, offset=one.offset * factor)
            elif operator == "+":
                form = form._replace(factor=one.factor, offset=one.offset + constant)
            elif operator == "/" or (operator == ">>" and left.bounds[0] >= 0):
                form = form._replace(undivided=one.undivided or left.bounds)
        return value._replace(form=form)

    def join(self, one: Range, other: Range) -> Range:
        joined = super().join(one, other)
        forms = form_of(one), form_of(other)
        if one.bounds == other.bounds and forms[0] == forms[1]:
            return joined._replace(form=one.form)
        # A choice between constants is folded into its arms, and a guard's range rarely outlives the guard.
        guards = [side.cause for side in (one, other) if side.cause and side.cause.operator in COMPARISONS]
        is_doubtful = bool(guards) or None not in (one.constant, other.constant)
        return joined._replace(form=DOUBTFUL if is_doubtful or any(f.is_doubtful for f in forms) else None)

    def widen(self, key: Hashable, old: Range, new: Range) -> Range:
        if new.bounds == old.bounds:
            return old
        return super().widen(key, old, new)._replace(form=None)

    def conditional(self, node: Node) -> Range:
        condition, *arms = node.children
        before = self.snapshot()
        value = super().conditional(node)
        tested = {side.bare.declaration for side in condition.bare.children if side.bare.kind == Kind.NAME}
        if before is not None and condition.bare.operator in COMPARISONS:
            # A clamp becomes a select, whose condition LLVM does not apply to its arms.
            for arm in arms:
                if arm.bare.kind == Kind.NAME and arm.bare.declaration in tested:
                    value = self.join(value, before.get(arm.bare.declaration) or self.unknown(arm.type))
        return value

    def passed(self, call: Node, callee: Node, arguments: tuple[Range, ...]) -> tuple[Range, ...]:
        certainty = inlining(self.flow.unit, callee)
        if certainty == "yes":
            return arguments
        if certainty == "no" and callee.storage != "static":
            return tuple(self.unknown(argument.type) for argument in call.arguments)
        return tuple(map(doubted, arguments))

    def entered(self, node: Node, loop: Loop, entry: State[Range]) -> None:
        test = loop.condition.bare if loop.condition else None
        for variable, (step, *_) in self.slice.writes_in.get(node, {}).items():
            first, now = entry.get(variable), self.state.get(variable)
            if not now or now.constant is not None:
                continue
            certainty = "no"
            is_fixed = first and (first.constant is not None or form_of(first).is_unrolled)
            if is_fixed and self._has_fixed_end(loop):
                certainty = unrolling(self.flow.unit, node, loop, step, now.bounds)
            # LLVM is sure only of a bound that the loop's own test sets on a rising counter.
            is_tested = now.cause is test and "-" not in step.operator and step.operator not in ("/=", ">>=")
            self.state[variable] = now._replace(
                form=Form(certainty == "maybe" or not is_tested, certainty == "yes")
            )

    def _has_fixed_end(self, loop: Loop) -> bool:
        """Whether its test compares with a constant, as full unrolling needs."""
        test = loop.condition.bare if loop.condition else None
        if not test or test.operator not in COMPARISONS or test in self.slice.writing:
            return False
        values = [self.evaluate(side) for side in test.children]
        return any(value.constant is not None or form_of(value).is_unrolled for value in values)
