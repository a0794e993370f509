"""Parses build options as a driver takes them, whether from a command line, a file or a running program."""

import re
import shlex
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple, Self

from clfixer.core.clvk_shell import unquoted_words
from clfixer.core.errors import ClfixerError
from clfixer.core.language import Language

VERSIONS = {"CL1.0": 100, "CL1.1": 110, "CL1.2": 120, "CL2.0": 200, "CL3.0": 300}

_CPP_OPTIONS = tuple(f"{option}={name}++" for option in ("-cl-std", "-std", "--std") for name in ("c", "gnu"))
_CPP_VERSIONS = ("11", "14", "17", "20", "23")
_LANGUAGES: dict[str, Language] = {"hip": "hip", "cuda": "cuda", "cu": "cuda", "cl": "opencl"}
_QUOTING = re.compile(r"""["'\\]""")
_WORD = re.compile(r"[^ \t\r\n]+")
_LEVEL = re.compile(r"--?O=?[0-3sz]")


class BuildOptions(NamedTuple):
    macros: tuple[str, ...] = ()
    """`-DNAME=VALUE` and `-UNAME` words, in order."""
    include_dirs: tuple[str, ...] = ()
    std: str | None = None
    """A key of VERSIONS."""
    flags: tuple[str, ...] = ()
    """All other words, such as `-cl-fast-relaxed-math`."""
    language: Language | None = None
    """From `-x`. Without it the file's name and text tell."""
    cpp_std: str | None = None
    """The C++ standard of HIP or CUDA source, such as `c++20`."""
    unquoted: tuple[str, ...] = ()
    """The words that clvk's shell would misread, as the host spells them. Only `as_spelled` sets this."""

    @classmethod
    def parse(cls, text: str) -> "BuildOptions":
        try:
            # shlex reads a character at a time, which would be a quarter of a cached build's cost.
            return cls.from_words(shlex.split(text) if _QUOTING.search(text) else _WORD.findall(text))
        except ValueError as error:
            raise ClfixerError(f"cannot read the build options: {str(error).lower()}") from None

    @classmethod
    def of(cls, defines: Iterable[str] = (), folders: Iterable[str] = (), std: str | None = None) -> Self:
        pairs = [*(("-D", define) for define in defines), *(("-I", folder) for folder in folders)]
        return cls.from_words(chain(*pairs, [f"-cl-std={std}"] if std else []))

    @classmethod
    def from_words(cls, words: Iterable[str]) -> Self:
        macros, include_dirs, flags = [], [], []
        std = language = cpp_std = None
        remaining = iter(words)
        for word in remaining:
            if word.startswith("-include"):
                raise ClfixerError("the build option -include is not supported; give the file as a `prelude`")
            if word.startswith("-isystem"):
                word = "-I" + word.removeprefix("-isystem")
            if word[:2] in ("-D", "-U", "-I"):
                value = word[2:] or next(remaining, "")
                if not value:
                    raise ClfixerError(f"the build option {word} needs a value")
                if word[1] == "I":
                    include_dirs.append(value)
                else:
                    macros.append(word[:2] + value)
            elif word.startswith(_CPP_OPTIONS):
                cpp_std = _cpp_standard(word.partition("=")[2])
            elif word in ("-x", "-xhip", "-xcuda"):
                value = word[2:] or next(remaining, "")
                language = _LANGUAGES.get(value)
                flags += [] if language else [word, value]  # The driver may know `-x spir`.
            elif word.startswith("-cl-std="):
                std = _standard(word.partition("=")[2])
            else:
                flags.append(word)
        return cls(tuple(macros), tuple(include_dirs), std, tuple(flags), language, cpp_std)

    @property
    def version(self) -> int:
        """As `__OPENCL_C_VERSION__` gives it. Without `-cl-std`, drivers build OpenCL C 1.2."""
        return VERSIONS[self.std or "CL1.2"]

    @property
    def level(self) -> str | None:
        """The optimisation level that clspv is given, such as `0` for `-O0`. The last one counts."""
        return next((flag[-1] for flag in reversed(self.flags) if _LEVEL.fullmatch(flag)), None)

    def as_spelled(self, text: str) -> Self:
        """For options that a driver gets as this very text, with no hook in between."""
        return self._replace(unquoted=unquoted_words(text))

    def at_level(self, level: str | None) -> "BuildOptions":
        """With None, for a compiler that takes no `-O` option."""
        others = (flag for flag in self.flags if not _LEVEL.fullmatch(flag))
        return self._replace(flags=(*others, *([f"-O{level}"] if level else [])))

    def directives(self) -> str:
        """The macros as source. Blank lines part them, as a value may end in a backslash."""
        lines = []
        for macro in self.macros:
            name, equals, value = macro[2:].splitlines()[0].partition("=")
            lines.append(f"#undef {name}" if macro[1] == "U" else f"#define {name} {value if equals else 1}")
        return "".join(f"{line}\n\n" for line in lines)

    def then(self, later: "BuildOptions") -> "BuildOptions":
        """These options followed by `later`, which wins where they disagree."""
        return BuildOptions(
            self.macros + later.macros,
            self.include_dirs + later.include_dirs,
            later.std or self.std,
            self.flags + later.flags,
            later.language or self.language,
            later.cpp_std or self.cpp_std,
            self.unquoted + later.unquoted,
        )

    def words(self) -> list[str]:
        std = [f"-cl-std={self.std}"] if self.std else []
        return [*std, *self.macros, *(f"-I{folder}" for folder in self.include_dirs), *self.flags]


def _standard(name: str) -> str:
    std = "CL" + name.upper().removeprefix("CL")
    if std not in VERSIONS:
        raise ClfixerError(f"unknown OpenCL C version {name!r}; choose from {', '.join(VERSIONS)}")
    return std


def _cpp_standard(name: str) -> str:
    family, _, version = name.partition("++")
    if family not in ("c", "gnu") or version not in _CPP_VERSIONS:
        raise ClfixerError(f"unknown C++ version {name!r}; choose from c++{', c++'.join(_CPP_VERSIONS)}")
    return name
