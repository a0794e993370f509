"""Edits that move a barrier out of a branch, or put one between two statements."""

from clfixer.analysis.syntax.effects import has_effect
from clfixer.analysis.syntax.places import access, is_private
from clfixer.analysis.syntax.source_text import one_line
from clfixer.edits.edit import Edit
from clfixer.frontend.builtins.work_items import LOCAL_BARRIER
from clfixer.frontend.tree import Kind, Node, Span
from clfixer.frontend.unit import Unit

_JUMPS = frozenset({Kind.RETURN, Kind.BREAK, Kind.CONTINUE, Kind.GOTO, Kind.LABEL, Kind.CASE, Kind.DEFAULT})
_LOADS = frozenset({Kind.SUBSCRIPT, Kind.MEMBER})


def out_of_branch(unit: Unit, barrier: Node, branch: Node) -> tuple[Edit, ...] | None:
    """Split an `if` without `else` at a barrier that is one of its statements. None if that is not safe."""
    if branch.kind != Kind.IF or len(branch.children) != 2 or not _is_written_out(branch):
        return None
    condition, block = branch.children
    statement = _with_semicolon(barrier)
    if barrier.parent is not block or block.kind != Kind.BLOCK or not statement or not _has_braces(block):
        return None
    if not all(each.constant is not None for each in barrier.arguments):
        return None
    if any(node.kind in _JUMPS for node in block.walk()):
        return None
    text = one_line(statement)
    position = block.children.index(barrier)
    if position == len(block.children) - 1:
        return Edit(statement, b""), Edit.after(block.span, b" " + text)
    before = block.children[:position]
    if any(each.kind == Kind.DECLARATION for each in before) or not _stays_the_same(unit, condition, block):
        return None
    header = one_line(Span(statement.file, branch.start, block.start))
    return (Edit(statement, b"} " + text + b" " + header + b" {"),)


def barrier_before(unit: Unit, statement: Node) -> Edit | None:
    block = statement.parent
    if not block or not _has_braces(block) or statement.kind in _JUMPS - {Kind.RETURN}:
        return None
    file = block.span.file
    position = block.children.index(statement)
    # A macro may make several statements, and a `#pragma` belongs to the one after it.
    before = file.code[block.start : statement.start].rstrip()
    if not before.endswith((b";", b"{", b"}")) or file.directive_at(block.start + len(before) - 1):
        return None
    if position and block.children[position - 1].start == statement.start:
        return None
    return Edit.before(
        Span(file, statement.start, statement.start), LOCAL_BARRIER[unit.program.language] + b" "
    )


def barrier_at_end(unit: Unit, block: Node) -> Edit | None:
    if block.kind != Kind.BLOCK or not _has_braces(block):
        return None
    file, _, end = block.span
    return Edit.before(Span(file, end - 1, end), LOCAL_BARRIER[unit.program.language] + b" ")


def _has_braces(block: Node) -> bool:
    return not block.from_macro and block.span.code.endswith(b"}")


def _is_written_out(statement: Node) -> bool:
    is_in_block = statement.parent is not None and statement.parent.kind == Kind.BLOCK
    return is_in_block and not statement.from_macro and b"#" not in statement.span.code


def _with_semicolon(call: Node) -> Span | None:
    file, start, end = call.span
    semicolon = file.code.find(b";", end)
    is_plain = not call.from_macro and semicolon >= 0 and not file.code[end:semicolon].strip()
    return Span(file, start, semicolon + 1) if is_plain else None


def _stays_the_same(unit: Unit, condition: Node, block: Node) -> bool:
    """Whether the condition can be tested again anywhere in the block."""
    if has_effect(condition):
        return False
    for node in condition.walk():
        variable = node.declaration if node.kind == Kind.NAME and node.constant is None else None
        if node.kind in _LOADS or node.operator == "*x":
            return False
        if variable and variable.kind != Kind.FUNCTION:
            hows = [(access(use)[0], block in use.ancestors()) for use in unit.uses(variable)]
            if not is_private(variable) or any(
                how == "escape" or (how == "write" and inside) for how, inside in hows
            ):
                return False
    return True
