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
_CODES = {
    Kind.RECORD: CLASSES,
    Kind.ENUM: [5],
    Kind.FIELD: [FIELD],
    Kind.ENUMERATOR: [7],
    Kind.FUNCTION: FUNCTIONS,
    Kind.VARIABLE: [VARIABLE],
    Kind.PARAMETER: [PARAMETER],
    Kind.TYPEDEF: [20, 36],
    Kind.NAME: [NAME],
    Kind.MEMBER: [MEMBER],
    Kind.CALL: [CALL],
    Kind.INTEGER: [106, 110, 130],
    Kind.LITERAL: [107, 109, 131],
    Kind.PAREN: [PAREN],
    Kind.UNARY: [112],
    Kind.SUBSCRIPT: [SUBSCRIPT],
    Kind.BINARY: [BINARY],
    Kind.ASSIGN: [115],
    Kind.CONDITIONAL: [116],
    Kind.CAST: [117, *range(124, 129)],
    Kind.COMPOUND_LITERAL: [118],
    Kind.INITIALIZERS: [119],
    Kind.STATEMENT_VALUE: [121],
    Kind.SIZEOF: [136],
    Kind.ANNOTATED: [200],
    Kind.LABEL: [201],
    Kind.BLOCK: [BLOCK],
    Kind.CASE: [203],
    Kind.DEFAULT: [204],
    Kind.IF: [IF],
    Kind.SWITCH: [SWITCH],
    Kind.WHILE: [WHILE],
    Kind.DO: [208],
    Kind.FOR: [209, RANGE_FOR],
    Kind.GOTO: [210, 211],
    Kind.CONTINUE: [212],
    Kind.BREAK: [213],
    Kind.RETURN: [214],
    Kind.EMPTY: [230],
    Kind.DECLARATION: [231],
}
KINDS = {code: kind for kind, codes in _CODES.items() for code in codes}
CPP_KINDS = KINDS | {215: Kind.ASSEMBLY}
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


def has_initializer(variable: Cursor) -> bool:
    return libclang.initializer_of(variable).kind not in INVALID
