"""The typed tree. Nothing here knows libclang: a pass can build nodes and types of its own."""

from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from clfixer.core.findings import Location
from clfixer.core.lazy import lazy, remembered
from clfixer.frontend import lexer, node_kinds, type_kinds
from clfixer.frontend.lexer import WORD, Directive
from clfixer.frontend.text import CodeFile
from clfixer.frontend.type_shape import TypeShape

# Modules of strings: Python finds their names faster than those of a class, let alone of an enum.
Kind = node_kinds
TypeKind = type_kinds

# Past this many, it is quicker to list the words of a text than to look for each.
_FEW_WORDS = 6
LOOPS = frozenset({Kind.FOR, Kind.WHILE, Kind.DO})
_WRAPPERS = frozenset({Kind.PAREN, Kind.IMPLICIT})
STEPS = frozenset({"++x", "--x", "x++", "x--"})
WRITES = STEPS | {"=", "*=", "/=", "%=", "+=", "-=", "<<=", ">>=", "&=", "^=", "|="}
COMPARISONS = frozenset({"<", ">", "<=", ">=", "==", "!="})


class Type(TypeShape):
    spelling: str
    """As written, with typedefs and qualifiers."""
    identity: str
    """Without typedefs and outer qualifiers: equal for the same type."""
    alignment: int
    const: bool
    volatile: bool
    space: str
    """`global`, `local`, `constant`, `private`, `generic`, or empty for a value."""
    element: "Type"
    """What a pointer points to, an array or vector holds, or a function returns."""
    pointer_sized: bool
    """`size_t` or a relative, whose width depends on the device."""
    fields: "list[Node]"
    """Of a struct or union, nameless members included; empty for other types."""
    is_union: bool

    # Data flow asks for these at every step.
    scalar: "Type" = remembered(TypeShape.scalar)
    integer_bits: int = remembered(TypeShape.integer_bits)
    limits: tuple[int, int] = remembered(TypeShape.limits)


class Span(NamedTuple):
    file: CodeFile
    start: int
    end: int

    @staticmethod
    def of_token(file: CodeFile, offset: int) -> "Span":
        # For a token right after a spliced line break, clang points at the backslash, which `code` has as \f.
        while file.code[offset : offset + 1] == b"\f":
            offset += 1
        word = WORD.match(file.data, offset)
        return Span(file, offset, word.end() if word else min(offset + 1, len(file.data)))

    @staticmethod
    def of_directive(file: CodeFile, directive: Directive) -> "Span":
        """Without the blanks and comments at its end."""
        _, _, start, end = directive
        return Span(file, start, start + len(file.code[start:end].rstrip()))

    @property
    def text(self) -> bytes:
        return self.file.data[self.start : self.end]

    @property
    def code(self) -> bytes:
        """The text with comments and quoted text blanked out."""
        return self.file.code[self.start : self.end]

    @property
    def words(self) -> Set[bytes]:
        """The identifiers and numbers in the code. They are kept, so ask it of whole declarations."""
        return self.file.words_in(self.start, self.end)

    def find(self, words: Set[bytes]) -> list[tuple[int, bytes]]:
        """Where the code has any of the identifiers, in order."""
        present = words if len(words) <= _FEW_WORDS else self.words & words
        return lexer.find_words(self.file.code, present, self.start, self.end) if present else []

    def shifted(self, distance: int) -> "Span":
        return Span(self.file, self.start + distance, self.end + distance)

    def encloses(self, other: "Span") -> bool:
        return self.file is other.file and self.start <= other.start and other.end <= self.end

    def locate(self) -> Location:
        return self.file.locate(self.start, self.end)


class Loop(NamedTuple):
    start: "Node | None"
    condition: "Node | None"
    step: "Node | None"
    body: "Node"


