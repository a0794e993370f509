"""Edits that move a barrier out of a branch, or put one between two statements."""

from clfixer.analysis.syntax.declarations import shares_macro_with_earlier_code
from clfixer.analysis.syntax.effects import has_effect
from clfixer.analysis.syntax.places import access, is_private
from clfixer.analysis.syntax.source_text import one_line, token_at, token_before
from clfixer.edits.edit import Edit
from clfixer.frontend import CodeFile, Kind, Node, Span, Unit
from clfixer.frontend.builtins.work_items import LOCAL_BARRIER

_JUMPS = frozenset({Kind.RETURN, Kind.BREAK, Kind.CONTINUE, Kind.GOTO, Kind.LABEL, Kind.CASE, Kind.DEFAULT})
_LOADS = frozenset({Kind.SUBSCRIPT, Kind.MEMBER})


def out_of_branch(unit: Unit, barrier: Node, branch: Node) -> tuple[Edit, ...] | None:
    """Split an `if` without `else` at a barrier that is one of its statements. None if that is not safe."""
    if branch.kind != Kind.IF or branch.children[1:] != [barrier.parent]:
        return None
    if not branch.parent or branch.parent.kind != Kind.BLOCK or branch.from_macro or b"#" in branch.span.code:
        return None
    condition, block = branch.children
    file, start, end = barrier.span
    semicolon = token_at(file, end)
    if barrier.from_macro or semicolon.text != b";" or not _has_braces(block):
        return None
    has_jumps = any(node.kind in _JUMPS for node in block.walk())
    if has_jumps or any(each.constant is None for each in barrier.arguments):
        return None
    statement = Span(file, start, semicolon.end)
    text = one_line(statement)
    position = block.children.index(barrier)
    if position == len(block.children) - 1:
        return Edit(statement, b""), Edit.after(block.span, b" " + text)
    before = block.children[:position]
    if any(each.kind == Kind.DECLARATION for each in before) or not _stays_the_same(unit, condition, block):
        return None
    header = one_line(Span(file, branch.start, block.start))
    return (Edit(statement, b"} " + text + b" " + header + b" {"),)


def barrier_before(unit: Unit, statement: Node) -> Edit | None:
    block = statement.parent
    if not block or not _has_braces(block) or statement.kind in _JUMPS - {Kind.RETURN}:
        return None
    file, start = block.span.file, statement.start
    # A macro may make several statements, and a `#pragma` belongs to the one after it.
    before = token_before(file, start)
    if before.text not in (b";", b"{", b"}") or file.directive_at(before.start):
        return None
    return None if shares_macro_with_earlier_code(statement) else _barrier_at(unit, file, start)


def barrier_between_trips(unit: Unit, block: Node) -> Edit | None:
    """At the end of a loop's body, or at its start if a `continue` may skip the end."""
    if any(node.kind == Kind.CONTINUE for node in block.walk()):
        return barrier_before(unit, block.children[0]) if _has_braces(block) else None
    return _barrier_at(unit, block.span.file, block.span.end - 1) if _has_braces(block) else None


def _barrier_at(unit: Unit, file: CodeFile, offset: int) -> Edit | None:
    """None right before one: if that did not cure the race, a second will not."""
    text = LOCAL_BARRIER[unit.program.language] + b" "
    return None if file.code.startswith(text, offset) else Edit(Span(file, offset, offset), text)


def _has_braces(block: Node) -> bool:
    return block.kind == Kind.BLOCK and not block.from_macro and block.span.code.endswith(b"}")


def _stays_the_same(unit: Unit, condition: Node, block: Node) -> bool:
    """Whether the condition can be tested again anywhere in the block."""
    if has_effect(condition):
        return False
    for node in condition.walk():
        variable = node.declaration if node.kind == Kind.NAME and node.constant is None else None
        if node.kind in _LOADS or node.operator == "*x":
            return False
        if variable and variable.kind != Kind.FUNCTION:
            uses = map(access, unit.uses(variable))
            changes = (how == "escape" or (how == "write" and block in by.ancestors()) for how, by in uses)
            if not is_private(variable) or any(changes):
                return False
    return True
