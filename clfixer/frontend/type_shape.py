"""The questions that can be asked of any type, in the front end's tree and in lowering's alike."""

from typing import TYPE_CHECKING, Any, Self

from clfixer.frontend import type_kinds

_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long"}
_FLOATS = {16: "half", 32: "float", 64: "double"}


class TypeShape:
    """Those about numbers look at the lanes of a vector. A subclass may store the answers."""

    __slots__ = ()

    # Subclasses supply these.
    kind: str
    size: int
    """In bytes; negative where the type has none."""
    signed: bool
    count: int
    """Elements of an array or vector."""

    if TYPE_CHECKING:

        @property
        def element(self) -> Any: ...

    @property
    def scalar(self) -> Self:
        return self.element if self.kind == type_kinds.VECTOR else self

    @property
    def innermost(self) -> Self:
        """What is left of an array without its dimensions."""
        return self.element.innermost if self.kind == type_kinds.ARRAY else self

    @property
    def integer_bits(self) -> int:
        """The width of an integer: 1 for `bool`, and 0 for other types."""
        scalar = self.scalar
        return scalar.size * 8 if scalar.kind == type_kinds.INTEGER else int(scalar.kind == type_kinds.BOOL)

    @property
    def float_bits(self) -> int:
        """16 for `half`, 32 for `float`, 64 for `double`, and 0 for other types."""
        scalar = self.scalar
        return scalar.size * 8 if scalar.kind == type_kinds.FLOAT else 0

    @property
    def opencl_name(self) -> str | None:
        """Of a number or a vector, such as `uchar4`."""
        name = _FLOATS.get(self.float_bits) or _INTEGERS.get(self.integer_bits)
        prefix = "u" if self.integer_bits and not self.scalar.signed else ""
        return name and f"{prefix}{name}{self.count if self.is_vector else ''}"

    @property
    def is_small_integer(self) -> bool:
        return self.integer_bits in (8, 16)

    @property
    def is_vector(self) -> bool:
        return self.kind == type_kinds.VECTOR

    @property
    def is_aggregate(self) -> bool:
        return self.kind in (type_kinds.ARRAY, type_kinds.RECORD)

    @property
    def limits(self) -> tuple[int, int]:
        """The least and the greatest value of an integer."""
        bits = self.integer_bits
        return (-(1 << bits - 1), (1 << bits - 1) - 1) if self.scalar.signed else (0, (1 << bits) - 1)
