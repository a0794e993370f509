"""The calls of the runtime that copy or fill memory."""

from collections.abc import Iterator
from typing import NamedTuple

from clfixer.analysis.host.memory import HostMemory
from clfixer.frontend import Node, Unit

_SIDES = {"H": "Host", "D": "Device"}


class Copy(NamedTuple):
    call: Node
    destination: Node
    source: Node | None
    size: Node
    """For a copy of rows, that of one row."""
    direction: tuple[str, str] | None
    """From and to, each `Host` or `Device`."""
    kind: Node | None = None
    """The argument that states the direction."""
    symbol: Node | None = None
    """The side that is a variable of the device's."""


def copies(unit: Unit) -> Iterator[Copy]:
    for full_name, call in unit.analysis(HostMemory).runtime_calls:
        name = full_name.removesuffix("Async").removesuffix("WithStream")
        if len(call.arguments) < 3:
            continue
        destination, source, size, *rest = call.arguments
        if name == "Memcpy2D" and len(rest) > 3:
            name, source, size, rest = "Memcpy", size, rest[1], rest[3:]
        if name == "Memcpy" and rest:
            start, _, end = rest[0].bare.name.partition("Memcpy")[2].partition("To")
            yield Copy(call, destination, source, size, (start, end) if end else None, rest[0].bare)
        elif name in ("MemcpyHtoD", "MemcpyDtoH", "MemcpyDtoD"):
            yield Copy(call, destination, source, size, (_SIDES[name[-4]], _SIDES[name[-1]]))
        elif name in ("MemcpyToSymbol", "MemcpyFromSymbol"):
            symbol = destination if name == "MemcpyToSymbol" else source
            yield Copy(call, destination, source, size, None, symbol=symbol)
        elif name == "Memset":
            yield Copy(call, destination, None, size, None)
