"""Proves that a web of 64-bit values computes the same in a 32-bit type.

Addition, multiplication and the bitwise operators get their low 32 bits from the low 32 bits of their
operands, so in an unsigned type those bits stay right however large the values are. Only where a whole value
is used, to divide or compare for instance, must it be shown to fit.
"""

from collections.abc import Iterator
from typing import NamedTuple

from clfixer.analysis.dataflow.domain import Observation
from clfixer.analysis.dataflow.guards import tested_by
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.declarations import is_overloaded
from clfixer.analysis.syntax.effects import is_discarded
from clfixer.analysis.syntax.obstacle import Obstacle
from clfixer.analysis.values import intervals
from clfixer.analysis.values.def_use_webs import Web, is_folded
from clfixer.analysis.values.intervals import Bounds
from clfixer.analysis.values.low_bits import KEEP_LOW_BITS
from clfixer.analysis.values.ranges import INT, UINT, Range
from clfixer.analysis.values.size_width import depends_on_width
from clfixer.analysis.values.value_types import DECLARATIONS, has_size_type, is_wide, typed_by, value_type
from clfixer.frontend import COMPARISONS, LOOPS, Kind, Node, TypeKind, Unit

_GROWING = frozenset({"+", "-", "*", "<<", "-x"})
_SHIFTS = ("<<", ">>")
_DIVISIONS = ("/", "%")
_SHIFT_COUNTS = (0, 31)


class NewType(NamedTuple):
    name: str
    signed: bool
    is_size: bool = False
    """As wide as `size_t`. Where that has 64 bits nothing changes, so the proof need only cover 32."""
    needs_ranges: bool = False
    """Whether the proof rests on what variables hold, and not just on types and constants."""


_NEW_TYPES = (
    NewType("int", True),
    NewType("uint", False),
    NewType("ptrdiff_t", True, is_size=True),
    NewType("size_t", False, is_size=True),
)


Observations = dict[Node, list[Observation[Range]]]


def sites_of(web: Web) -> Iterator[Node]:
    """The expressions whose ranges the proof may ask for."""
    for node in web.members:
        if node.kind not in DECLARATIONS:
            yield node
            if node.operation in _SHIFTS and node not in web.high_halves:
                yield node.children[1]


def shrink(unit: Unit, web: Web, observations: Observations) -> NewType | Obstacle:
    """The type that the web can have, or what stands in the way of the most promising one."""
    obstacle = next(filter(None, (_fixed_width(unit, web, node) for node in web.members)), None)
    if obstacle:
        return obstacle
    signs = {value_type(node.written).scalar.signed for node in web.members if is_source(web, node)}
    for new_type in _NEW_TYPES:
        if (new_type.signed and False in signs) or (new_type.is_size and unit.size_t_bits != 32):
            continue
        # Where size_t has 64 bits, `long` to `size_t` changes the sign, and so the result of a comparison.
        for_both_widths = not new_type.is_size or not signs <= {new_type.signed}
        proof = _Proof(web, observations, new_type, for_both_widths)
        if (obstacle := next(proof.obstacles(), None)) is None:
            return new_type._replace(needs_ranges=proof.needs_ranges)
    assert obstacle
    return obstacle


def is_source(web: Web, node: Node) -> bool:
    """Whether the node's own text makes it 64 bits wide."""
    if node.kind in DECLARATIONS or node in web.high_halves:
        return True
    return is_wide(node.written.type) and (is_folded(node) or node.kind == Kind.CAST)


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
        return None
    if is_folded(node) or node in web.high_halves:
        return None
    if kind in (Kind.CAST, Kind.IMPLICIT):
        is_integer = node.operand.type.integer_bits
        return None if is_integer else Obstacle("it comes from a value that is no integer", node)
    if kind == Kind.CALL and (not node.declaration or not node.declaration.body):
        is_choice = node.name in ("min", "max", "clamp") and typed_by(node)
        return None if is_choice else Obstacle(f"`{node.name}` works on all 64 bits", node)
    is_local = kind == Kind.NAME and node.declaration and node.declaration.owner
    if is_local or kind == Kind.CALL or typed_by(node):
        return None
    return Obstacle("it is in memory" if kind != Kind.REINTERPRET else "its bytes are reinterpreted", node)


