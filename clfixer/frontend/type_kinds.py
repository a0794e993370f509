"""Kinds of type. Use them as `tree.TypeKind`."""

from typing import Final

VOID: Final = "void"
BOOL: Final = "bool"
INTEGER: Final = "integer"  # enums too
FLOAT: Final = "float"
VECTOR: Final = "vector"
POINTER: Final = "pointer"
ARRAY: Final = "array"
RECORD: Final = "record"
FUNCTION: Final = "function"
OTHER: Final = "other"
