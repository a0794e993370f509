"""The part of libclang's C API that clfixer uses.

`clang.cindex` wraps every result in checked objects, which makes a walk five times as slow as these calls.
"""

import ctypes
import os
import sys
from collections.abc import Callable
from ctypes import Structure, byref, c_char_p, c_int, c_longlong, c_size_t, c_uint, c_ulong, c_void_p
from typing import Any, cast

import clang.native  # type: ignore[import-untyped]

_NATIVE = os.path.dirname(clang.native.__file__)
_LIBRARY = {"darwin": "libclang.dylib", "win32": "libclang.dll"}.get(sys.platform, "libclang.so")
RESOURCE_INCLUDE = os.path.join(_NATIVE, "resource", "include")

MACRO_BIT = 1 << 31
"""Set in the raw form of a location inside a macro expansion."""


class Cursor(Structure):
    __slots__ = ()
    _fields_ = (("kind", c_int), ("extra", c_int), ("decl", c_size_t), ("stmt", c_size_t), ("unit", c_size_t))


class CType(Structure):
    __slots__ = ()
    _fields_ = (("kind", c_int), ("identity", c_size_t), ("unit", c_size_t))


class Position(Structure):
    _fields_ = (("manager", c_size_t), ("language", c_size_t), ("raw", c_uint))


class Extent(Structure):
    __slots__ = ()
    _fields_ = (("manager", c_size_t), ("language", c_size_t), ("start", c_uint), ("end", c_uint))

    def position(self, raw: int) -> Position:
        return Position(self.manager, self.language, raw)


class String(Structure):
    _fields_ = (("data", c_size_t), ("flags", c_uint))


class UnsavedFile(Structure):
    _fields_ = (("path", c_char_p), ("data", c_char_p), ("length", c_ulong))


class CToken(Structure):
    _fields_ = (("fields", c_uint * 4), ("data", c_size_t))


class ExtentList(Structure):
    _fields_ = (("count", c_uint), ("extents", ctypes.POINTER(Extent)))


class Handle(c_void_p):
    """A subclass, so that ctypes does not turn results into integers that it would pass back as `int`."""


# PyDLL keeps the GIL: most calls are shorter than releasing it. Only parsing lets other threads run.
_quick = ctypes.PyDLL(os.path.join(_NATIVE, _LIBRARY))
_slow = ctypes.CDLL(os.path.join(_NATIVE, _LIBRARY))


def bind(name: str, result: Any, library: ctypes.CDLL = _quick) -> Callable[..., Any]:
    """ctypes assumes an `int`, so this module calls the functions that give one, or nothing, directly."""
    # No argtypes: checking them doubles the cost of a call.
    function = library[f"clang_{name}"]
    function.restype = result
    return function


def bind_string(name: str, encoding: str | None = "utf-8") -> Callable[..., Any]:
    """For a function that gives a `CXString`, which must be freed. Without an encoding, bytes come back."""

    def take(string: String, *_: object) -> str | bytes:
        data: bytes = _c_string(string) or b""
        _quick.clang_disposeString(string)
        return data.decode(encoding, "replace") if encoding else data

    function: Any = bind(name, String)
    function.errcheck = take
    return cast(Callable[..., Any], function)


create_index = bind("createIndex", Handle)
dispose_index = bind("disposeIndex", None)
parse = bind("parseTranslationUnit2", c_int, _slow)
dispose_unit = bind("disposeTranslationUnit", None)
unit_cursor = bind("getTranslationUnitCursor", Cursor)

cursor_extent = bind("getCursorExtent", Extent)
cursor_position = bind("getCursorLocation", Position)
name_of: Callable[[Cursor], str] = bind_string("getCursorSpelling")
cursor_type = bind("getCursorType", CType)
cursor_referenced = bind("getCursorReferenced", Cursor)
cursor_definition = bind("getCursorDefinition", Cursor)
cursor_is_definition = bind("isCursorDefinition", c_uint)
cursor_semantic_parent = bind("getCursorSemanticParent", Cursor)
initializer_of = bind("Cursor_getVarDeclInitializer", Cursor)
template_of = bind("getSpecializedCursorTemplate", Cursor)
enumerator_value = bind("getEnumConstantDeclValue", c_longlong)
cursor_storage = bind("Cursor_getStorageClass", c_int)
field_bit_offset = bind("Cursor_getOffsetOfField", c_longlong)
cursor_is_inline = bind("Cursor_isFunctionInlined", c_uint)
binary_operator = bind("getCursorBinaryOperatorKind", c_int)
unary_operator = bind("getCursorUnaryOperatorKind", c_int)

_evaluate = bind("Cursor_Evaluate", Handle)
_result_integer = bind("EvalResult_getAsLongLong", c_longlong)
_result_float = bind("EvalResult_getAsDouble", ctypes.c_double)

canonical_type = bind("getCanonicalType", CType)
unqualified_type = bind("getUnqualifiedType", CType)
type_spelling: Callable[[CType], str] = bind_string("getTypeSpelling")
type_declaration = bind("getTypeDeclaration", Cursor)
typedef_target = bind("getTypedefDeclUnderlyingType", CType)
enum_type = bind("getEnumDeclIntegerType", CType)
pointee_type = bind("getPointeeType", CType)
element_type = bind("getElementType", CType)
element_count = bind("getNumElements", c_longlong)
result_type = bind("getResultType", CType)
parameter_count = bind("getNumArgTypes", c_int)
parameter_type = bind("getArgType", CType)
size_of = bind("Type_getSizeOf", c_longlong)
align_of = bind("Type_getAlignOf", c_longlong)
is_const = bind("isConstQualifiedType", c_uint)
is_volatile = bind("isVolatileQualifiedType", c_uint)
is_restrict = bind("isRestrictQualifiedType", c_uint)
address_space = bind("getAddressSpace", c_uint)
visit_fields = bind("Type_visitFields", c_uint)
visit_bases = bind("visitCXXBaseClasses", c_uint)

