"""The ranges that LLVM's optimiser finds when clspv runs it: fewer than are true, and some by luck.

This predicts a compiler, so nothing here may be used to prove a fix. `tests/test_narrowed_division.py`
holds each prediction against the real one.
"""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from clfixer.analysis.clspv.inlining import inlining, unrolling
from clfixer.analysis.dataflow.engine import Flow
from clfixer.analysis.dataflow.frame import Observation, State
from clfixer.analysis.syntax.places import is_part, root_variable
from clfixer.analysis.values import intervals
from clfixer.analysis.values.intervals import Bounds
from clfixer.analysis.values.ranges import Range, RangeFrame
from clfixer.frontend import lexer
from clfixer.frontend.tree import COMPARISONS, LOOPS, Kind, Loop, Node, Type, TypeKind

_LANES = "xyzw"
_WRAPPERS = (Kind.PAREN, Kind.IMPLICIT, Kind.CAST, Kind.REINTERPRET)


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


def _doubted(value: Range) -> Range:
    return (
        value
        if value.constant is not None
        else value._replace(form=form_of(value)._replace(is_doubtful=True))
    )


def _text(node: Node) -> bytes:
    """The optimiser keeps one copy of equal expressions, and private aggregates end up in registers."""
    return b"" if node.from_macro else b"".join(node.span.code.split())