class Node:
    kind: str
    parent: "Node | None"
    children: "list[Node]"
    type: Type
    operator: str
    """As in C for binary operators and assignments; `-x`, `&x`, `x++` and so on for unary ones."""
    is_write: bool
    """Whether this node stores to its first child."""
    name: str
    """Of a declaration, or of what a name, member, call or attribute refers to."""
    declaration: "Node | None"
    """What a name, member or call refers to; for a function, its definition if there is one."""
    constant: int | None
    """An integer expression's value, if it is known without running it. Even `(i++, 3)` has one."""
    span: Span
    """Where to point the user: for code from a macro, at its use. Edits need `Unit.spellings`."""
    name_span: Span
    """Of a declaration's name, or of the macro use that it comes from."""
    start: int
    """The start of the span, or of the outermost macro use that the node begins in."""
    from_macro: bool
    """Whether the first token comes from a macro's body or argument."""
    spelled_at: tuple[CodeFile | None, int]
    """Where the first token's own characters are; no file for `-D` values and pasted tokens."""
    first_token: int
    """Equal for nodes that start with the same token of the expanded program."""
    loop: Loop | None
    """The parts of a loop; None if macros hide which slots of a `for` are empty."""

    # Declarations only.
    initializer: "Node | None"
    attributes: "list[Node]"
    storage: str
    """`static`, `extern` or empty."""
    offset: int
    """Of a field in its record, in bytes."""
    has_body: bool
    is_inline: bool
    is_kernel: bool
    is_builtin: bool
    """A function that the program does not declare itself."""
    owner: "Node | None"
    """The function that declares a parameter or variable; None at program scope."""

    def __repr__(self) -> str:
        return f"<{self.kind} {self.span.text[:40]!r}>"

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, parents first. `Unit.search` is much faster on large trees."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children))

    def ancestors(self) -> Iterator["Node"]:
        node = self.parent
        while node is not None:
            yield node
            node = node.parent

    @property
    def function(self) -> "Node | None":
        """The function that this node is in."""
        if self.kind in (Kind.VARIABLE, Kind.PARAMETER):
            return self.owner
        node = self.parent
        while node is not None and node.kind != Kind.FUNCTION:
            node = node.parent
        return node

    @property
    def body(self) -> "Node | None":
        last = self.children[-1] if self.children else None
        return last if last and last.kind == Kind.BLOCK else None

    @lazy
    def parameters(self) -> "list[Node]":
        return [child for child in self.children if child.kind == Kind.PARAMETER]

    @property
    def arguments(self) -> "list[Node]":
        return self.children[1:]

    @property
    def operand(self) -> "Node":
        """Of a node with one operand. A cast has the array sizes of its type before it."""
        return self.children[-1]

    @property
    def bare(self) -> "Node":
        """The expression inside any brackets and implicit conversions."""
        node = self
        while node.kind in _WRAPPERS:
            node = node.children[0]
        return node

    @property
    def written(self) -> "Node":
        """The expression inside any implicit conversions: its type is the one that the text has."""
        node = self
        while node.kind == Kind.IMPLICIT:
            node = node.children[0]
        return node

    @property
    def user(self) -> "Node | None":
        """The nearest ancestor that is neither a bracket nor an implicit conversion."""
        node = self.parent
        while node is not None and node.kind in _WRAPPERS:
            node = node.parent
        return node

    @property
    def operation(self) -> str:
        """The operator without its store: `+` for `+=` and `++` too."""
        if not self.is_write or self.operator == "=":
            return self.operator
        return self.operator[:-1] if self.kind == Kind.ASSIGN else self.operator.strip("x")[0]


def ancestors_of(nodes: Iterable[Node]) -> set[Node]:
    found: set[Node] = set()
    for node in nodes:
        up = node.parent
        while up is not None and up not in found:
            found.add(up)
            up = up.parent
    return found


def by_function(nodes: Iterable[Node]) -> dict[Node, list[Node]]:
    found: dict[Node, list[Node]] = {}
    for node in nodes:
        if function := node.function:
            found.setdefault(function, []).append(node)
    return found
