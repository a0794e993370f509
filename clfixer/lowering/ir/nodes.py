"""The tree that passes rewrite and the printer writes. It has no macros, typedefs, brackets or loads.

Nodes never change, so trees may share them. Variables, records and functions do change in place.
`verifier.py` checks what the constructors here cannot: the types of operands, scopes and places.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import ClassVar, Final, Self

from clfixer.frontend import COMPARISONS, CodeFile
from clfixer.lowering.ir.types import INT, VOID, Field, Type

TESTS = COMPARISONS | {"&&", "||", "!x"}
"""The operators whose result is a truth value."""


class Unsupported(Exception):
    """A construct that cannot be printed or lowered. The code is then left alone."""


@dataclass(eq=False)
class Variable:
    name: str
    type: Type
    space: str = "private"
    qualifiers: str = ""
    storage: str = ""
    attributes: str = ""
    constant: int | None = None
    """The value of a `const` integer."""


class Code:
    """A statement or an expression. An expression can stand where a statement can."""

    arity: ClassVar[tuple[int, ...] | None] = (1,)
    """How many children it may have; None for any number."""
    statement_slots: ClassVar[tuple[int, ...]] = ()
    """The children whose value is unused, and which may therefore be statements."""
    condition_slot: ClassVar[int | None] = None
    """The child that is compared with zero."""
    line = 0
    """Where a statement stood in the source; 0 for one that a pass made."""

    def __init__(self, type: Type, *children: "Code") -> None:
        self.type: Final = type
        self.children: Final = children

    def but(
        self, *, type: Type | None = None, children: Iterable["Code"] | None = None, line: int | None = None
    ) -> Self:
        """A copy with these changes."""
        copy = object.__new__(self.__class__)
        copy.__dict__ = fields = self.__dict__.copy()
        if type is not None:
            fields["type"] = type
        if children is not None:
            fields["children"] = tuple(children)
        if line is not None:
            fields["line"] = line
        return copy

    def mapped(self, change: Callable[["Code"], "Code"]) -> Self:
        """With each child changed. The same node if none is."""
        children = self.children and tuple(map(change, self.children))
        return self if children == self.children else self.but(children=children)

    @property
    def operand(self) -> "Code":
        return self.children[0]

    @property
    def is_pure(self) -> bool:
        return not any(isinstance(each, (Write, Call, StatementValue)) for each in self.walk())

    @property
    def is_place(self) -> bool:
        """Whether this is an lvalue."""
        return self.operand.is_place if self.is_part else isinstance(self, (Name, Subscript, Dereference))

    @property
    def is_part(self) -> bool:
        """Whether this selects a member or lanes of its operand."""
        return isinstance(self, (Member, Swizzle)) or self.is_lane

    @property
    def is_lane(self) -> bool:
        """Whether this is `v[i]` on a vector."""
        return isinstance(self, Subscript) and self.operand.type.is_vector

    @property
    def space(self) -> str:
        """The address space of a place."""
        if isinstance(self, Name):
            return self.variable.space
        return self.operand.type.space if self.operand.type.is_pointer else self.operand.space

    def walk(self) -> Iterator["Code"]:
        """This node and all below it, in the order of the text."""
        pending = [self]
        while pending:
            code = pending.pop()
            yield code
            if code.children:
                pending += code.children[::-1]


class Leaf(Code):
    arity = (0,)


class Integer(Leaf):
    def __init__(self, type: Type, value: int) -> None:
        super().__init__(type)
        self.value: Final = value


class Float(Leaf):
    def __init__(self, type: Type, value: float) -> None:
        super().__init__(type)
        self.value: Final = value


class String(Leaf):
    def __init__(self, type: Type, spelling: str) -> None:
        super().__init__(type)
        self.spelling: Final = spelling


class Name(Leaf):
    def __init__(self, variable: Variable) -> None:
        super().__init__(variable.type)
        self.variable: Final = variable


class OpaqueZero(Name):
    """A use of `Function.zero`."""


class SizeOf(Leaf):
    """`sizeof(size_t)`. All other sizes are folded."""


class Operation(Code):
    def __init__(self, type: Type, operator: str, *operands: Code) -> None:
        super().__init__(type, *operands)
        self.operator: Final = operator


class Unary(Operation):
    """`+x`, `-x`, `~x` or `!x`."""


class Binary(Operation):
    """Arithmetic, a comparison, `&&` or `||`."""

    arity = (2,)


class Write(Operation):
    """Stores to its first child."""


class Assign(Write):
    """`=`, `+=` and so on."""

    arity = (2,)


class Step(Write):
    """`++x`, `--x`, `x++` or `x--`."""


class Comma(Code):
    arity = (2,)


class Conditional(Code):
    arity, condition_slot = (3,), 0


class Address(Code):
    """`&x`."""


class Dereference(Code):
    """`*x`."""


class Subscript(Code):
    """A pointer or vector, then the index."""

    arity = (2,)


class Member(Code):
    """`p->x` is the member of a `Dereference`."""

    def __init__(self, record: Code, field: Field) -> None:
        super().__init__(field.type, record)
        self.field: Final = field


class Swizzle(Code):
    def __init__(self, type: Type, vector: Code, lanes: tuple[int, ...]) -> None:
        super().__init__(type, vector)
        self.lanes: Final = lanes


class Conversion(Code):
    """Between scalars or pointers, from an array to a pointer, or from a scalar to a vector."""


class Cast(Conversion):
    """A conversion that is printed."""


class UnalignedCast(Cast):
    """To a pointer that has only its operand's alignment, such as one to a union's member."""


class Implicit(Conversion):
    """A conversion that the context implies."""


class NonNull(Code):
    """A buffer argument as a condition: whether the host passed a buffer."""


class Reinterpret(Code):
    """`as_T(x)`."""


class Call(Code):
    """The children are the arguments."""

    arity = None


class FunctionCall(Call):
    def __init__(self, type: Type, function: "Function", *arguments: Code) -> None:
        super().__init__(type, *arguments)
        self.function: Final = function


class BuiltinCall(Call):
    """Of a built-in, or of a helper in `printer/helpers/`."""

    def __init__(self, type: Type, name: str, *arguments: Code) -> None:
        super().__init__(type, *arguments)
        self.name: Final = name


class FreshZero(BuiltinCall):
    """`mul_hi(0, n)`. clspv cannot see that it is 0, or equals one with another `n`. The driver folds it."""

    def __init__(self, number: int) -> None:
        super().__init__(INT, "mul_hi", Integer(INT, 0), Integer(INT, number))


class VectorLiteral(Code):
    """The children are scalars and shorter vectors."""

    arity = None


class BracedVector(VectorLiteral):
    """`{a, b}` as an initialiser, for which clang makes no temporary."""


class CompoundLiteral(Code):
    """Of a struct, union or array. The child is its initialiser."""


class Initializers(Code):
    """Fully braced. Members that have no child are zero."""

    arity: ClassVar[tuple[int, ...] | None] = None

    def __init__(self, type: Type, *children: Code, positions: Sequence[int] = ()) -> None:
        super().__init__(type, *children)
        self._positions: Final = positions

    def listed(self) -> Iterator[tuple[int, Code]]:
        """Each child with the number of its member. Only an array may skip some."""
        return zip(self._positions or count(), self.children, strict=False)


class UnionInitializer(Initializers):
    arity = (1,)

    def __init__(self, type: Type, field: Field, value: Code) -> None:
        super().__init__(type, value)
        self.field: Final = field


class StatementValue(Code):
    """`({ ... })`. The child is the block."""

    statement_slots = (0,)


class Definition(Code):
    """One variable of a declaration, and its initialiser if it has one."""

    arity = (0, 1)

    def __init__(self, variable: Variable, *initializer: Code) -> None:
        super().__init__(variable.type, *initializer)
        self.variable: Final = variable


class Statement(Code):
    arity: ClassVar[tuple[int, ...] | None] = (0,)

    def __init__(self, *children: Code) -> None:
        super().__init__(VOID, *children)


class Sequential(Statement):
    """All its children are statements, which run in order."""

    arity = None


class Block(Sequential):
    """Opens a scope."""


class Declaration(Sequential):
    """Definitions, and the statements that passes put between them. It opens no scope."""


class If(Statement):
    arity, condition_slot, statement_slots = (2, 3), 0, (1, 2)


class Loop(Statement):
    def __init__(self, *children: Code, hint: str = "") -> None:
        super().__init__(*children)
        self.hint: Final = hint
        """Pragmas and attributes, as they are printed before the loop."""

    @property
    def body(self) -> Code:
        return self.children[self.statement_slots[-1]]


class For(Loop):
    """Start, condition, step and body. Those that are left out are `Empty`."""

    arity, condition_slot, statement_slots = (4,), 1, (0, 2, 3)


class While(Loop):
    arity, condition_slot, statement_slots = (2,), 0, (1,)


class Do(Loop):
    arity, condition_slot, statement_slots = (2,), 1, (0,)


class Switch(Statement):
    arity, statement_slots = (2,), (1,)


class Case(Statement):
    arity, statement_slots = (2,), (1,)


class Default(Statement):
    arity, statement_slots = (1,), (0,)


class Label(Statement):
    arity, statement_slots = (1,), (0,)

    def __init__(self, name: str, statement: Code) -> None:
        super().__init__(statement)
        self.name: Final = name


class Goto(Statement):
    def __init__(self, label: str) -> None:
        super().__init__()
        self.label: Final = label


class Break(Statement):
    """`break;`"""


class Continue(Statement):
    """`continue;`"""


class Return(Statement):
    arity = (0, 1)


class Empty(Statement):
    """`;`"""


class Pragma(Statement):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.text: Final = text


EMPTY = Empty()


@dataclass(eq=False)
class Function:
    name: str
    result: Type
    parameters: list[Variable]
    body: Code
    """`EMPTY` for a function that another program defines."""
    file: CodeFile
    line: int
    is_kernel: bool = False
    specifiers: str = ""
    attributes: list[str] = field(default_factory=list)
    zero: Variable | None = None
    """A 0 that the optimiser cannot see, once a pass has asked for it. The printer declares it."""

    @property
    def signature(self) -> list[Type]:
        """The type of the result, then those of the parameters."""
        return [self.result, *(each.type for each in self.parameters)]

    def inline_always(self) -> None:
        replaced = ("noinline", "optnone", "always_inline")
        self.attributes = [each for each in self.attributes if each not in replaced]
        self.attributes.append("always_inline")


@dataclass(eq=False)
class Global:
    declaration: Definition
    file: CodeFile
    line: int


@dataclass(eq=False)
class Module:
    functions: list[Function] = field(default_factory=list)
    """Each comes after those that it calls."""
    globals: list[Global] = field(default_factory=list)
    assumptions: set[str] = field(default_factory=set)
    numbers: Iterator[int] = field(default_factory=lambda: count(1))
    """Unused numbers, which keep opaque zeros apart."""
    added_arguments: dict[str, dict[int, int]] = field(default_factory=dict)
    """By kernel and the position of a host's argument, the position of the one that was added for it."""
    has_null_flags: bool = False
    """Whether each test of a buffer for null reads such an argument, and not the pointer."""
    helper_kernels: set[str] = field(default_factory=set)
    """Those in `printer/helpers/` that the host must be able to launch."""

    def add_argument(self, kernel: Function, position: int, added: Variable) -> None:
        self.added_arguments.setdefault(kernel.name, {})[position] = len(kernel.parameters)
        kernel.parameters.append(added)
