"""The only code that knows libclang. These names are what analyses and rules are written in."""

from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.program import Program
from clfixer.frontend.text import CodeFile
from clfixer.frontend.tree import (
    COMPARISONS,
    LOOPS,
    STEPS,
    WRITES,
    Kind,
    Loop,
    Node,
    Span,
    Type,
    TypeKind,
    ancestors_of,
    by_function,
)
from clfixer.frontend.unit import Diagnostic, Unit

__all__ = [
    "COMPARISONS",
    "LOOPS",
    "STEPS",
    "WRITES",
    "CodeFile",
    "Diagnostic",
    "Kind",
    "Loop",
    "Node",
    "Prefilter",
    "Program",
    "Span",
    "Type",
    "TypeKind",
    "Unit",
    "ancestors_of",
    "by_function",
]
