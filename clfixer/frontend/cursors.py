"""libclang's numbers for kinds of cursor and of operator, in the tree's terms."""

import sys

from clfixer.frontend import libclang
from clfixer.frontend.libclang import Cursor
from clfixer.frontend.tree import Kind

# Values of CXCursorKind.
UNION, FIELD, FUNCTION, VARIABLE, PARAMETER = 3, 6, 8, 9, 10
METHOD, CONSTRUCTOR, CONVERSION, FUNCTION_TEMPLATE, LAST_DECLARATION = 21, 24, 26, 30, 39
MEMBER_REFERENCE, LABEL_REFERENCE, OVERLOAD_SET = 47, 48, 49
UNEXPOSED, NAME, MEMBER, CALL, PAREN, SUBSCRIPT, BINARY, LAMBDA = 100, 101, 102, 103, 111, 113, 114, 144
BLOCK, IF, SWITCH, WHILE, RANGE_FOR = 202, 205, 206, 207, 225
DEVICE_ATTRIBUTE, GLOBAL_ATTRIBUTE = 413, 414
MACRO_DEFINITION, MACRO_EXPANSION, STATIC_ASSERT = 501, 502, 602

VARIABLES = frozenset({VARIABLE, PARAMETER})
FUNCTIONS = frozenset({FUNCTION, METHOD, CONSTRUCTOR, 25, CONVERSION, FUNCTION_TEMPLATE})
CLASSES = frozenset({2, UNION, 4, 31, 32})
"""With their templates."""
SCOPES = frozenset({1, 22, 23, 603})
"""Linkage blocks, namespaces and friend declarations, which only hold other declarations."""
INVALID = range(70, 74)
CODE = range(UNEXPOSED, 400)
"""Expressions and statements."""
STATEMENTS = range(200, 300)
ATTRIBUTES = range(400, 500)
ATTRIBUTE_NAMES = {412: "constant", DEVICE_ATTRIBUTE: "device", GLOBAL_ATTRIBUTE: "global", 416: "shared"}
LEAVES = frozenset({NAME, 106, 107, 109, 110, 130})
OPERATORS = frozenset({112, BINARY, 115})
KINDS = {
    2: Kind.RECORD,
    3: Kind.RECORD,
    5: Kind.ENUM,
    6: Kind.FIELD,
    7: Kind.ENUMERATOR,
    8: Kind.FUNCTION,
    9: Kind.VARIABLE,
    10: Kind.PARAMETER,
    20: Kind.TYPEDEF,
    101: Kind.NAME,
    102: Kind.MEMBER,
    103: Kind.CALL,
    106: Kind.INTEGER,
    107: Kind.LITERAL,
    109: Kind.LITERAL,
    110: Kind.INTEGER,
    111: Kind.PAREN,
    112: Kind.UNARY,
    113: Kind.SUBSCRIPT,
    114: Kind.BINARY,
    115: Kind.ASSIGN,
    116: Kind.CONDITIONAL,
    117: Kind.CAST,
    118: Kind.COMPOUND_LITERAL,
    119: Kind.INITIALIZERS,
    121: Kind.STATEMENT_VALUE,
    130: Kind.INTEGER,
    136: Kind.SIZEOF,
    200: Kind.ANNOTATED,
    201: Kind.LABEL,
    202: Kind.BLOCK,
    203: Kind.CASE,
    204: Kind.DEFAULT,
    205: Kind.IF,
    206: Kind.SWITCH,
    207: Kind.WHILE,
    208: Kind.DO,
    209: Kind.FOR,
    210: Kind.GOTO,
    211: Kind.GOTO,
    212: Kind.CONTINUE,
    213: Kind.BREAK,
    214: Kind.RETURN,
    230: Kind.EMPTY,
    231: Kind.DECLARATION,
    **dict.fromkeys(ATTRIBUTES, Kind.ATTRIBUTE),
}
CPP_KINDS = {
    **KINDS,
    **dict.fromkeys(CLASSES, Kind.RECORD),
    **dict.fromkeys(FUNCTIONS, Kind.FUNCTION),
    36: Kind.TYPEDEF,
    **dict.fromkeys(range(124, 129), Kind.CAST),
    131: Kind.LITERAL,
    215: Kind.ASSEMBLY,
    RANGE_FOR: Kind.FOR,
}
# In the order of CXBinaryOperatorKind and CXUnaryOperatorKind.
_BINARY_SIGNS = ".* ->* * / % + - << >> <=> < > <= >= == != & ^ | && || = *= /= %= += -= <<= >>= &= ^= |= ,"
_UNARY_SIGNS = "x++ x-- ++x --x &x *x +x -x ~x !x __real __imag __extension__ co_await"
_BINARY, _UNARY = (["", *map(sys.intern, signs.split())] for signs in (_BINARY_SIGNS, _UNARY_SIGNS))


def operation_of(cursor: Cursor) -> tuple[str, str]:
    """The kind and operator of a cursor that is among `OPERATORS`."""
    kind = KINDS[cursor.kind]
    if kind == Kind.UNARY:
        return kind, _UNARY[libclang.unary_operator(cursor)]
    operator = _BINARY[libclang.binary_operator(cursor)]
    return Kind.ASSIGN if operator == "=" else kind, operator
