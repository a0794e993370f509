"""Finds the constants and types that other build options could change, on which no safe fix may rest."""

from clfixer.analysis.syntax.closure import closure
from clfixer.analysis.syntax.source_text import whole_text
from clfixer.frontend import Kind, Node, Unit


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
    return any(
        not names.isdisjoint(whole_text(node).words)
        or (node is not constant and not node.owner and node.span.file.is_conditional(node.start))
        for node in closure([constant], _named_in)
    )


def _named_in(node: Node) -> list[Node]:
    return [part.declaration for part in node.walk() if part.kind == Kind.NAME and part.declaration]
