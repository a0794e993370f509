"""Matches a function's nodes with its expanded tokens, to learn where an expression in a macro ends."""

from collections.abc import Hashable, Iterator

from clfixer.frontend.expansion import Expansion
from clfixer.frontend.tree import Kind, Node

_CLOSERS = {b"(": b")", b"[": b"]", b"{": b"}"}


class Alignment:
    """The first and last token of each expression. One that does not line up token for token is left out."""

    def __init__(self, function: Node, expansion: Expansion) -> None:
        self.expansion = expansion
        self._texts = [each.token.text for each in expansion.tokens]
        self.ranges: dict[Node, tuple[int, int]] = {}
        self.nodes: dict[tuple[int, int], Node] = {}
        """The outermost expression for each range of tokens."""
        nodes = list(function.walk())
        self._first = self._first_tokens(nodes)
        self._closing = self._brackets()
        for node in reversed(nodes):
            first = self._first.get(node.first_token)
            last = None if first is None else self._last(node, first)
            if first is not None and last is not None:
                self.ranges[node] = first, last
                self.nodes[first, last] = node

    def texts_from(self, node: Node) -> Iterator[bytes]:
        end = len(self._texts)
        return map(self._texts.__getitem__, range(self._first.get(node.first_token, end), end))

    def _first_tokens(self, nodes: list[Node]) -> dict[int, int]:
        """From `Node.first_token` to our index. A macro's token comes once for each use, so the uses are
        paired in order, but only if clang has as many as we do.
        """
        ours: dict[Hashable, list[int]] = {}
        for index, (token, _) in enumerate(self.expansion.tokens):
            # A pasted name is spelled nowhere, so it is matched by its text.
            ours.setdefault(token.text if token.start < 0 else (token.file, token.start), []).append(index)
        clangs: dict[Hashable, dict[int, None]] = {}
        for node in nodes:
            at = node.spelled_at
            is_pasted = node.kind == Kind.NAME and at[0] is None and at not in ours
            clangs.setdefault(node.name.encode() if is_pasted else at, {})[node.first_token] = None
        first: dict[int, int] = {}
        for place, uses in clangs.items():
            if len(ours.get(place, ())) == len(uses):
                first.update(zip(uses, ours[place], strict=True))
        return first

    def _brackets(self) -> dict[int, int]:
        closing, opened = {}, []
        for index, text in enumerate(self._texts):
            if text in _CLOSERS:
                opened.append(index)
            elif opened and text == _CLOSERS[self._texts[opened[-1]]]:
                closing[opened.pop()] = index
        return closing

    def _text(self, index: int) -> bytes:
        return self._texts[index] if index < len(self._texts) else b""

    def _last(self, node: Node, first: int) -> int | None:
        kind, closing = node.kind, self._closing
        if kind in (Kind.NAME, Kind.INTEGER, Kind.LITERAL):
            return first
        if kind in (Kind.PAREN, Kind.STATEMENT_VALUE):
            return closing.get(first)
        if kind in (Kind.REINTERPRET, Kind.SIZEOF):
            return closing.get(first + 1)
        if kind == Kind.COMPOUND_LITERAL:
            return closing.get(closing.get(first, -2) + 1)
        if not node.children:
            return None
        left, right = self.ranges.get(node.children[0]), self.ranges.get(node.children[-1])
        if kind == Kind.CAST and right:
            operand = closing.get(first, -2) + 1
            # The operand of a splat, `(float4)(x)`, has no node for its brackets.
            return right[1] if right[0] == operand else closing.get(operand)
        if left is None:
            return None
        after = self._text(left[1] + 1)
        if kind in (Kind.CALL, Kind.SUBSCRIPT):
            return closing.get(left[1] + 1)
        if kind in (Kind.MEMBER, Kind.SWIZZLE):
            return left[1] + 2 if after in (b".", b"->") else None
        if kind == Kind.IMPLICIT:
            return left[1]
        if kind == Kind.UNARY:
            return left[1] + 1 if node.operator.startswith("x") else left[1]
        if kind in (Kind.BINARY, Kind.ASSIGN) and right:
            return right[1] if after == node.operator.encode() and right[0] == left[1] + 2 else None
        return right[1] if kind == Kind.CONDITIONAL and right and after == b"?" else None