class OptimiserFrame(RangeFrame):
    """Besides variables, its state holds expressions such as `p.x` or `a + b`, by their text."""

    def __init__(self, flow: Flow[Range], function: Node, arguments: tuple[Range, ...]) -> None:
        self._texts: dict[bytes, set[bytes]] = {}
        """The expressions that were ever in the state, by each name in them."""
        self._repeats: dict[bytes, Observation[Range]] = {}
        self._definitions: dict[Hashable, Node | None] = {}
        super().__init__(flow, function, arguments)

    @classmethod
    def inputs(cls, node: Node) -> Iterable[Node]:
        if is_part(node) and node.type.integer_bits:
            variable = root_variable(node)
            if variable and variable.type.space == "private":
                return node.children[:1]
        if node.kind in (Kind.INITIALIZERS, Kind.IMPLICIT, Kind.PAREN, Kind.MEMBER) and (
            node.type.kind in (TypeKind.ARRAY, TypeKind.RECORD) or node.operand.type.kind == TypeKind.ARRAY
        ):
            return node.children
        return super().inputs(node)

    @classmethod
    def distinct(cls, sites: list[Node]) -> Iterable[Node]:
        return {site if site.from_macro else site.span.text: site for site in sites}.values()

    # Generated code repeats one division hundreds of times, so the result is kept while the state stays.

    def binary(self, node: Node) -> Observation[Range]:
        relevant = self.slice.relevant
        left, right = node.children
        if node not in self.flow.sites or node.from_macro or left in relevant or right in relevant:
            return self._known(node) or super().binary(node)
        text = node.span.text
        if text not in self._repeats:
            self._repeats[text] = super().binary(node)
        return self._repeats[text]

    def resume(self, state: State[Range] | None) -> None:
        self._repeats = {}
        super().resume(state)

    def store(self, variable: Node, value: Range | None) -> None:
        self._repeats = {}
        for text in self._texts.get(variable.name.encode(), ()) if self._texts else ():
            self.state.pop(text, None)
        super().store(variable, value)

    # Expressions in the state.

    def remember(self, text: bytes, value: Range) -> None:
        if text:
            self._repeats = {}
            self.state[text] = value
            for word in lexer.WORD.findall(text):
                self._texts.setdefault(word, set()).add(text)

    def _known(self, node: Node) -> Observation[Range] | None:
        if not self._texts or node in self.slice.relevant:
            return None
        value = self.state.get(_text(node))
        return Observation(value, ()) if value else None

    def assign(self, target: Node, value: Range) -> None:
        part = target.bare
        variable = root_variable(part)
        if not variable or part.kind == Kind.NAME:
            super().assign(target, value)
        elif variable.type.kind == TypeKind.VECTOR:
            is_one_lane = part.kind == Kind.SWIZZLE and part.type.kind != TypeKind.VECTOR
            texts = (f"{variable.name}.{lane}".encode() for lane in _LANES if is_one_lane)
            lanes: State[Range] = {text: self.state[text] for text in texts if text in self.state}
            super().assign(target, value)
            self.state.update(lanes)
        if variable and part.kind != Kind.NAME and variable.type.space == "private":
            self.remember(_text(part), value)

    def declare(self, variable: Node) -> None:
        super().declare(variable)
        parts = variable.initializer.bare if variable.initializer else None
        parts = parts.operand if parts and parts.kind == Kind.COMPOUND_LITERAL else parts
        if parts and parts.kind == Kind.INITIALIZERS:
            for selector, part in zip(_selectors(variable.type), parts.children, strict=False):
                if part.type.kind not in (TypeKind.INTEGER, TypeKind.FLOAT) or part in self.slice.writing:
                    break
                self.remember((variable.name + selector).encode(), self.evaluate(part))

    def _definition(self, key: Hashable) -> Node | None:
        """The arithmetic that a variable stands for wherever it is used."""
        if key not in self._definitions:
            self._definitions[key] = self._read_definition(key)
        return self._definitions[key]

    def _read_definition(self, key: Hashable) -> Node | None:
        writes = self.slice.writes
        value = key.initializer if isinstance(key, Node) and writes.get(key) == [] else None
        if not value or value in self.slice.relevant or not value.type.integer_bits:
            return None
        for part in value.walk():
            variable = part.declaration if part.kind == Kind.NAME else None
            if not _is_arithmetic(part) or (variable and variable.owner and writes.get(variable) != []):
                return None
        return value

    def restrict(self, condition: Node, subject: Node, bounds: Bounds, bound: Range | None) -> None:
        # To the optimiser a copy is the same value, so a guard on either holds for both.
        self._restrict(condition, subject, bounds, bound)
        while (value := self._definition(subject.declaration)) and (source := _copied(value)):
            if not intervals.within(bounds, source.type.limits):
                break
            subject = source
            self._restrict(condition, subject, bounds, bound)
        for key, old in list(self.state.items()):
            if old.constant is None and (value := self._definition(key)):
                new = self.evaluate(value)
                if new.bounds != old.bounds and intervals.within(new.bounds, old.bounds):
                    # Other arithmetic gains from the guard only if it is moved under it.
                    self.state[key] = new if _copied(value) else _doubted(new)
                    self._repeats = {}

    def _restrict(self, condition: Node, subject: Node, bounds: Bounds, bound: Range | None) -> None:
        self._repeats = {}
        in_loop = condition.user is not None and condition.user.kind in LOOPS
        is_doubtful = bound is not None and bound.constant is None and not in_loop
        variable = subject.declaration if subject.kind == Kind.NAME else None
        if variable is None:
            self.remember(_text(subject), Range(bounds, condition, DOUBTFUL if is_doubtful else None))
            if (inner := _undone(subject, bounds)) and intervals.within(inner, subject.type.limits):
                self._restrict(condition, subject.children[0].bare, inner, bound)
            return
        super().restrict(condition, subject, bounds, bound)
        if is_doubtful and variable in self.state:
            self.state[variable] = _doubted(self.state[variable])

    def branch(self, node: Node) -> tuple[State[Range] | None, State[Range] | None]:
        if node not in self.slice.relevant and node.bare.operator in ("&", "|") and _is_test(node):
            return self.branch_on_two(node.bare)
        # A flag that holds a comparison stands for it.
        flag = node.bare.declaration if node.bare.kind == Kind.NAME else None
        if flag and flag.initializer and self.slice.writes.get(flag) == []:
            test = flag.initializer.bare
            test = test.children[0].bare if _is_one_or_zero(test) else test
            if test.operator in COMPARISONS and test not in self.slice.relevant:
                return super().branch(test)
        return super().branch(node)

    # Values.

    def compute(self, node: Node) -> Range:
        kind = node.kind
        if kind in (Kind.MEMBER, Kind.SUBSCRIPT, Kind.SWIZZLE, Kind.CALL) and (known := self._known(node)):
            return known.value
        if kind == Kind.REINTERPRET and node.type.integer_bits == node.operand.type.integer_bits != 0:
            return self.converted(node, self.evaluate(node.operand), node.operand.type)
        value = super().compute(node)
        is_splat = kind == Kind.CAST and node.type.kind == TypeKind.VECTOR != node.operand.type.kind
        return _doubted(value) if is_splat else value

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
        if operator == "%" and constant and form_of(left)[2:4] == (constant, 0):
            return Range((0, 0))
        value = super().calculate(node, operator, limits, left, right)
        if value.constant is not None or value.bounds == limits:
            return value
        one, other = form_of(left), form_of(right)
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
        tested = {_text(side.bare) for side in condition.bare.children}
        if before is not None and condition.bare.operator in COMPARISONS:
            # A clamp becomes a select, whose condition LLVM does not apply to its arms.
            for arm in arms:
                if arm.bare.kind == Kind.NAME and _text(arm.bare) in tested:
                    value = self.join(value, before.get(arm.bare.declaration) or self.unknown(arm.type))
        return value

    def passed(self, call: Node, callee: Node, arguments: tuple[Range, ...]) -> tuple[Range, ...]:
        certainty = inlining(callee, self.flow.calls)
        if certainty == "yes":
            return arguments
        if certainty == "no" and callee.storage != "static":
            return tuple(self.unknown(argument.type) for argument in call.arguments)
        return tuple(map(_doubted, arguments))

    def entered(self, node: Node, loop: Loop, entry: State[Range]) -> None:
        test = loop.condition.bare if loop.condition else None
        for variable, (step, *_) in self.slice.writes_in.get(node, {}).items():
            first, now = entry.get(variable), self.state.get(variable)
            if not now or now.constant is not None:
                continue
            certainty = "no"
            is_fixed = first and (first.constant is not None or form_of(first).is_unrolled)
            if is_fixed and self._has_fixed_end(loop):
                certainty = unrolling(node, loop, step, now.bounds, self.flow.calls)
            # LLVM is sure only of a bound that the loop's own test sets on a rising counter.
            is_tested = now.cause is test and "-" not in step.operator and step.operator not in ("/=", ">>=")
            self._repeats = {}
            self.state[variable] = now._replace(
                form=Form(certainty == "maybe" or not is_tested, certainty == "yes")
            )

    def _has_fixed_end(self, loop: Loop) -> bool:
        test = loop.condition.bare if loop.condition else None
        if not test or test.operator not in COMPARISONS or test in self.slice.writing:
            return False
        values = [self.evaluate(side) for side in test.children]
        return any(value.constant is not None or form_of(value).is_unrolled for value in values)


