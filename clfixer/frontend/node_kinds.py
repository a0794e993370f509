"""Node kinds, with the children of each. Use them as `tree.Kind`."""

from typing import Final

FUNCTION: Final = "function"  # parameters, then the body if it is a definition
PARAMETER: Final = "parameter"
VARIABLE: Final = "variable"  # array sizes, then the initialiser
FIELD: Final = "field"
RECORD: Final = "record"
ENUM: Final = "enum"
ENUMERATOR: Final = "enumerator"
TYPEDEF: Final = "typedef"
ATTRIBUTE: Final = "attribute"

BLOCK: Final = "block"
DECLARATION: Final = "declaration"  # variables
IF: Final = "if"  # condition, then, else if there is one
FOR: Final = "for"  # see Node.loop
WHILE: Final = "while"
DO: Final = "do"
SWITCH: Final = "switch"  # value, body
CASE: Final = "case"  # value, statement
DEFAULT: Final = "default"  # statement
LABEL: Final = "label"  # statement
GOTO: Final = "goto"
BREAK: Final = "break"
CONTINUE: Final = "continue"
RETURN: Final = "return"
EMPTY: Final = "empty"
ASSEMBLY: Final = "assembly"  # operands; in HIP and CUDA only
ANNOTATED: Final = "annotated"  # a statement under an attribute or `#pragma unroll`

INTEGER: Final = "integer"
LITERAL: Final = "literal"  # floating-point or string
NAME: Final = "name"
PAREN: Final = "paren"
UNARY: Final = "unary"
BINARY: Final = "binary"  # the comma, && and || too
ASSIGN: Final = "assign"  # = and the compound forms
CONDITIONAL: Final = "conditional"
CALL: Final = "call"  # callee, arguments
SUBSCRIPT: Final = "subscript"
MEMBER: Final = "member"
SWIZZLE: Final = "swizzle"
CAST: Final = "cast"
IMPLICIT: Final = "implicit"  # a conversion, a load or an array's decay
REINTERPRET: Final = "reinterpret"  # as_T
COMPOUND_LITERAL: Final = "compound literal"  # vector literals too
INITIALIZERS: Final = "initializers"
SIZEOF: Final = "sizeof"  # alignof and vec_step too; the operand is not evaluated
STATEMENT_VALUE: Final = "statement value"  # ({ ... })
OTHER: Final = "other"