get_file = bind("getFile", Handle)
file_name = bind_string("getFileName", None)
file_contents = bind("getFileContents", c_void_p)
position_at = bind("getLocationForOffset", Position)
expansion_position = bind("getExpansionLocation", None)
spelling_position = bind("getSpellingLocation", None)
file_position = bind("getFileLocation", None)
in_system_header = bind("Location_isInSystemHeader", c_int)
skipped_extents = bind("getAllSkippedRanges", ctypes.POINTER(ExtentList))
dispose_extents = bind("disposeSourceRangeList", None)

_token_spelling = bind_string("getTokenSpelling", None)
_token_position = bind("getTokenLocation", Position)

unit_diagnostics = bind("getDiagnosticSetFromTU", Handle)
diagnostic_severity = bind("getDiagnosticSeverity", c_int)
diagnostic_position = bind("getDiagnosticLocation", Position)
diagnostic_spelling = bind_string("getDiagnosticSpelling")
diagnostic_option = bind_string("getDiagnosticOption")
diagnostic_notes = bind("getChildDiagnostics", Handle)
_set_item = bind("getDiagnosticInSet", Handle)

_c_string = bind("getCString", c_char_p)
_visit_children = bind("visitChildren", c_uint)
_overload = bind("getOverloadedDecl", Cursor)
_printing_policy = bind("getCursorPrintingPolicy", Handle)
_pretty_printed = bind_string("getCursorPrettyPrinted", None)

# Values of CXEvalResultKind and CXPrintingPolicyProperty.
_RESULT_READERS = {1: _result_integer, 2: _result_float}
_TERSE_OUTPUT = 17


def is_system(cursor: Cursor) -> bool:
    return bool(in_system_header(cursor_position(cursor)))


def diagnostics_in(diagnostic_set: Handle) -> list[Handle]:
    count = _quick.clang_getNumDiagnosticsInSet(diagnostic_set)
    return [_set_item(diagnostic_set, index) for index in range(count)]


def overloads(names: Cursor) -> list[Cursor]:
    return [_overload(names, index) for index in range(_quick.clang_getNumOverloadedDecls(names))]


def printed(declaration: Cursor, *, with_body: bool = True) -> bytes:
    """clang's own rendering, with macros expanded. It is not always equivalent code."""
    policy = _printing_policy(declaration)
    _quick.clang_PrintingPolicy_setProperty(policy, _TERSE_OUTPUT, not with_body)
    text: bytes = _pretty_printed(declaration, policy)
    _quick.clang_PrintingPolicy_dispose(policy)
    return text


def evaluate(cursor: Cursor) -> int | float | None:
    """The expression's value, if clang can fold it to a number. Integers come as signed 64-bit ones."""
    result = _evaluate(cursor)
    if not result:
        return None
    read = _RESULT_READERS.get(_quick.clang_EvalResult_getKind(result))
    value: int | float | None = read(result) if read else None
    _quick.clang_EvalResult_dispose(result)
    return value


def tokens(unit: Handle, extent: Extent) -> list[tuple[bytes, Position, int]]:
    """The text, place and length of those that are spelled there, comments included: at least one.

    They may be in no file. Only a name has its splices taken out.
    """
    array, count = ctypes.POINTER(CToken)(), c_uint()
    _quick.clang_tokenize(unit, extent, byref(array), byref(count))
    found = [
        (_token_spelling(unit, token), _token_position(unit, token), token.fields[2])
        for token in array[: count.value]
    ]
    _quick.clang_disposeTokens(unit, array, count)
    return found


def resolve(how: Callable[..., Any], position: Position) -> tuple[int | None, int]:
    """The file handle and offset of a position, by one of the three `*_position` functions."""
    file, offset = c_void_p(), c_uint()
    how(position, byref(file), None, None, byref(offset))
    return file.value, offset.value


_CONTINUE = 1
_ChildVisitor = ctypes.PYFUNCTYPE(c_int, Cursor)
_InclusionVisitor = ctypes.PYFUNCTYPE(None, c_void_p, ctypes.POINTER(Position), c_uint)


def lister(visit: Callable[..., Any] = _visit_children) -> Callable[[Cursor | CType], list[Cursor]]:
    """A function that lists what `visit` visits. It has state, so each translation unit makes its own."""
    found: list[Cursor] = []

    # libclang passes two more arguments; in the C calling conventions a callee may ignore them.
    def collect(cursor: Cursor) -> int:
        found.append(cursor)
        return _CONTINUE

    visitor = _ChildVisitor(collect)

    def listed(parent: Cursor | CType) -> list[Cursor]:
        nonlocal found
        found = []
        visit(parent, visitor, None)
        return found

    return listed


def inclusions(unit: Handle) -> list[tuple[int, list[tuple[int | None, int]]]]:
    """Each time a file was entered: its handle, and the `#include`s that led there, innermost first."""
    found = []

    def collect(file: int, stack: Any, depth: int) -> None:
        found.append((file, [resolve(file_position, stack[level]) for level in range(depth)]))

    _quick.clang_getInclusions(unit, _InclusionVisitor(collect), None)
    return found
