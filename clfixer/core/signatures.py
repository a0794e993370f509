"""A kernel as the host knows it, and how its arguments map to those of the printed kernel.

The host's arguments keep their positions. Those that lowering adds come after them, and are passed by value.
"""

import struct
from collections.abc import Container, Mapping
from typing import NamedTuple


class ImageShape(NamedTuple):
    region: tuple[int, int, int]
    """The whole image, as `clEnqueueCopyImageToBuffer` takes it."""
    order: int
    data_type: int
    pixel_size: int

    def packed(self) -> bytes:
        """The `uint4` that `helpers/images.cl` reads. The shim's `measure` makes the same."""
        format = self.pixel_size << 16 | (self.order & 0xFF) << 8 | self.data_type & 0xFF
        return struct.pack("4I", *self.region, format)


class Argument(NamedTuple):
    """The first five are what `clGetKernelArgInfo` says."""

    name: str
    type_name: str
    space: str
    access: str = ""
    """Of an image: `read_only`, `write_only` or `read_write`."""
    qualifiers: tuple[str, ...] = ()
    size: int = 0
    """Of a value. Lowering may round it up to whole words."""
    added: int | None = None
    """The position of the argument that has this image's shape, or says that this buffer is not null."""

    @property
    def is_buffer(self) -> bool:
        return self.space in ("global", "constant") and not self.access

    @property
    def is_shadowed(self) -> bool:
        """Whether the printed kernel takes this image as a buffer, in which each pixel has whole words."""
        return bool(self.access) and self.added is not None


class Signature(NamedTuple):
    name: str
    arguments: tuple[Argument, ...]
    replaces_null: bool = False
    """Whether any buffer may take the place of a null one."""

    def added_values(self, null: Container[int], images: Mapping[int, ImageShape]) -> list[bytes]:
        """The arguments after the host's, given the positions of its null buffers and shadowed images."""
        values = {
            each.added: images[at].packed() if each.is_shadowed else struct.pack("I", at not in null)
            for at, each in enumerate(self.arguments)
            if each.added is not None
        }
        return [values[position] for position in sorted(values)]

    def with_added(self, added: Mapping[int, int]) -> "Signature":
        """`added` is by the host's positions."""
        arguments = (each._replace(added=added.get(at)) for at, each in enumerate(self.arguments))
        return self._replace(arguments=tuple(arguments))

    def like(self, original: "Signature | None") -> "Signature":
        """The same mapping, with the original's names and types."""
        if original is None or len(original.arguments) != len(self.arguments):
            return self
        pairs = zip(original.arguments, self.arguments, strict=True)
        return self._replace(arguments=tuple(first._replace(added=own.added) for first, own in pairs))