class _Proof:
    """The web with every source given one new type, and the other types as C then derives them."""

    def __init__(self, web: Web, seen: Observations, new_type: NewType, for_both_widths: bool) -> None:
        self._web = web
        self._members = set(web.members)
        self._ranges = {site: [each.value for each in seen.get(site, ())] for site in sites_of(web)}
        """Empty for a site that is never reached."""
        self._type = new_type
        self._for_both_widths = for_both_widths
        self._signs: dict[Node, bool] = {}
        self.needs_ranges = False

    def obstacles(self) -> Iterator[Obstacle]:
        for node in self._web.members:
            if node.kind not in DECLARATIONS:
                if node not in self._web.high_halves and not is_folded(node):
                    yield from self._computed(node)
                if node.parent and not is_discarded(node) and not self._is_passed_on(node, node.parent):
                    yield from self._used(node, node.parent)

    def _is_signed(self, node: Node) -> bool:
        node = node.written
        if not is_wide(node.type):
            return node.type.signed or node.type.integer_bits < 32
        if node not in self._signs:
            operands = [] if is_source(self._web, node) else typed_by(node)
            self._signs[node] = all(map(self._is_signed, operands)) if operands else self._type.signed
        return self._signs[node]

    def _values(self, node: Node) -> list[Range]:
        self.needs_ranges |= node in self._ranges and (node.constant is None or not self._ranges[node])
        return self._ranges.get(node, [Range(node.type.limits)])

    def _fits(self, node: Node, limits: Bounds) -> bool:
        return all(
            intervals.within(value.bounds, limits) and not (self._for_both_widths and depends_on_width(value))
            for value in self._values(node)
        )

    def _may_be(self, node: Node, number: int) -> bool:
        return any(intervals.within((number, number), value.bounds) for value in self._values(node))

    def _must_fit(self, use: Node, operands: list[Node], what: str) -> Iterator[Obstacle]:
        """For a use that needs all bits: each operand must fit the type that they are converted to."""
        limits = INT if all(map(self._is_signed, operands)) else UINT
        if not all(self._fits(operand, limits) for operand in operands):
            yield Obstacle(f"{what} needs the whole value, which may not fit in 32 bits", use)

    def _computed(self, node: Node) -> Iterator[Obstacle]:
        operation = node.operation
        if node.kind == Kind.ASSIGN and node.operand.type.float_bits:
            yield Obstacle("it is computed in floating point", node)
        if node.kind in (Kind.IMPLICIT, Kind.CAST) and not self._type.is_size and has_size_type(node.operand):
            yield Obstacle("it holds a `size_t`", node)
        if operation in _SHIFTS and not self._fits(node.children[1], _SHIFT_COUNTS):
            yield Obstacle("this may shift by 32 bits or more", node)
        if operation in _DIVISIONS:
            yield from self._division(node)
        elif operation == ">>":
            yield from self._must_fit(node, node.children[:1], f"`{node.operator}`")
        elif operation in _GROWING:
            yield from self._overflow(node)
        elif node.kind == Kind.CALL and typed_by(node):
            yield from self._must_fit(node, node.arguments, f"`{node.name}`")
            if len(set(map(self._is_signed, node.arguments))) > 1:
                yield Obstacle(f"`{node.name}` would get arguments of two types", node)

    def _division(self, node: Node) -> Iterator[Obstacle]:
        yield from self._must_fit(node, node.children, f"`{node.operator}`")
        # The quotient of these two overflows, which makes their remainder undefined too.
        if all(map(self._is_signed, node.children)) and all(map(self._may_be, node.children, (INT[0], -1))):
            yield Obstacle("this may not fit in 32 bits", node)

    def _overflow(self, node: Node) -> Iterator[Obstacle]:
        """Signed arithmetic must not overflow in the narrower type, since that is undefined."""
        operands = node.children[: 1 if node.operation == "<<" else 2]
        # The value of `x++` is the one from before the step.
        limits = (INT[0] + 1, INT[1] - 1) if node.operator.startswith("x") else INT
        is_signed = all(map(self._is_signed, operands))
        if is_signed and not (self._fits(node, limits) and all(self._fits(each, INT) for each in operands)):
            yield Obstacle("this may not fit in 32 bits", node)

    def _is_passed_on(self, node: Node, user: Node) -> bool:
        """Whether the value goes to another member, where `_computed` checks it."""
        if user.kind == Kind.VARIABLE:
            return user.initializer is node
        is_argument = user.kind == Kind.CALL and user.declaration and user.declaration.body
        is_operand = user in self._members and node not in tested_by(user)
        return user.kind == Kind.RETURN or bool(is_argument) or is_operand

    def _used(self, node: Node, user: Node) -> Iterator[Obstacle]:
        is_cast = user.kind in (Kind.IMPLICIT, Kind.CAST) and node is user.operand
        is_conversion = is_cast or user.name in ("convert_int", "convert_uint")
        is_integer = user.type.kind == TypeKind.INTEGER
        if is_integer and (user.operation in _SHIFTS or (is_conversion and not user.type.pointer_sized)):
            return  # These take only low bits.
        is_offset = user.type.kind == TypeKind.POINTER and user.operation in ("+", "-")
        if is_offset or user.kind == Kind.SUBSCRIPT or (is_integer and is_conversion):
            if not self._type.is_size:
                yield from self._must_fit(user, [node], "an index")
        elif user.operator in COMPARISONS:
            yield from self._must_fit(user, user.children, "this comparison")
        elif user.kind == Kind.ASSIGN and is_integer:
            yield from self._combined_into(user)
        elif is_conversion or node in tested_by(user):
            yield from self._must_fit(user, [node], "this test" if user.kind in LOOPS else "this use")
        else:
            yield Obstacle("this use depends on its size", user)

    def _combined_into(self, write: Node) -> Iterator[Obstacle]:
        """Check `n op= wide` for a narrower `n`, which the original computes in 64 bits."""
        target, operand = write.children
        if target.type.pointer_sized and not self._type.is_size:
            yield from self._must_fit(write, [operand], "an index")
        if write.operator not in KEEP_LOW_BITS:
            yield from self._division(write)
            if target.type.pointer_sized:
                yield Obstacle("it meets a `size_t`", write)
        elif write.operation in _GROWING and all(map(self._is_signed, write.children)):
            yield Obstacle("this may not fit in 32 bits", write)
