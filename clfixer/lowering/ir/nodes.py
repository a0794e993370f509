"""The tree that passes rewrite and the printer writes. It has no macros, typedefs or brackets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import STEPS, Kind
from clfixer.lowering.ir.contents import Contents
from clfixer.lowering.ir.types import VOID, Field, Type

PRAGMA = "pragma"
UNION_VIEW = "view"
"""The text of a cast to a union's member, which promises no more alignment than the union has."""
BRACED = "{}"
"""The text of a vector literal that was written as an initialiser, which needs no temporary."""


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
    """A statement or expression, with the kinds and children of `frontend.tree` but for these:

    A `for` has all four children, empty or not. A call has only its arguments. A member's child is the
    record, never a pointer. A vector literal has its parts; other compound literals have initialisers,
    which are positional and fully braced. A declaration may have expressions among its variables. Loads are
    not shown. The only `sizeof` is that of `size_t`. Nodes are shared, so they never change.
    """

    text = ""
    """The operator, label, string, built-in's name, or a loop's pragma."""
    line = 0
    """Of a statement."""
    value: int
    number: float
    lanes: tuple[int, ...]
    variable: Variable
    field: Field
    """Of a member, or of a union's initialisers."""
    function: "Function | None" = None
    """What a call calls, unless it is a built-in or a helper."""

    def __init__(
        self, kind: str, type: Type = VOID, children: Sequence["Code"] = (), **facts: object
    ) -> None:
        self.kind = kind
        self.type = type
        self.children = children
        if facts:
            self.__dict__.update(facts)

    def but(self, **changes: object) -> "Code":
        copy = Code.__new__(Code)
        copy.__dict__ = self.__dict__ | changes
        return copy

    @property
    def operand(self) -> "Code":
        return self.children[0]

    @property
    def is_write(self) -> bool:
        return self.kind == Kind.ASSIGN or (self.kind == Kind.UNARY and self.text in STEPS)

    @property
    def is_cast(self) -> bool:
        return self.kind in (Kind.CAST, Kind.IMPLICIT)

    @property
    def is_pure(self) -> bool:
        return not any(each.is_write or each.kind in _WITH_EFFECTS for each in self.walk())

    @property
    def is_place(self) -> bool:
        """Whether this is an lvalue."""
        if self.kind in (Kind.MEMBER, Kind.SWIZZLE) or self.is_lane:
            return self.operand.is_place
        return self.kind in (Kind.NAME, Kind.SUBSCRIPT) or (self.kind == Kind.UNARY and self.text == "*x")

    @property
    def space(self) -> str:
        """Of a place."""
        if self.kind == Kind.NAME:
            return self.variable.space
        return self.operand.type.space if self.operand.type.is_pointer else self.operand.space

    @property
    def is_lane(self) -> bool:
        """Whether this is `v[i]` on a vector."""
        return self.kind == Kind.SUBSCRIPT and self.operand.type.is_vector

    def walk(self) -> Iterator["Code"]:
        pending = [self]
        while pending:
            code = pending.pop()
            yield code
            if code.children:
                pending += code.children[::-1]


_WITH_EFFECTS = (Kind.CALL, Kind.STATEMENT_VALUE)
EMPTY = Code(Kind.EMPTY)
STATEMENTS = frozenset(
    {
        *(Kind.BLOCK, Kind.DECLARATION, Kind.IF, Kind.FOR, Kind.WHILE, Kind.DO, Kind.SWITCH, Kind.CASE),
        *(Kind.DEFAULT, Kind.LABEL, Kind.GOTO, Kind.BREAK, Kind.CONTINUE, Kind.RETURN, Kind.EMPTY, PRAGMA),
    }
)
STATEMENT_SLOTS = {
    Kind.IF: (1, 2),
    Kind.FOR: (0, 2, 3),
    Kind.WHILE: (1,),
    Kind.DO: (0,),
    Kind.SWITCH: (1,),
    Kind.CASE: (1,),
    Kind.DEFAULT: (0,),
    Kind.LABEL: (0,),
}
"""The children whose value nothing uses. In a block, all are."""
CONDITION_SLOT = {Kind.IF: 0, Kind.FOR: 1, Kind.WHILE: 0, Kind.DO: 1, Kind.CONDITIONAL: 0}


@dataclass(eq=False)
class Function:
    name: str
    result: Type
    parameters: list[Variable]
    body: Code
    """Empty for a function that another program defines."""
    file: CodeFile
    line: int
    is_kernel: bool = False
    specifiers: str = ""
    attributes: list[str] = field(default_factory=list)
    contents: Contents = field(default_factory=Contents)
    zero: Variable | None = None
    """The zero that the optimiser cannot see, once a pass has asked for it."""

    def inline_always(self) -> None:
        self.attributes = [each for each in self.attributes if each not in ("noinline", "always_inline")]
        self.attributes.append("always_inline")

    def calls(self) -> Iterator["Function"]:
        return (code.function for code in self.body.walk() if code.function)


@dataclass(eq=False)
class Global:
    declaration: Code
    """Of kind VARIABLE."""
    file: CodeFile
    line: int


@dataclass(eq=False)
class Module:
    functions: list[Function] = field(default_factory=list)
    """Each comes after those that it calls."""
    globals: list[Global] = field(default_factory=list)
    assumptions: set[str] = field(default_factory=set)
    numbers: Iterator[int] = field(default_factory=lambda: count(1))
    """For opaque zeros that must differ."""

    @property
    def kernels(self) -> list[Function]:
        return [function for function in self.functions if function.is_kernel]
