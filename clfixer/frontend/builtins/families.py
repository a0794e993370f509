"""Groups OpenCL C's built-in functions and type names by what rules need to know of them."""

from clfixer.frontend.builtins.vector_access import vector_access

VECTOR_LANES = (2, 3, 4, 8, 16)
UNSIGNED_TYPES = ("uchar", "ushort", "uint", "ulong")
NUMBER_TYPES = ("char", "short", "int", "long", *UNSIGNED_TYPES, "half", "float", "double")
DOUBLE_CONSTANTS = (
    *("M_E", "M_LOG2E", "M_LOG10E", "M_LN2", "M_LN10", "M_SQRT2", "M_SQRT1_2"),
    *("M_PI", "M_PI_2", "M_PI_4", "M_1_PI", "M_2_PI", "M_2_SQRTPI"),
)
"""With `_F` after it, each is a float."""

SECOND_RESULT = frozenset({"fract", "frexp", "lgamma_r", "modf", "remquo", "sincos"})
"""They store a second result through their last argument."""
TYPED_BY_ARGUMENTS = frozenset(
    {
        *("abs", "abs_diff", "add_sat", "bitselect", "clamp", "clz", "ctz", "hadd", "mad_hi", "mad_sat"),
        *("max", "min", "mul_hi", "popcount", "rhadd", "rotate", "select", "sub_sat"),
    }
)
"""Their result is as wide as their integer arguments."""
INTEGER_FUNCTIONS = TYPED_BY_ARGUMENTS | {"mul24", "mad24"}
"""They have forms for integers, and some for floats too."""
SIGNED_RESULT = frozenset({"sin", "cos", "tan", "sinpi", "cospi", "tanh"})
"""Ordinary arguments give results of both signs."""
ROUNDING = frozenset({"floor", "ceil", "round", "rint", "trunc"})
ASYNC_COPIES = ("async_work_group_copy", "async_work_group_strided_copy")
BUFFER_ALIGNMENT = 128
"""Buffers start on a multiple of the largest built-in type's size (`CL_DEVICE_MEM_BASE_ADDR_ALIGN`)."""
BASE_ATOMICS = frozenset({"add", "sub", "xchg", "inc", "dec", "cmpxchg"})
"""After `atom_`. The others are the extended atomics."""

_MIXED_PARAMETERS = ("select", "pown", "rootn", "ldexp", "shuffle", "upsample", "atomic_", "as_")
_ROUNDING_MODES = ("", "_rte", "_rtz", "_rtp", "_rtn")


def stores_through_pointer(name: str) -> bool:
    """Of the math functions and vector accesses."""
    access = vector_access(name)
    return access.is_store if access else name in SECOND_RESULT


def has_mixed_parameters(name: str) -> bool:
    """Whether its parameters are meant to differ in type, as the `float` and the `int` of `pown` do."""
    return name.startswith(_MIXED_PARAMETERS) or vector_access(name) is not None


def vector_types(*scalars: str) -> list[str]:
    return [f"{scalar}{lanes}" for scalar in scalars for lanes in VECTOR_LANES]


def conversions(*types: str) -> list[str]:
    """The `convert_` functions to these types that do not saturate."""
    return [f"convert_{type}{mode}" for type in types for mode in _ROUNDING_MODES]


def words_naming(*types: str) -> list[str]:
    """The floating-point types, and the built-ins that have one of them in their name."""
    return [*types, *(f"as_{type}" for type in types), *conversions(*types)]
