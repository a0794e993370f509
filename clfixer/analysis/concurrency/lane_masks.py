"""Where a mask with a bit for each lane goes, and where it meets something of 32 bits."""

from clfixer.analysis.concurrency.lanes import Lanes
from clfixer.analysis.syntax.call_graph import CallGraph, is_builtin
from clfixer.analysis.syntax.platforms import Tailoring
from clfixer.frontend import COMPARISONS, Kind, Node, Span, Type, TypeKind, Unit
from clfixer.frontend.builtins import wavefronts
from clfixer.frontend.cpp_facts import is_deduced

_LOW_HALF = (1 << 32) - 1
_HALF_COUNTS = (
    *("__popc", "__ffs", "__clz", "__brev"),
    *("__builtin_popcount", "__builtin_ffs", "__builtin_clz", "__builtin_ctz"),
)
_TESTS = frozenset({Kind.IF, Kind.WHILE, Kind.DO, Kind.FOR, Kind.BLOCK})


class MaskFlow:
    """Follows one mask through its function and its callers, as if all that receives it had 64 bits."""

    def __init__(self, unit: Unit, mask: Node) -> None:
        self._unit = unit
        self._ballots_in = unit.analysis(Lanes).ballots_in
        self.seed = mask
        self._followed: set[Node] = set()
        self.losses: list[Node] = []
        """What cuts it to 32 bits, nearest first."""
        self.variables: list[Node] = []
        self.counts: list[Node] = []
        """Calls of `__popc` and `__ffs`. With the variables, they are what has to be widened."""
        self.obstacles: list[Node] = []
        """What widening would not carry along, or would change on a device with 32 lanes."""
        self.meets_ballot = False
        self._follow(mask, is_whole=True)

    def _follow(self, node: Node, *, is_whole: bool) -> None:
        """`is_whole` is false once the program has picked a part of the mask itself."""
        user = node.parent
        if user and user.operator in COMPARISONS:
            self._compared(_other_operand(user, node).written, user, is_whole)
        elif user is None or user.kind in _TESTS or user.type.kind == TypeKind.BOOL:
            return
        elif user.kind in (Kind.PAREN, Kind.IMPLICIT, Kind.CONDITIONAL):
            if user.kind != Kind.CONDITIONAL or node is not user.children[0]:
                self._follow(user, is_whole=is_whole)
        elif user.kind == Kind.VARIABLE:
            self._held(user, is_whole)
        elif user.kind == Kind.ASSIGN:
            self._assigned(node, user, is_whole)
        elif user.kind == Kind.CALL:
            self._passed(node, user, is_whole)
        elif user.kind == Kind.RETURN and (function := user.function):
            if not self._received(user, function, is_whole) and function not in self._followed:
                self._followed.add(function)
                for call in self._unit.analysis(CallGraph).calls_to[function]:
                    self._follow(call, is_whole=is_whole)
        elif user.kind == Kind.CAST:
            if not self._received(user, user, is_whole):
                self._follow(user, is_whole=is_whole)
        elif user.kind in (Kind.BINARY, Kind.UNARY):
            self._computed(node, user, is_whole)
        else:
            self.obstacles.append(user)

    def _compared(self, other: Node, test: Node, is_whole: bool) -> None:
        if other.constant in (_LOW_HALF, -1) and _is_narrow(other.type):
            self.obstacles.append(test)
            self.losses += [test] * (is_whole and other.constant == _LOW_HALF)

    def _computed(self, node: Node, user: Node, is_whole: bool) -> None:
        operator = user.operator
        other = _other_operand(user, node)
        is_shift = node.bare is self.seed and self.seed.operator == "<<"
        is_low_bits = is_shift and operator == "-" and other.constant == 1  # As in `(1 << lane) - 1`.
        if operator in ("&&", "||", "!x") or (operator == "&" and 0 < (other.constant or 0) <= _LOW_HALF):
            return
        if operator in ("&", "|", "^"):
            self.meets_ballot |= bool(self._ballots_in(other))
            self._follow(user, is_whole=is_whole)
        elif operator == ">>" and node is user.children[0]:
            self._follow(user, is_whole=False)
        elif is_low_bits or (operator in ("~x", "-x", "-") and self._is_masked_again(user)):
            self._follow(user, is_whole=is_whole)
        else:
            # These set bits above the 32 that a narrow device has.
            self.obstacles.append(user)
            self._follow(user, is_whole=is_whole and operator == "~x")

    def _is_masked_again(self, node: Node) -> bool:
        user = node.user
        if user is None or user.operator not in ("&", "&="):
            return False
        other = next(child.bare for child in user.children if child.bare is not node)
        return other.kind in (Kind.NAME, Kind.CALL) and bool(self._ballots_in(other))

    def _assigned(self, node: Node, write: Node, is_whole: bool) -> None:
        place = write.children[0].bare
        if write.operator not in ("=", "&=", "|=", "^=", ">>="):
            self.obstacles.append(write)
        elif node is write.children[0]:
            value = write.children[1]
            if write.operator == "=" and value.constant and not self._ballots_in(value):
                self.obstacles.append(write)
        elif place.kind == Kind.NAME and place.declaration and place.declaration.kind == Kind.VARIABLE:
            self.meets_ballot |= write.operator != "=" and bool(self._ballots_in(place))
            self._held(place.declaration, is_whole)
        else:
            self._received(write, place, is_whole)

    def _passed(self, node: Node, call: Node, is_whole: bool) -> None:
        index = call.children.index(node) - 1
        callee = call.declaration
        if is_builtin(call, _HALF_COUNTS):
            self.losses += [call] * is_whole
            (self.counts if call.name in wavefronts.WIDER else self.obstacles).append(call)
        elif callee and not callee.is_builtin:
            for parameter in callee.parameters[index : index + 1]:
                self._received(call, parameter, is_whole)
            self.obstacles += [call] * (not callee.body)
        elif not (index == 0 and call.name in (*wavefronts.MASKED, *wavefronts.WIDER.values())):
            self.obstacles.append(call)

    def _received(self, receiver: Node, typed: Node, is_whole: bool) -> bool:
        """Whether the mask is cut by the type of a cast, a place, a parameter or a function's result."""
        type, written = typed.type, typed.span
        if typed.kind == Kind.FUNCTION:
            type, written = type.element, written._replace(end=typed.name_span.start)
        is_cut = _is_narrow(type) and not self._adapts(typed, written)
        self.losses += [receiver] * (is_cut and is_whole)
        self.obstacles += [receiver] * (is_cut or not type.integer_bits)
        return is_cut

    def _held(self, variable: Node, is_whole: bool) -> None:
        if variable in self._followed:
            return
        self._followed.add(variable)
        start = variable.parent.span.start if variable.parent else variable.span.start
        head = Span(variable.span.file, start, variable.name_span.start)
        if _is_narrow(variable.type) and not self._adapts(variable, head):
            self.losses += [variable] * is_whole
            self.variables.append(variable)
            is_whole = False
        if variable.owner is None:
            self.obstacles.append(variable)
        for use in self._unit.uses(variable) if variable.owner else ():
            self._follow(use, is_whole=is_whole)

    def _adapts(self, typed: Node, written: Span) -> bool:
        """Whether a type that has 32 bits here may have 64 on a device that needs them."""
        return is_deduced(typed) or self._unit.analysis(Tailoring).decides(written)


def _is_narrow(type: Type) -> bool:
    return type.kind == TypeKind.INTEGER and type.integer_bits <= 32


def _other_operand(operation: Node, one: Node) -> Node:
    return operation.children[-1 if operation.children[0] is one else 0]
