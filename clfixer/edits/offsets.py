"""Rewrites a pointer that moves into a fixed one and a moving offset, which needs no variable pointers."""

from collections.abc import Iterator
from itertools import pairwise

from clfixer.analysis.syntax.effects import is_discarded
from clfixer.analysis.syntax.places import access
from clfixer.edits.edit import Edit
from clfixer.edits.hoisting import at_top
from clfixer.edits.qualifiers import fresh_name
from clfixer.frontend import LOOPS, Kind, Node, Span, TypeKind, Unit
from clfixer.frontend.conditions import Conditions


class _Unsupported(Exception):
    pass


def is_step(write: Node) -> bool:
    """Whether it is `p++`, `p += n`, `p = p + n` or the like, on a variable."""
    is_to_variable = write.children[0].bare.kind == Kind.NAME
    return is_to_variable and (write.operator != "=" or _old_value(write) is not None)


def _old_value(write: Node) -> Node | None:
    """The second `p` of `p = p + n`."""
    value = write.children[1].bare
    first = value.children[0].bare if value.operator in ("+", "-") else None
    is_same = first and first.kind == Kind.NAME and first.declaration is write.children[0].bare.declaration
    return first if is_same else None


def offset_edits(unit: Unit, pointer: Node) -> tuple[Edit, ...] | None:
    """Each read of `p` becomes `(p + p_offset)`, and each step moves `p_offset`. None if that fails."""
    function = pointer.owner
    if not function or pointer.type.volatile:
        return None
    if function.span.find(unit.token_sources.spelling({b"goto"})):
        return None
    # A second pointer of this name in the function gets its turn in the next round: both edit the brace.
    name = fresh_name(unit, f"{pointer.name}_offset").encode()
    declaration = at_top(function, b" ptrdiff_t %s = 0;" % name)
    # The variable changes its meaning, though not its text.
    changed = Edit.before(pointer.name_span, b"")
    try:
        return declaration and (declaration, changed, *_edits(unit, pointer, name))
    except _Unsupported:
        return None


def _edits(unit: Unit, pointer: Node, offset: bytes) -> Iterator[Edit]:
    def text(node: Node) -> Span:
        spelling = next((each for each in unit.spellings.of(node) if not each.in_definition), None)
        if spelling is None or len(spelling.nodes) > 1:
            raise _Unsupported
        return spelling.span

    def reset(value: Node) -> Iterator[Edit]:
        """Zeroes the offset where the pointer is given a new value."""
        reads_itself = any(part.kind == Kind.NAME and part.declaration is pointer for part in value.walk())
        # After a comma, 0 is no null pointer.
        if reads_itself or value.bare.kind in (Kind.INITIALIZERS, Kind.INTEGER):
            raise _Unsupported
        yield Edit.before(text(value), b"((void)(%s = 0), " % offset)
        yield Edit.after(text(value), b")")

    if pointer.initializer and _may_run_again(unit, pointer):
        yield from reset(pointer.initializer)
    name = pointer.name.encode()
    moved = False
    done: set[Node | None] = set()
    for use in unit.uses(pointer):
        how, write = access(use)
        if use in done:
            continue
        if how == "escape":
            raise _Unsupported
        # `(float4)(p + n)[0]` would start with a vector literal.
        if operand := _vector_cast_operand(unit, use):
            yield from (Edit.before(text(operand), b"("), Edit.after(text(operand), b")"))
        if how == "read":
            yield Edit(text(use), b"(%s + %s)" % (name, offset))
        elif is_step(write):
            moved = True
            old = _old_value(write) if write.operator == "=" else None
            done.add(old)
            is_used = not is_discarded(write)
            yield from [Edit.before(text(write), b"(%s + (" % name)] if is_used else ()
            yield from (Edit(text(each), offset) for each in (use, old) if each)
            yield from [Edit.after(text(write), b"))")] if is_used else ()
        elif moved or _may_run_again(unit, write):
            yield from reset(write.children[1])


def _vector_cast_operand(unit: Unit, name: Node) -> Node | None:
    """The expression that starts with the name and is cast to what may be a vector in some build."""
    outer = next(up for up in name.ancestors() if up.first_token != name.first_token)
    may_vary = outer.type.kind != TypeKind.POINTER and unit.analysis(Conditions).has_other_builds
    return outer.operand if outer.kind == Kind.CAST and (outer.type.is_vector or may_vary) else None


def _may_run_again(unit: Unit, node: Node) -> bool:
    """The first slot of a `for` runs once. In another build, a directive or a macro may start a loop."""
    before = (node.function or node).span._replace(end=node.start)
    is_plain = b"#" not in before.code and before.words.isdisjoint(unit.macros.definitions)
    if not is_plain and unit.analysis(Conditions).has_other_builds:
        return True
    chain = [node, *node.ancestors()]
    return any(up.kind in LOOPS and not (up.loop and up.loop.start is inner) for inner, up in pairwise(chain))
