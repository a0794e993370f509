"""Finds the functions that have 64-bit integers, so that the trees of the others need not be built."""

from functools import cache

from clfixer.analysis.values.value_types import is_wide, reachable_types, value_type
from clfixer.frontend import Kind, Node, Prefilter, Type, TypeKind, Unit

_WIDE_WORDS = r"long|LONG_|upsample|(?i:int_?(least|fast)?64|intmax)|^_(Bit|Ext)Int$|^__builtin_|^clock_read_"
# With a suffix, or with too many digits for an `int`. More than 22 are those of a fraction.
_WIDE_NUMBERS = r"^(?i:\d\w*lu?|(0*\d{10,22}|0x[\da-f]{9,}|0b[01]{33,})u?)$"
_ORIGINS = Prefilter.matching(f"{_WIDE_WORDS}|{_WIDE_NUMBERS}") | Prefilter.word("mode", "__mode__", "enum")
"""Each way to make a 64-bit integer in OpenCL C needs one of these, or the name of something made so."""


def wide_functions(unit: Unit) -> list[Node]:
    """Those that have a node whose type holds or points to a 64-bit integer. All functions in C++."""
    if unit.has_references:  # C++ and its libraries have too many ways to make a type.
        return unit.functions
    if not unit.may_contain(_ORIGINS):
        return []
    is_wide_type = cache(_leads_to_wide)

    def has_wide_type(node: Node) -> bool:
        parameters = node.parameters if node.kind == Kind.FUNCTION else []
        return is_wide_type(value_type(node), *(each.type for each in parameters))

    # A struct or enum that is defined inside a struct has program scope too.
    inner = (part for node in unit.declarations if node.kind == Kind.RECORD for part in node.walk())
    tags = [node for node in inner if node.kind in (Kind.RECORD, Kind.ENUM)]
    declared = [node for node in {*unit.declarations, *tags} if has_wide_type(node)]
    enumerators = [each for node in declared if node.kind == Kind.ENUM for each in node.children]
    prefilter = _ORIGINS | Prefilter.word(*(node.name for node in (*declared, *enumerators)))
    return [each for each in unit.functions if any(map(has_wide_type, unit.search(prefilter, each)))]


def _leads_to_wide(*types: Type) -> bool:
    return any(
        is_wide(type) or (type.kind == TypeKind.OTHER and type.identity.endswith("long)"))  # `_Atomic`
        for type in reachable_types(*types)
    )
