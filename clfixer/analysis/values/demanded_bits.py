"""Proves that a web of 64-bit values computes the same in a 32-bit type.

Addition, multiplication and the bitwise operators get their low 32 bits from the low 32 bits of their
operands, so in an unsigned type those bits stay right however large the values are. Only where a whole value
is used, to divide or compare for instance, must it be shown to fit.
"""

from collections.abc import Iterator
from typing import NamedTuple

from clfixer.analysis.dataflow.domain import Observation
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.declarations import is_overloaded
from clfixer.analysis.values import intervals
from clfixer.analysis.values.def_use_webs import DECLARATIONS, Web, is_folded, is_wide
from clfixer.analysis.values.intervals import Bounds
from clfixer.analysis.values.low_bits import KEEP_LOW_BITS
from clfixer.analysis.values.ranges import INT, UINT, Range
from clfixer.analysis.values.size_width import depends_on_width, has_size_type, typed_by
from clfixer.frontend.tree import COMPARISONS, Kind, Node, TypeKind
from clfixer.frontend.unit import Unit

_GROWING = frozenset({"+", "-", "*", "<<", "-x"})
_NEEDS_WHOLE_OPERANDS = frozenset({"/", "%", ">>"})
_SHIFT_COUNTS = (0, 31)


class NewType(NamedTuple):
    name: str
    signed: bool
    is_size: bool = False
    """As wide as `size_t`. Where that has 64 bits nothing changes, so the proof need only cover 32."""


_NEW_TYPES = (
    NewType("int", True),
    NewType("uint", False),
    NewType("ptrdiff_t", True, is_size=True),
    NewType("size_t", False, is_size=True),
)


class Obstacle(NamedTuple):
    reason: str
    node: Node


Observations = dict[Node, list[Observation[Range]]]


def sites_of(web: Web) -> Iterator[Node]:
    """The expressions whose ranges the proof may ask for."""
    for node in web.members:
        if node.kind not in DECLARATIONS:
            yield node
            if node.operator.rstrip("=") in ("<<", ">>") and node not in web.high_halves:
                yield node.children[1]


def shrink(unit: Unit, web: Web, observations: Observations) -> NewType | Obstacle:
    """The type that the web can have, or what stands in the way of the most promising one."""
    obstacle = next(filter(None, (_fixed_width(unit, web, node) for node in web.members)), None)
    if obstacle:
        return obstacle
    for new_type in _NEW_TYPES:
        if new_type.signed and not all(
            _value_type_signed(node) for node in web.members if is_source(web, node)
        ):
            continue
        if new_type.is_size and unit.size_t_bits != 32:
            break
        obstacle = next(_Proof(web, observations, new_type).obstacles(), None)
        if obstacle is None:
            return new_type
    assert obstacle
    return obstacle


def is_source(web: Web, node: Node) -> bool:
    """Whether the node's own text makes it 64 bits wide."""
    if node.kind in DECLARATIONS or node in web.high_halves:
        return True
    return is_wide(node.written.type) and (is_folded(node) or node.kind == Kind.CAST)


def _value_type_signed(node: Node) -> bool:
    return (node.type.element if node.kind == Kind.FUNCTION else node.written.type).scalar.signed


def _may_be(values: list[Range], number: int) -> bool:
    return any(intervals.within((number, number), value.bounds) for value in values)


