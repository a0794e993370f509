"""Build options, as a driver takes them."""

import shlex
from collections.abc import Iterable
from typing import NamedTuple

from clfixer.errors import ClfixerError

VERSIONS = {"CL1.0": 100, "CL1.1": 110, "CL1.2": 120, "CL2.0": 200, "CL3.0": 300}


class BuildOptions(NamedTuple):
    macros: tuple[str, ...] = ()
    """`-DNAME=VALUE` and `-UNAME` words, in order."""
    include_dirs: tuple[str, ...] = ()
    std: str | None = None
    """A key of VERSIONS."""
    flags: tuple[str, ...] = ()
    """All other words, such as `-cl-fast-relaxed-math`."""

    @classmethod
    def parse(cls, text: str) -> "BuildOptions":
        try:
            return cls.from_words(shlex.split(text))
        except ValueError as error:
            raise ClfixerError(f"cannot read the build options: {str(error).lower()}") from None

    @classmethod
    def from_words(cls, words: Iterable[str]) -> "BuildOptions":
        macros, include_dirs, flags = [], [], []
        std = None
        remaining = iter(words)
        for word in remaining:
            if word[:2] in ("-D", "-U", "-I"):
                value = word[2:] or next(remaining, "")
                if not value:
                    raise ClfixerError(f"the build option {word} needs a value")
                if word[1] == "I":
                    include_dirs.append(value)
                else:
                    macros.append(word[:2] + value)
            elif word.startswith("-cl-std="):
                std = _standard(word.partition("=")[2])
            else:
                flags.append(word)
        return cls(tuple(macros), tuple(include_dirs), std, tuple(flags))

    @property
    def version(self) -> int:
        """As `__OPENCL_C_VERSION__` gives it. Without `-cl-std`, drivers build OpenCL C 1.2."""
        return VERSIONS[self.std or "CL1.2"]

    def then(self, later: "BuildOptions") -> "BuildOptions":
        """These options followed by `later`, which wins where they disagree."""
        return BuildOptions(
            self.macros + later.macros,
            self.include_dirs + later.include_dirs,
            later.std or self.std,
            self.flags + later.flags,
        )

    def words(self) -> list[str]:
        std = [f"-cl-std={self.std}"] if self.std else []
        return [*std, *self.macros, *(f"-I{folder}" for folder in self.include_dirs), *self.flags]


def _standard(name: str) -> str:
    std = "CL" + name.upper().removeprefix("CL")
    if std not in VERSIONS:
        raise ClfixerError(f"unknown OpenCL C version {name!r}; choose from {', '.join(VERSIONS)}")
    return std
