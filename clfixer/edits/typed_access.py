"""Replaces one load or store through a cast pointer with `vloadn`, `vstoren` or `as_type`."""

from typing import NamedTuple

from clfixer.analysis.syntax.declarations import redefines
from clfixer.analysis.syntax.effects import is_statement
from clfixer.analysis.syntax.pointer_types import drops_const
from clfixer.analysis.syntax.source_text import blank_before, one_line, text_within
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Kind, Node, Span, Type, TypeKind, Unit

_POSTFIX = frozenset({Kind.NAME, Kind.PAREN, Kind.CALL, Kind.SUBSCRIPT, Kind.MEMBER})

_Template = tuple[str | Node, ...]
"""New text, with the expressions that go between."""


class _Rewrite(NamedTuple):
    builtin: str
    description: str
    whole: Node
    template: _Template


def typed_access(unit: Unit, cast: Node) -> Fix | None:
    """None unless the cast serves one access, and a built-in means exactly the same."""
    rewrite = _rewrite(cast)
    # The program may have given the built-in's name to something of its own.
    if not rewrite or redefines(unit, {rewrite.builtin.encode()}):
        return None
    # Text in a macro may become several accesses, and each must need the same edits.
    for spelling in unit.spellings.of(rewrite.whole):
        choices = {_edits(unit, _rewrite_of(node.written), spelling.span) for node in spelling.nodes}
        if len(choices) == 1 and (edits := choices.pop()):
            return Fix(rewrite.description, edits, basis=Basis.DECLARATIONS, within=spelling.span)
    return None


def _builtin_name(type: Type) -> str | None:
    """Of a number or vector that `as_type` and `vloadn` take on any device that has the type."""
    return None if type.float_bits == 16 or type.scalar.pointer_sized else type.opencl_name


def _rewrite_of(whole: Node) -> _Rewrite | None:
    """The rewrite of a dereference, a subscript or an assignment to one."""
    place = whole.children[0].bare if whole.kind == Kind.ASSIGN else whole
    cast = place.children[0].bare if place.children else place
    rewrite = _rewrite(cast) if cast.kind == Kind.CAST and cast.type.kind == TypeKind.POINTER else None
    return rewrite if rewrite and rewrite.whole is whole else None


def _rewrite(cast: Node) -> _Rewrite | None:
    place = cast.user
    if place is None or not (place.operator == "*x" or place.kind == Kind.SUBSCRIPT):
        return None
    if place.children[0].bare is not cast or cast.operand.type.kind != TypeKind.POINTER:
        return None
    have, want = cast.operand.type.element, cast.type.element
    if have.volatile or want.volatile or not _builtin_name(have) or not _builtin_name(want):
        return None
    index = place.children[1] if place.kind == Kind.SUBSCRIPT else None
    user = place.user
    store = user if user and user.operator == "=" and user.children[0].bare is place else None
    is_plain = is_statement(store) and not drops_const(cast) if store else _is_loaded(place)
    # A cast makes `true` a vector of -1, and clang's assignment one of 1.
    if not is_plain or (store and want.is_vector and store.children[1].written.type.kind == TypeKind.BOOL):
        return None
    value = _converted(store.children[1], want) if store else ()
    # An array of 3-vectors has a stride of four, and vload3 one of three.
    if want.is_vector and have.identity == want.element.identity and not (want.count == 3 and index):
        name = f"vstore{want.count}" if store else f"vload{want.count}"
        stored = (*value, ", ") if store else ()
        template = (f"{name}(", *stored, index or "0", ", ", _unwrapped(cast.operand), ")")
        description = f"use `{name}`, which needs only the alignment of one element"
        return _Rewrite(name, description, store or place, template)
    if (have.size, have.count) == (want.size, want.count):
        name = f"as_{_builtin_name(have if store else want)}"
        original = _without_cast(cast.operand.written, index)
        template = (*original, f" = {name}(", *value, ")") if store else (f"{name}(", *original, ")")
        return _Rewrite(name, f"reinterpret the value with `{name}`", store or place, template)
    return None


def _without_cast(pointer: Node, index: Node | None) -> _Template:
    """The same access, at the pointer's own type."""
    if index:
        return *((pointer,) if pointer.kind in _POSTFIX else ("(", pointer, ")")), "[", index, "]"
    return (pointer.bare.operand,) if pointer.bare.operator == "&x" else ("*", pointer)


def _converted(value: Node, type: Type) -> _Template:
    """The value with the conversion that the assignment made, since the built-ins make none."""
    is_same = value.written.type.identity == type.identity
    # In another build the macro may be a number of another type, whose bits `as_type` would take.
    may_vary = any(each.from_macro and each.kind in (Kind.INTEGER, Kind.LITERAL) for each in value.walk())
    return (
        (value,)
        if is_same and (type.is_vector or not may_vary)
        else (f"({_builtin_name(type)})(", value, ")")
    )


def _unwrapped(node: Node) -> Node:
    """Without the brackets that an argument does not need."""
    inner = node.bare
    return node if inner.operator == "," or inner.from_macro else inner


def _is_loaded(place: Node) -> bool:
    """Whether only the value is used, or that of some lanes."""
    outer = next(up for up in place.ancestors() if up.kind not in (Kind.PAREN, Kind.SWIZZLE))
    return outer.kind == Kind.IMPLICIT


def _edits(unit: Unit, rewrite: _Rewrite | None, whole: Span) -> tuple[Edit, ...] | None:
    """The longest expression stays where it is, with its lines and comments. The others are copied."""
    if rewrite is None or whole.file.directives_in(whole.start, whole.end):
        return None
    parts: list[bytes | Span] = []
    for part in rewrite.template:
        if isinstance(part, str):
            parts.append(part.encode())
        elif part.written.operator != "," and (span := text_within(unit, part, whole)):
            parts.append(span)
        else:
            return None
    kept = max((part for part in parts if isinstance(part, Span)), key=lambda span: span.end - span.start)
    texts = [one_line(part) if isinstance(part, Span) else part for part in parts]
    middle = parts.index(kept)
    return (
        Edit(Span(whole.file, whole.start, kept.start), blank_before(whole) + b"".join(texts[:middle])),
        Edit(Span(whole.file, kept.end, whole.end), b"".join(texts[middle + 1 :])),
    )