def _fixed_width(unit: Unit, web: Web, node: Node) -> Obstacle | None:
    """Why the member cannot change its type whatever its values are."""
    kind = node.kind
    if node.type.is_vector:
        return Obstacle("it is a vector", node)
    if kind in DECLARATIONS:
        function = node if kind == Kind.FUNCTION else node.owner
        if kind != Kind.VARIABLE and function and unit.analysis(CallGraph).has_unseen_callers(function):
            who = "the host passes" if function.is_kernel else "code that is not seen here may pass"
            return Obstacle(f"{who} all 8 bytes", node)
        if kind == Kind.PARAMETER and function and is_overloaded(function):
            return Obstacle("its type tells overloads apart", node)
        if kind == Kind.VARIABLE and (node.type.space != "private" or node.storage):
            return Obstacle("it is in memory", node)
        if kind == Kind.VARIABLE and node.parent and not set(node.parent.children) <= set(web.members):
            return Obstacle("it shares its declaration with other types", node)
        if function and any(map(function.span.encloses, unit.skipped)):
            return Obstacle("`#if` hides part of this function", function)
        return None
    if is_folded(node) or node in web.high_halves:
        return None
    if kind in (Kind.CAST, Kind.IMPLICIT):
        is_integer = node.operand.type.integer_bits
        return None if is_integer else Obstacle("it comes from a value that is no integer", node)
    if kind == Kind.CALL and (not node.declaration or not node.declaration.body):
        is_choice = node.name in ("min", "max", "clamp") and typed_by(node)
        return None if is_choice else Obstacle(f"`{node.name}` works on all 64 bits", node)
    if kind == Kind.NAME and not (node.declaration and node.declaration.owner):
        return Obstacle("it is in memory", node)
    if kind in (Kind.NAME, Kind.CALL) or typed_by(node):
        return None
    return Obstacle("it is in memory" if kind != Kind.REINTERPRET else "its bytes are reinterpreted", node)


