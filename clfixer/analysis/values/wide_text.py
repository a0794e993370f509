"""Where a program may have 64-bit integers, judged without a look at its expressions."""

from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.syntax.type_layout import any_of
from clfixer.analysis.values.def_use_webs import is_wide
from clfixer.frontend import lexer
from clfixer.frontend.search import Finder, Prefilter, finder
from clfixer.frontend.tree import Kind, Node, Type, TypeKind
from clfixer.frontend.unit import Unit

_WORDS = any_of("long", "LONG_", "upsample", "int64", "INT64")
# With every digit 0 and a blank before every token, a number starts with fixed text, which is quick to find.
_PLAIN = bytes(
    ord("0") if chr(byte) in "123456789" else byte if byte in {*lexer.WORD_BYTES, ord(".")} else ord(" ")
    for byte in range(256)
).lower()
_NUMBERS = finder(rb" 0(?:0{9,}u?|x[0a-f]{9,}u?|b0{33,}u?|(?:x[0a-f]+|0*)u?ll?u?)(?= )")
_LONE_SUFFIX = finder(rb"l(?:(?<= l)|(?<= ul))l?u?(?= )")
_PASTED_NUMBER = finder(rb"\b\d\w*+[\s\\]*##")


def _offsets(code: bytes, start: int, end: int, *more: Finder) -> list[int]:
    plain = b" %s " % code[start:end].translate(_PLAIN)
    numbers = [
        start + at - (plain[at] != ord(" "))
        for find in (_NUMBERS, *more)
        for at in find(plain, 0, len(plain))
    ]
    return sorted(_WORDS.offsets(code, start, end) + numbers)


def _parts(code: bytes, start: int, end: int) -> list[int]:
    pasted = _PASTED_NUMBER(code, start, end) if code.find(b"##", start, end) >= 0 else []
    return sorted(_offsets(code, start, end, _LONE_SUFFIX) + pasted)


WIDE_TEXT = Prefilter(_offsets, loosely=_parts)
"""A type's name, or a number with a suffix or with too many digits for 32 bits."""


def wide_functions(unit: Unit) -> list[Node]:
    """Those that have such text, or name something whose type leads to a 64-bit integer."""
    if unit.has_references:  # C++ gets types in many more ways.
        return unit.functions
    # A struct or enum that is defined inside a struct has program scope too.
    inner = (part for node in unit.declarations if node.kind == Kind.RECORD for part in node.walk())
    tags = [node for node in inner if node.kind in (Kind.RECORD, Kind.ENUM)]
    declared = [node for node in {*unit.declarations, *tags} if _leads_to_wide(node)]
    enumerators = [each for node in declared if node.kind == Kind.ENUM for each in node.children]
    names = Prefilter.word(*(node.name for node in (*declared, *enumerators)))
    return [
        function
        for function in unit.functions
        if unit.may_hold(WIDE_TEXT, function) or (declared and unit.may_hold(names, function))
    ]


def _leads_to_wide(declaration: Node) -> bool:
    pending, seen = [declaration.type], set[Type]()
    if declaration.kind == Kind.FUNCTION:
        pending = [declaration.type.element, *(each.type for each in declaration.parameters)]
    while pending:
        type = pending.pop()
        if is_wide(type):
            return True
        if type not in seen and (is_pointer(type) or type.kind == TypeKind.RECORD):
            seen.add(type)
            pending += [type.element] if is_pointer(type) else [field.type for field in type.fields]
    return False
