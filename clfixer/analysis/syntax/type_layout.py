"""What a type is made of, and where a program may name such a type."""

from collections.abc import Callable, Iterator

from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import Kind, Node, Type, TypeKind
from clfixer.frontend.unit import Unit

HOST_SPACES = ("global", "constant")
"""Memory that the host lays out."""
_TYPE_DEFINITION = Prefilter.word("typedef", "using", "struct", "union")
_TYPE_OPERATORS = ("typeof", "__typeof", "__typeof__", "__typeof_unqual__", "decltype", "__auto_type")


def held(declaration: Node) -> Type:
    """What a buffer parameter points to, or what any other declaration holds."""
    type = declaration.type
    return (type.element if declaration.kind == Kind.PARAMETER and is_pointer(type) else type).innermost


def members(type: Type) -> Iterator[Node]:
    """The fields of a struct or union, and theirs in turn."""
    for field in type.innermost.fields:
        yield field
        yield from members(field.type)


def parts(type: Type) -> Iterator[Type]:
    """The type and all that it holds by value, without array dimensions."""
    yield type.innermost
    yield from (field.type.innermost for field in members(type))


def small_bits(type: Type) -> int:
    """8 or 16 for a number or vector that is stored in so few bits, `bool` and `half` included; else 0."""
    scalar = type.innermost.scalar
    is_number = scalar.kind in (TypeKind.INTEGER, TypeKind.FLOAT, TypeKind.BOOL)
    return scalar.size * 8 if is_number and scalar.size in (1, 2) else 0


def type_names(unit: Unit, is_wanted: Callable[[Type], bool]) -> list[str]:
    """The program's other words for a wanted type: typedefs, struct tags, and `typeof` if it has that."""
    names = [node.name for node in unit.analysis(_named_types) if is_wanted(node.type)]
    return names + [word for word in _TYPE_OPERATORS if unit.token_sources.may_have_word(word.encode())]


def _named_types(unit: Unit) -> list[Node]:
    nodes = (*unit.declarations, *unit.search(_TYPE_DEFINITION))
    return [node for node in nodes if node.kind in (Kind.TYPEDEF, Kind.RECORD) and node.name.isidentifier()]


def naming_space(unit: Unit, *spaces: str) -> Prefilter:
    """A prefilter for declarations in the address spaces, or of pointers to them."""
    marks = [f"__{space}" for space in spaces]
    aliases = type_names(unit, lambda type: type.space in spaces or any(m in type.identity for m in marks))
    return Prefilter.word(*spaces, *marks, *aliases)


def buffers(unit: Unit) -> list[Node]:
    """The kernels' pointer parameters. Use `unit.analysis`."""
    return [each for kernel in unit.kernels for each in kernel.parameters if is_pointer(each.type)]


def tables(unit: Unit) -> list[Node]:
    """The variables at program scope."""
    return [node for node in unit.declarations if node.kind == Kind.VARIABLE]


def space_of(declaration: Node) -> str:
    """The address space of what `held` gives."""
    type = declaration.type
    return (
        type.element.space
        if declaration.kind == Kind.PARAMETER and type.kind == TypeKind.POINTER
        else type.space
    )
