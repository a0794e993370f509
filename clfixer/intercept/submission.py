"""A program as the application handed it to the driver."""

import hashlib
import os
import re
from typing import NamedTuple

from clfixer.core.options import BuildOptions
from clfixer.frontend import Program
from clfixer.frontend.includes import mentions
from clfixer.intercept.wire import Request

EMBEDDED_HEADERS = "embedded"
"""The folder, which exists nowhere, of the headers given to `clCompileProgram`."""

_KERNEL_NAME = re.compile(rb"(?:kernel\b|__global__)[^;{]{0,300}?\bvoid\s+(?:__attribute__\S*\s+)*(\w{1,60})")
_CHARACTER = re.compile(r"""((?<!\S)-D +)(\w+='(?:\\\w+|[^\s'"\\])')(?!\S)""")


def as_shell_words(options: str) -> str:
    """To a driver, `-D SEP=','` defines a character. So its quotes are quoted."""
    return _CHARACTER.sub(r'\1"\2"', options)


class Submission(NamedTuple):
    name: str
    """Its first kernel's name and a hash: the same in every run."""
    source: bytes
    options: str
    headers: tuple[tuple[str, bytes], ...]
    is_whole: bool
    """False for `clCompileProgram`."""
    folder: str
    """The application's working directory."""
    searches_folder: bool
    """Whether the driver looks for headers there first, as PoCL does and clvk does not."""
    suffix: str = ".cl"

    @classmethod
    def read(cls, request: Request, *, searches_folder: bool) -> "Submission":
        source, options = request["source"][0].rstrip(b"\0"), os.fsdecode(request["options"][0].rstrip(b"\0"))
        headers: dict[str, bytes] = {}
        for name, text in zip(request["header-name"], request["header"], strict=True):
            headers.setdefault(os.fsdecode(name), text.rstrip(b"\0"))  # Of namesakes, the first counts.
        hasher = hashlib.sha256(source)
        hasher.update(ascii((options, headers)).encode())
        kernel = _KERNEL_NAME.search(source)
        label = f"{kernel[1].decode() if kernel else 'program'}-{hasher.hexdigest()[:10]}"
        is_whole = not request["compile-only"]
        folder = os.fsdecode(request["folder"][0])
        return cls(label, source, options, tuple(headers.items()), is_whole, folder, searches_folder)

    @property
    def path(self) -> str:
        return self.name + self.suffix

    def program(self) -> Program:
        options = BuildOptions.parse(as_shell_words(self.options))
        folders = [EMBEDDED_HEADERS] if self.headers else []
        # Left out if nothing is included, so that one cache entry serves every working directory.
        if self.searches_folder and any(mentions(self.source)):
            folders.append(self.folder)
        folders += (os.path.join(self.folder, folder) for folder in options.include_dirs)
        headers = tuple((os.path.join(EMBEDDED_HEADERS, name), text) for name, text in self.headers)
        options = options._replace(include_dirs=tuple(folders))
        return Program(self.source, self.path, options, headers, self.is_whole)
