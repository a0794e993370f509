"""Questions about the jumps in a piece of code."""

from collections import Counter
from collections.abc import Iterator

from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.nodes import Code


def labels(code: Code) -> list[str]:
    return [each.name for each in code.walk() if isinstance(each, ir.Label)]


def gotos(code: Code) -> Counter[str]:
    """How many there are for each label."""
    return Counter(each.label for each in code.walk() if isinstance(each, ir.Goto))


def exits(code: Code) -> set[str]:
    """The labels outside the code to which it jumps."""
    targets = set(gotos(code))
    return targets and targets.difference(labels(code))


def falls_through(code: Code) -> bool:
    """False only if control never reaches its end."""
    if isinstance(code, ir.If) and len(code.children) == 3:
        return any(map(falls_through, code.children[1:]))
    if isinstance(code, ir.Switch):
        cases = code.children[1].children
        has_default = any(isinstance(each, ir.Default) for each in cases)
        return not (has_default and all(_is_dispatch(each) for each in cases))
    if isinstance(code, ir.Block) and code.children:
        return falls_through(code.children[-1])
    return not isinstance(code, (ir.Goto, ir.Return, ir.Break, ir.Continue))


def _is_dispatch(code: Code) -> bool:
    return isinstance(code, (ir.Case, ir.Default)) and isinstance(code.children[-1], ir.Goto)


def has_nested_case(switch: Code) -> bool:
    """Whether one of its cases lies inside another statement, as in Duff's device."""
    for statement in statements_of(switch.children[1]):
        while isinstance(statement, (ir.Case, ir.Default, ir.Label)):
            statement = statement.children[-1]
        if any(_cases(statement)):
            return True
    return False


def _cases(code: Code) -> Iterator[Code]:
    if isinstance(code, (ir.Case, ir.Default)):
        yield code
    if isinstance(code, ir.Statement) and not isinstance(code, ir.Switch):
        for child in code.children:
            yield from _cases(child)


def statements_of(code: Code) -> tuple[Code, ...]:
    return code.children if isinstance(code, ir.Block) else (code,)


def redirected(code: Code, on_break: Code | None, on_continue: Code | None) -> Code:
    """With these in place of the `break` and `continue` statements that leave the code."""
    if isinstance(code, (ir.Break, ir.Continue)):
        jump = on_break if isinstance(code, ir.Break) else on_continue
        return jump.but(line=code.line) if jump else code
    if isinstance(code, ir.Switch):
        body = code.children[1]
        return code.mapped(lambda each: redirected(each, None if each is body else on_break, on_continue))
    if isinstance(code, ir.Loop):
        # Only the start of a `for` lies outside the loop.
        start = code.operand if isinstance(code, ir.For) else None
        return code.mapped(lambda each: redirected(each, on_break, on_continue) if each is start else each)
    return code.mapped(lambda each: redirected(each, on_break, on_continue))


def head_of(loop: ir.Loop) -> tuple[Code, ...]:
    """Its start, condition and step."""
    if isinstance(loop, ir.For):
        return loop.children[:3]
    return ir.EMPTY, loop.children[isinstance(loop, ir.Do)], ir.EMPTY
