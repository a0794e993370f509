"""Recovers the lanes that a swizzle such as `v.xy` selects, which libclang does not give."""

import re
from functools import lru_cache
from itertools import pairwise

from clfixer.frontend import Kind, Node, TypeKind, details, lexer

SELECTOR = r"^(?:[xyzw]{1,16}|[rgba]{1,16}|[sS][0-9a-fA-F]{1,16}|lo|hi|even|odd)$"
"""A pattern for the word after the dot."""
_ACCESS_SIGNS = (b".", b"->")


def selector_lanes(selector: str, count: int) -> tuple[int, ...] | None:
    """For a vector of `count` lanes. None if the word is no selector."""
    if not re.match(SELECTOR, selector):
        return None
    whole = range(4 if count == 3 else count)
    half = len(whole) // 2
    halves = {"lo": whole[:half], "hi": whole[half:], "even": whole[::2], "odd": whole[1::2]}
    if selector in halves:
        return tuple(halves[selector])
    if selector[0] in "sS":
        return tuple(int(digit, 16) for digit in selector[1:])
    return tuple("xyzwrgba".index(letter) % 4 for letter in selector)


def swizzle_lanes(swizzle: Node) -> tuple[int, ...] | None:
    """None if they cannot be told."""
    base = swizzle.children[0].type
    count = (base.element if base.kind == TypeKind.POINTER else base).count
    function = swizzle.function
    if function is None:
        return None
    # The node's last token is the selector, unless it is a macro, which clang's rendering would not have.
    *_, sign, word = [b"", b"", *lexer.token_texts(swizzle.span.code)]
    if sign in _ACCESS_SIGNS and re.search(rb"(?:\.|->)%s\b" % re.escape(word), _rendering(function)):
        return selector_lanes(word.decode("ascii", "replace"), count)
    return selector_lanes(_accessors(function).get(swizzle, ""), count)


@lru_cache(maxsize=1)
def _rendering(function: Node) -> bytes:
    """As clang prints it, with macros expanded."""
    return lexer.blank_comments(details.pretty_text(function).encode())


@lru_cache(maxsize=1)
def _accessors(function: Node) -> dict[Node, str]:
    """The word of each member access and swizzle. It takes the function's whole tree."""
    pairs = pairwise(lexer.token_texts(_rendering(function)))
    words = [word.decode("utf-8", "replace") for sign, word in pairs if sign in _ACCESS_SIGNS]
    # A word is printed after all of its operand, so the nodes are needed in post-order.
    nodes, pending = [], [function]
    while pending:
        nodes.append(pending.pop())
        pending += nodes[-1].children
    accesses = [node for node in reversed(nodes) if node.kind in (Kind.MEMBER, Kind.SWIZZLE)]
    return dict(zip(accesses, words, strict=True)) if len(accesses) == len(words) else {}
