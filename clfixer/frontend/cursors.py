"""libclang's numbers for kinds of cursor and of operator, in the tree's terms."""

import sys

from clfixer.frontend import libclang
from clfixer.frontend.libclang import Cursor
from clfixer.frontend.tree import Kind

# Values of CXCursorKind.
LAST_DECLARATION = 39
UNEXPOSED = 100
ATTRIBUTES = range(400, 500)
INVALID = range(70, 74)
LEAVES = frozenset({101, 106, 107, 109, 110, 130})
OPERATORS = frozenset({112, 114, 115})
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
