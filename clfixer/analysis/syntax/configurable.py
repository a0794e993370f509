"""Constants that other build options could change."""

from clfixer.frontend import lexer
from clfixer.frontend.tree import Kind, Node
from clfixer.frontend.unit import Unit


def configurable_macros(unit: Unit) -> set[bytes]:
    """Those from `-D` or under an `#if`, and those that use one. Get them with `unit.analysis`."""
    return unit.macros.leading_to(
        {
            name
            for name, definitions in unit.macros.definitions.items()
            if any(not span or span.file.is_conditional(span.start) for _, span in definitions)
        }
    )


def may_vary(unit: Unit, constant: Node) -> bool:
    macros = unit.analysis(configurable_macros)
    pending, seen = [constant], set()
    while pending:
        node = pending.pop()
        seen.add(node)
        if not macros.isdisjoint(lexer.WORD.findall(node.span.code)):
            return True
        for part in node.walk():
            named = part.declaration if part.kind == Kind.NAME else None
            if named and named not in seen:
                if not named.owner and named.span.file.is_conditional(named.start):
                    return True
                pending.append(named)
    return False
