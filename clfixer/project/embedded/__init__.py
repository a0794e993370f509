"""Kernels in string literals of Python and C++ source. This module only tells which files hold some."""

import re
from typing import TYPE_CHECKING

from clfixer.core.findings import Note
from clfixer.core.language import is_python
from clfixer.frontend.language_detection import includes_runtime

if TYPE_CHECKING:
    from clfixer.project.embedded.literal import Literal

# In a host's own text a word may follow an escape, as in "\nkernel".
_KERNEL = (
    rb"(?:\b|(?<=\\[nt]))(?:(?:__)?kernel\s+(?:__attribute__|void\b)|void\s+(?:__)?kernel\s+\w|__kernel\b)"
)


def has_kernel(text: bytes) -> bool:
    return b"kernel" in text and re.search(_KERNEL, text) is not None


def is_host(path: str, data: bytes) -> bool:
    """Whether the file is read for its literals, and not as a kernel itself."""
    if is_python(path):
        return True
    return b'R"' in data and not includes_runtime(data) and any(find_literals(path, data))


def holds_kernels(path: str, data: bytes) -> bool:
    """Whether a folder search takes this file, which has one of the HOST_SUFFIXES."""
    if not is_python(path):
        return b'R"' in data and has_kernel(data) and is_host(path, data)
    return has_kernel(data) and re.search(rb"pyopencl|get_(?:global|local|group)_id", data) is not None


def find_literals(path: str, data: bytes) -> "tuple[list[Literal], list[Note]]":
    """The kernels, and why others are skipped."""
    if is_python(path):
        from clfixer.project.embedded.python import python_literals

        return python_literals(path, data)
    from clfixer.project.embedded.cpp import raw_strings

    return raw_strings(path, data), []