def _selectors(type: Type) -> Iterable[str]:
    """What follows a variable's name to pick each part that its initialiser lists."""
    if type.kind == TypeKind.ARRAY:
        return (f"[{index}]" for index in range(type.count))
    return (
        f".{name}" for name in (_LANES if type.kind == TypeKind.VECTOR else (f.name for f in type.fields))
    )


def _is_arithmetic(node: Node) -> bool:
    if node.kind == Kind.CALL:
        return node.name.startswith("get_")
    return node.kind in (*_WRAPPERS, Kind.NAME, Kind.INTEGER, Kind.BINARY) and node.operator not in (
        "&&",
        "||",
    )


def _copied(value: Node) -> Node | None:
    """The variable or work-item query whose bits these are."""
    while value.kind in _WRAPPERS and value.operand.type.integer_bits == value.type.integer_bits:
        value = value.operand
    return value if value.kind in (Kind.NAME, Kind.CALL) else None


def _is_test(node: Node) -> bool:
    """Whether it is a comparison of scalars, or several joined by `&` and `|`."""
    node = node.bare
    if node.operator in ("&", "|"):
        return all(map(_is_test, node.children))
    return node.operator in COMPARISONS and node.type.kind != TypeKind.VECTOR


def _undone(node: Node, bounds: Bounds) -> Bounds | None:
    """The range of `x`, given that of `x + 5`, `x - 5`, `x / 5` or `x >> 5`."""
    constant = node.children[1].constant if node.kind == Kind.BINARY else None
    if constant is None:
        return None
    if node.operator in ("+", "-"):
        return intervals.OPERATIONS["-" if node.operator == "+" else "+"](bounds, (constant, constant))
    scale = {"/": constant, ">>": 1 << constant % 32}.get(node.operator, 0)
    return (bounds[0] * scale, (bounds[1] + 1) * scale - 1) if scale > 0 and not node.type.signed else None


def _is_one_or_zero(node: Node) -> bool:
    return node.kind == Kind.CONDITIONAL and [arm.constant for arm in node.children[1:]] == [1, 0]
