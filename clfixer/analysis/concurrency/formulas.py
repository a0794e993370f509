"""Compiles the arithmetic of a trace to closures, since loops evaluate each expression many times."""

from collections.abc import Callable, Set
from typing import Protocol

from clfixer.analysis.concurrency.launch import Launch
from clfixer.analysis.dataflow.domain import State
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.values.terms import OPERATIONS, UNKNOWN, Term, Terms
from clfixer.frontend.builtins import work_items
from clfixer.frontend.builtins.work_items import Query
from clfixer.frontend.tree import Kind, Node, Type, TypeKind

_CONVERSIONS = frozenset({Kind.IMPLICIT, Kind.CAST, Kind.PAREN})
_FOLLOWED = frozenset({TypeKind.INTEGER, TypeKind.BOOL, TypeKind.POINTER, TypeKind.ARRAY})
_UNARY = frozenset({"!x", "-x", "~x"})


class Context(Protocol):
    state: State[Term]

    def interpret(self, node: Node) -> Term:
        """The value of an expression that is more than arithmetic: it may load, store, branch or call."""


Formula = Term | Callable[[Context], Term]


def is_followed(type: Type) -> bool:
    """Whether a trace keeps values of this type, which can go into an address or a test."""
    return type.kind in _FOLLOWED


def is_local_variable(name: Node) -> bool:
    variable = name.declaration
    return variable is not None and variable.kind == Kind.VARIABLE and variable.type.space == "local"


class Formulas(dict[Node, Formula]):
    """The formula of each expression, made on first use."""

    def __init__(self, terms: Terms, launch: Launch, sites: Set[Node]) -> None:
        self.terms = terms
        self._launch = launch
        self._sites = sites

    def __missing__(self, node: Node) -> Formula:
        formula = None if node in self._sites else self._read(node)
        found = self[node] = formula or (lambda context: context.interpret(node))
        return found

    def _read(self, node: Node) -> Formula | None:
        kind = node.kind
        if kind in _CONVERSIONS and _keeps_value(node):
            return self[node.operand]
        if not is_followed(node.type):
            return None
        if kind == Kind.NAME:
            return self._name(node)
        if kind in (Kind.INTEGER, Kind.SIZEOF):
            return self._constant(node)
        if kind in _CONVERSIONS:
            return self._conversion(node)
        if kind == Kind.BINARY and node.operator in OPERATIONS:
            left, right = node.children
            return self._operation(node.operator, node.type, self[left], self[right])
        if node.operator in _UNARY:
            return self._unary(node)
        builtin = work_items.builtin_of(node)
        if builtin and builtin.query:
            dimension = self[node.arguments[0]] if node.arguments else UNKNOWN
            return self.answer(builtin.query, dimension.constant) if isinstance(dimension, Term) else None
        return None

    def _name(self, name: Node) -> Formula | None:
        variable = name.declaration
        if variable and is_local_variable(name):
            return self.terms.start_of(variable) if name.type.kind == TypeKind.ARRAY else None
        if variable is None or variable.owner is None:
            return self._constant(name)
        return lambda context: context.state.get(variable) or self._constant(name)

    def _constant(self, node: Node) -> Term:
        return UNKNOWN if node.constant is None else self.terms.number(node.constant)

    def _conversion(self, node: Node) -> Formula:
        operand, type = self[node.operand], node.type
        if isinstance(operand, Term):
            return self._converted(operand, type)
        return lambda context: self._converted(operand(context), type)

    def _unary(self, node: Node) -> Formula:
        operand = self[node.operand]
        if node.operator != "!x":
            return self._operation("-", node.type, self.terms.number(-(node.operator == "~x")), operand)
        negation = self.terms.negation
        return negation(operand) if isinstance(operand, Term) else lambda context: negation(operand(context))

    def _operation(self, operator: str, type: Type, left: Formula, right: Formula) -> Formula:
        operate = self.operation_in(operator, type)
        if isinstance(left, Term):
            if isinstance(right, Term):
                return operate(operator, left, right)
            return lambda context: operate(operator, left, right(context))
        if isinstance(right, Term):
            return lambda context: operate(operator, left(context), right)
        return lambda context: operate(operator, left(context), right(context))

    def operation_in(self, operator: str, type: Type) -> Callable[[str, Term, Term], Term]:
        """The function that applies the operator, for a result of this type."""
        if is_pointer(type):
            return lambda operator, left, right: (
                self.moved(right, operator, left, type.element)
                if right.base
                else self.moved(left, operator, right, type.element)
            )
        if not is_followed(type) or operator not in OPERATIONS:
            return lambda operator, left, right: UNKNOWN
        if operator == "-" and not type.signed:
            return lambda operator, left, right: self._converted(
                self.terms.apply(operator, left, right), type
            )
        return self.terms.apply

    def moved(self, address: Term, operator: str, count: Term, element: Type) -> Term:
        if not address.base:
            return UNKNOWN
        terms = self.terms
        return terms.apply(operator, address, terms.apply("*", count, terms.number(element.size)))

    def _converted(self, value: Term, type: Type) -> Term:
        if type.kind == TypeKind.BOOL:
            return self.terms.apply("!=", value, self.terms.zero)
        if type.kind != TypeKind.INTEGER or value.depends_on_host:
            return value
        # Ids are small, so only a change of sign or a small type can wrap them.
        if type.integer_bits >= 32 and value.operator in ("id", "size"):
            return value
        wrap = "signed" if type.signed else "unsigned"
        return self.terms.apply(wrap, value, self.terms.number(type.integer_bits))

    def answer(self, query: str, dimension: int | None) -> Term:
        """An id or a size, in the first work-group of the launch."""
        size = self._launch.extent(dimension)
        if dimension is None or query == Query.SUB_GROUP_SIZE:
            return UNKNOWN
        if query == Query.LAUNCH_SIZE:
            return self.terms.host_value((query, dimension))
        if query == Query.GROUP_SIZE:
            return self.terms.number(size) if size else self.terms.make("size", value=dimension)
        is_zero = query == Query.GROUP_ID or size == 1
        return self.terms.zero if is_zero else self.terms.make("id", value=dimension)


def _keeps_value(conversion: Node) -> bool:
    source, result = conversion.operand.type, conversion.type
    if source.kind == result.kind == TypeKind.INTEGER:
        return result.size > source.size or (result.size == source.size and result.signed == source.signed)
    return conversion.kind == Kind.PAREN or (is_pointer(source) and is_pointer(result))