class _Proof:
    """The web with every source given one new type, and the other types as C then derives them."""

    def __init__(self, web: Web, observations: Observations, new_type: NewType) -> None:
        self._web = web
        self._members = set(web.members)
        self._observations = observations
        self._type = new_type
        self._signs: dict[Node, bool] = {}
        # Where size_t has 64 bits, `long` to `size_t` changes the sign, and so the result of a comparison.
        self._changes_sign = new_type.is_size and any(
            _value_type_signed(node) != new_type.signed for node in web.members if is_source(web, node)
        )

    def obstacles(self) -> Iterator[Obstacle]:
        for node in self._web.members:
            if node.kind not in DECLARATIONS:
                yield from self._computed(node)
                yield from self._used(node)

    def _is_signed(self, node: Node) -> bool:
        if node not in self._signs:
            written = node.written
            if written not in self._members and node not in self._members:
                signed = node.type.signed or node.type.integer_bits < 32
            elif not is_wide(written.type):
                signed = written.type.signed or written.type.integer_bits < 32
            elif is_source(self._web, written) or is_folded(written) or not typed_by(written):
                signed = self._type.signed
            else:
                signed = all(map(self._is_signed, typed_by(written)))
            self._signs[node] = signed
        return self._signs[node]

    def _values(self, node: Node) -> list[Range]:
        return [observation.value for observation in self._observations.get(node, ())]

    def _is_within(self, values: list[Range], limits: Bounds) -> bool:
        must_hold_everywhere = self._changes_sign or not self._type.is_size
        if must_hold_everywhere and any(map(depends_on_width, values)):
            return False
        return all(intervals.within(value.bounds, limits) for value in values)

    def _must_fit(self, use: Node, operands: list[Node], what: str) -> Iterator[Obstacle]:
        """For a use that needs all bits: each operand must fit the type that they are converted to."""
        limits = INT if all(map(self._is_signed, operands)) else UINT
        for operand in operands:
            bounds = operand.type.limits
            is_known = operand in self._members
            if not (
                self._is_within(self._values(operand), limits)
                if is_known
                else intervals.within(bounds, limits)
            ):
                yield Obstacle(f"{what} needs the whole value, which may not fit in 32 bits", use)

    def _computed(self, node: Node) -> Iterator[Obstacle]:
        if node in self._web.high_halves or is_folded(node):
            return
        operation = node.operation
        if node.kind == Kind.ASSIGN and node.operand.type.float_bits:
            yield Obstacle("it is computed in floating point", node)
        if node.kind in (Kind.IMPLICIT, Kind.CAST) and not self._type.is_size and has_size_type(node.operand):
            yield Obstacle("it holds a `size_t`", node)
        if operation in ("<<", ">>") and not self._is_within(self._values(node.children[1]), _SHIFT_COUNTS):
            yield Obstacle("this may shift by 32 bits or more", node)
        if operation in _NEEDS_WHOLE_OPERANDS:
            yield from self._must_fit(
                node, node.children[: 1 if operation == ">>" else 2], f"`{node.operator}`"
            )
        elif node.kind == Kind.CALL and typed_by(node):
            yield from self._must_fit(node, node.arguments, f"`{node.name}`")
            if len({self._is_signed(argument) for argument in node.arguments}) > 1:
                yield Obstacle(f"`{node.name}` would get arguments of two types", node)
        if operation in _GROWING or operation == "/":
            yield from self._overflow(node)
        elif operation == "%" and all(map(self._is_signed, node.children)):
            dividend, divisor = map(self._values, node.children)
            # The quotient of these two overflows, which makes their remainder undefined too.
            if _may_be(dividend, INT[0]) and _may_be(divisor, -1):
                yield Obstacle("this may not fit in 32 bits", node)

    def _overflow(self, node: Node) -> Iterator[Obstacle]:
        """Signed arithmetic must not overflow in the narrower type, since that is undefined."""
        operands = node.children[: 1 if node.operation == "<<" else 2]
        if all(map(self._is_signed, operands)):
            values = self._values(node)
            if node.operator.startswith("x"):  # Its value is the one from before the step.
                values = [each._replace(bounds=(each.bounds[0] - 1, each.bounds[1] + 1)) for each in values]
            is_exact = all(self._is_within(self._values(each), INT) for each in operands)
            if not is_exact or not self._is_within(values, INT):
                yield Obstacle("this may not fit in 32 bits", node)

    def _used(self, node: Node) -> Iterator[Obstacle]:
        user = node.parent
        if user is None or self._is_passed_on(node, user):
            return
        kind, type = user.kind, user.type
        if user.parent and user.parent.kind == Kind.STATEMENT_VALUE:
            kind = Kind.STATEMENT_VALUE
        is_conversion = kind in (Kind.IMPLICIT, Kind.CAST) or user.name in ("convert_int", "convert_uint")
        is_integer = is_conversion and type.kind == TypeKind.INTEGER
        if is_integer and not type.pointer_sized:
            return
        if is_integer or kind == Kind.SUBSCRIPT or (type.kind == TypeKind.POINTER and not is_conversion):
            if not self._type.is_size:
                yield from self._must_fit(user, [node], "an index")
        elif user.operator in COMPARISONS:
            yield from self._must_fit(user, user.children, "this comparison")
        elif kind == Kind.ASSIGN and type.kind == TypeKind.INTEGER:
            yield from self._combined_into(user, node)
        elif user.operation in ("<<", ">>") and type.kind == TypeKind.INTEGER:
            return
        elif is_conversion or kind in (Kind.IF, Kind.CONDITIONAL) or user.operator in ("!x", "&&", "||"):
            yield from self._must_fit(user, [node], "this use")
        elif kind in (Kind.FOR, Kind.WHILE, Kind.DO):
            if not user.loop or user.loop.condition is node:
                yield from self._must_fit(user, [node], "this test")
        elif kind not in (Kind.BLOCK, Kind.LABEL, Kind.DEFAULT, Kind.CASE) and user.operator != ",":
            yield Obstacle("this use depends on its size", user)

    def _is_passed_on(self, node: Node, user: Node) -> bool:
        """Whether the value is unused, or goes to another member, where `_computed` checks it."""
        if user.kind == Kind.IF:
            return user.children[0] is not node
        if user.kind == Kind.CALL and user.declaration and user.declaration.body:
            return True
        if user.kind == Kind.CONDITIONAL and user.children[0] is node:
            return False
        if user.kind == Kind.VARIABLE:
            return user.initializer is node
        return user.kind == Kind.RETURN or user in self._members

    def _combined_into(self, write: Node, operand: Node) -> Iterator[Obstacle]:
        """Check `n op= wide` for a narrower `n`, which the original computes in 64 bits."""
        target, operation = write.children[0], write.operation
        if target.type.pointer_sized and not self._type.is_size:
            yield from self._must_fit(write, [operand], "an index")
        if write.operator not in KEEP_LOW_BITS and operation not in ("<<", ">>"):
            yield from self._must_fit(write, [target, operand], f"`{write.operator}`")
            if target.type.pointer_sized:
                yield Obstacle("it meets a `size_t`", write)
        elif operation in _GROWING and self._is_signed(target) and self._is_signed(operand):
            yield Obstacle("this may not fit in 32 bits", write)
