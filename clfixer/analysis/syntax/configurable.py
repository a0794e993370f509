"""Finds the constants and types that other build options could change, on which no safe fix may rest."""

from clfixer.analysis.syntax.source_text import whole_text
from clfixer.frontend.tree import Kind, Node
from clfixer.frontend.unit import Unit


def configurable_names(unit: Unit) -> set[bytes]:
    """Macros and typedefs from `-D` or under an `#if`, and those that use one. Use `unit.analysis`."""
    names = {
        name
        for name, definitions in unit.macros.definitions.items()
        if any(not span or span.file.is_conditional(span.start) for _, span in definitions)
    }
    typedefs = [node for node in unit.declarations if node.kind == Kind.TYPEDEF]
    names |= {node.name.encode() for node in typedefs if node.span.file.is_conditional(node.start)}
    while True:
        names = unit.token_sources.spelling(names)
        aliases = {node.name.encode() for node in typedefs if not names.isdisjoint(whole_text(node).words)}
        if aliases <= names:
            return names
        names |= aliases


def may_vary(unit: Unit, constant: Node) -> bool:
    """Whether the expression, or a declaration that it names, has a part that build options choose."""
    names = unit.analysis(configurable_names)
    pending, seen = [constant], set()
    while pending:
        node = pending.pop()
        seen.add(node)
        if not names.isdisjoint(whole_text(node).words):
            return True
        for part in node.walk():
            named = part.declaration if part.kind == Kind.NAME else None
            if named and named not in seen:
                if not named.owner and named.span.file.is_conditional(named.start):
                    return True
                pending.append(named)
    return False
