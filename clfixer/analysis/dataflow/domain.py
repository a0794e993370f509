"""Says what an analysis must define about its abstract values, and keeps their state for one call."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from functools import reduce
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from clfixer.analysis.syntax.places import root_variable
from clfixer.frontend import Kind, Node, Type

if TYPE_CHECKING:
    from clfixer.analysis.dataflow.engine import Flow
    from clfixer.analysis.dataflow.frame import Frame

V = TypeVar("V", bound=Hashable)
State = dict[Hashable, V]
"""Values by variable. Nothing is known of one that is missing."""


class Observation(NamedTuple, Generic[V]):
    value: V
    operands: tuple[V, ...]
    """Of a binary operator or compound assignment, as they enter the operation."""


class Domain(ABC, Generic[V]):
    def __init__(self, flow: "Flow[V]", function: Node, arguments: tuple[V, ...]) -> None:
        self.flow = flow
        self.function = function
        self.slice = flow.slice(function)
        self.observations: dict[Node, Observation[V]] = {}
        self.callees: dict[Node, Frame[V]] = {}
        self.result: V | None = None
        self.state: State[V] = {}
        self.is_reachable = True
        for parameter, value in zip(function.parameters, arguments, strict=False):
            self.store(parameter, value)

    # What the values are.

    @classmethod
    @abstractmethod
    def inputs(cls, node: Node) -> Iterable[Node]:
        """The children whose values this node's value may depend on."""

    @classmethod
    def distinct(cls, sites: list[Node]) -> Iterable[Node]:
        """The sites whose operands the slice must follow. The others are only reached."""
        return sites

    @classmethod
    def passing(cls, flow: "Flow[V]", call: Node) -> Iterable[Node]:
        """The parts of a call whose values are needed, if the callee leads to a site."""
        return [call]

    @classmethod
    def describes(cls, type: Type) -> bool:
        """Whether it is worth running a function only for a result of this type."""
        return bool(type.integer_bits)

    @classmethod
    @abstractmethod
    def unknown(cls, type: Type) -> V:
        """The top of the lattice: any value of the type."""

    @abstractmethod
    def compute(self, node: Node) -> V:
        """The value of an expression that neither assigns, branches nor calls. It evaluates the children."""

    @abstractmethod
    def operate(self, node: Node, operator: str, type: Type, left: V, right: V) -> V:
        """The result of a binary operator."""

    @abstractmethod
    def update(self, write: Node, old: V, operand: V | None) -> Observation[V]:
        """A compound assignment, or an increment or decrement, which has no operand."""

    @abstractmethod
    def join(self, one: V, other: V) -> V:
        """A value that covers both."""

    @abstractmethod
    def widen(self, key: Hashable, old: V, new: V) -> V:
        """Like `join`, but it reaches a fixed point in a few steps, so that loops end."""

    @abstractmethod
    def assume(self, condition: Node, subject: Node, value: V, operator: str, bound: V | None) -> bool:
        """Record that `subject operator bound` holds, with None for zero; False if it cannot."""

    # Variables.

    def follows(self, variable: Node) -> bool:
        """Whether the state may hold its value: only if the slice sees all that can change it."""
        writes = self.slice.writes.get(variable)
        return (
            writes is not None
            and variable not in self.slice.escaped
            and variable.type.space in ("private", "")
            and not variable.type.volatile
            and (self.slice.is_structured or not writes)
        )

    def store(self, variable: Node, value: V | None) -> None:
        if value is not None and self.follows(variable):
            self.state[variable] = value
        else:
            self.state.pop(variable, None)

    def assign(self, target: Node, value: V) -> None:
        variable = root_variable(target)
        if variable and target.bare.kind == Kind.NAME:
            self.store(variable, value)
        elif variable:
            old = self.state.get(variable)
            self.store(variable, None if old is None else self.join(old, value))

    def snapshot(self) -> State[V] | None:
        """None stands for code that cannot be reached, here and in `resume` and `merge`."""
        return self.state.copy() if self.is_reachable else None

    def resume(self, state: State[V] | None) -> None:
        self.is_reachable = state is not None
        self.state = {} if state is None else state

    def merge(self, *states: State[V] | None) -> State[V] | None:
        reachable = [state for state in states if state is not None]
        return reduce(self.merge_two, reachable) if reachable else None

    def merge_two(self, one: State[V], other: State[V]) -> State[V]:
        return {
            key: value if value is other[key] else self.join(value, other[key])
            for key, value in one.items()
            if key in other
        }
