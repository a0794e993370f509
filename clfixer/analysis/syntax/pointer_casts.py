"""Finds the explicit casts to pointer types without building every multiplication."""

from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.syntax.type_layout import type_names
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import Kind, Node
from clfixer.frontend.unit import Unit

_QUALIFIERS = (
    "const",
    "volatile",
    "restrict",
    "private",
    "global",
    "local",
    "constant",
    "generic",
    "attribute",
)
_AFTER_LAST_STAR = (
    *(")", ">", "_Nonnull", "_Nullable"),
    *(form.format(word) for word in _QUALIFIERS for form in ("{}", "__{}", "__{}__")),
)
_POINTER_TYPE = Prefilter.sign("*").followed_by(*_AFTER_LAST_STAR)


def pointer_casts(unit: Unit) -> list[Node]:
    prefilter = _POINTER_TYPE | Prefilter.word(*type_names(unit, is_pointer))
    if unit.has_references:  # A C++ class or namespace may hold the typedef.
        prefilter |= Prefilter.sign("::")
    found = unit.search(prefilter)
    return [node for node in found if node.kind == Kind.CAST and node.children and is_pointer(node.type)]
