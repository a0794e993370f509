"""Tells the shim what to do with each argument of a printed kernel. `shim/signatures.c` reads it."""

import struct
from collections.abc import Iterator
from enum import IntEnum

from clfixer.core.results import Printing
from clfixer.core.signatures import Argument, Signature
from clfixer.intercept import wire
from clfixer.intercept.config import Config
from clfixer.intercept.devices import CLVK_VERSION
from clfixer.lowering import PADDED_BUFFERS

# OpenCL's numbers for the answers of `clGetKernelArgInfo`.
_SPACES = {"global": 0x119B, "local": 0x119C, "constant": 0x119D}
_PRIVATE = 0x119E
_ACCESS = {"read_only": 0x11A0, "write_only": 0x11A1, "read_write": 0x11A2, "": 0x11A3}
_QUALIFIERS = {"const": 1, "restrict": 2, "volatile": 4}


class Role(IntEnum):
    AS_GIVEN = 0
    BUFFER = 1
    """A null one is replaced."""
    SHADOWED_IMAGE = 2


def packed_signatures(printing: Printing) -> bytes:
    """A message with a field for each kernel, under its name."""
    needs_padding = PADDED_BUFFERS in printing.assumptions
    fields = [(each.name, wire.packed(_fields(each, needs_padding))) for each in printing.signatures]
    if printing.changes_kernel_list:
        fields.append(("kernel-names", ";".join(each.name for each in printing.signatures).encode()))
    return wire.packed(fields)


def image_settings(config: Config) -> wire.Reply:
    """On which drivers the shim follows each image from its creation, which lets it skip copies."""
    # Under `hook`, a library that was loaded earlier may write to an image unseen.
    if not config.program_pid:
        return []
    if not config.has_targets:
        return [("follow-images", CLVK_VERSION.encode())]
    return [] if all(each.image_writes for each in config.settings.targets) else [("follow-images", b"")]


def _fields(signature: Signature, needs_padding: bool) -> Iterator[tuple[str, bytes]]:
    if needs_padding:
        yield "needs-padding", b""
    for each in signature.arguments:
        info = _SPACES.get(each.space, _PRIVATE), _ACCESS[each.access]
        qualifiers = sum(_QUALIFIERS[word] for word in each.qualifiers)
        yield (
            "argument",
            struct.pack("6I", _role(signature, each), each.added or 0, each.size, *info, qualifiers),
        )
        yield "name", each.name.encode()
        yield "type-name", each.type_name.encode()


def _role(signature: Signature, argument: Argument) -> Role:
    if argument.is_shadowed:
        return Role.SHADOWED_IMAGE
    return Role.BUFFER if argument.is_buffer and signature.replaces_null else Role.AS_GIVEN
