"""The one way for analyses and edits to say why a fix cannot be made."""

from clfixer.frontend import Kind, Node, Span


class Obstacle(Exception):
    """Raised where it ends a search, and otherwise returned. The node is the code that is in the way."""

    def __init__(self, reason: str, node: Node) -> None:
        self.reason = reason
        self.span: Span = node.name_span if node.kind == Kind.FUNCTION else node.span
