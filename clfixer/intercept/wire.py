"""The format of the messages between the shim and the server, one request and its reply a connection.

A message is its length, then its fields. A field is a name, NUL, the value's length, the value, NUL.
Lengths are 64-bit in the machine's byte order. A name may repeat.
Before a reply, the greatest length may come any number of times: it restarts the shim's time limit.
"""

import socket
import struct
from collections import defaultdict
from collections.abc import Iterable

Request = defaultdict[str, list[bytes]]
Reply = Iterable[tuple[str, bytes]]

_LENGTH = struct.Struct("=Q")


def receive(connection: socket.socket) -> Request:
    request: Request = defaultdict(list)
    try:
        with connection.makefile("rb") as stream:
            (size,) = _LENGTH.unpack(stream.read(_LENGTH.size))
            data = stream.read(size)
        if len(data) < size:
            raise ConnectionResetError
        at = 0
        while at < size:
            name_end = data.index(0, at)
            (length,) = _LENGTH.unpack_from(data, name_end + 1)
            start = name_end + 1 + _LENGTH.size
            request[data[at:name_end].decode()].append(data[start : start + length])
            at = start + length + 1
    except (struct.error, ValueError, OverflowError, MemoryError):
        raise ConnectionError("a malformed message") from None
    return request


def packed(reply: Reply) -> bytes:
    """The fields alone. One field's value can hold others."""
    return b"".join(b"%b\0%b%b\0" % (name.encode(), _LENGTH.pack(len(data)), data) for name, data in reply)


def send(connection: socket.socket, reply: Reply) -> None:
    fields = packed(reply)
    connection.sendall(_LENGTH.pack(len(fields)) + fields)


def restart_time_limit(connection: socket.socket) -> None:
    connection.sendall(b"\xff" * _LENGTH.size)
