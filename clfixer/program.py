"""What a driver is handed to build."""

from typing import NamedTuple

from clfixer.options import BuildOptions


class Program(NamedTuple):
    source: bytes
    path: str = "<source>"
    """As the user spelled it. `#include "..."` looks in its folder first."""
    options: BuildOptions = BuildOptions()
    headers: tuple[tuple[str, bytes], ...] = ()
    """Paths and contents that stand in for files on disk."""
    is_whole: bool = True
    """False for a part that will be linked with others, which may call its functions."""
