"""A program as a driver is handed it: the input of every check, fix and compile test."""

from typing import Literal, NamedTuple

from clfixer.core.language import Language
from clfixer.core.options import BuildOptions
from clfixer.frontend import lexer
from clfixer.frontend.language_detection import language_of


class Program(NamedTuple):
    source: bytes
    path: str = "<source>"
    """As the user spelled it. `#include "..."` looks in its folder first."""
    options: BuildOptions = BuildOptions()
    headers: tuple[tuple[str, bytes], ...] = ()
    """Paths and contents that stand in for files on disk."""
    is_whole: bool = True
    """False for a part that will be linked with others, which may call its functions."""
    prelude: tuple[str, ...] = ()
    """The paths, among `headers`, of the texts that the host puts in front."""
    variants: tuple[BuildOptions, ...] = ()
    """Other options with which the same text is built too."""
    shared_as: Literal["prelude", "header"] | None = None
    """How other programs take in this text. They see its static functions, and includers set its macros."""

    @property
    def language(self) -> Language:
        return self.options.language or language_of(self.path, self.source)

    @property
    def dialect(self) -> lexer.Dialect:
        if self.language == "opencl":
            return lexer.OPENCL
        # C++17 dropped trigraphs, and GNU's dialects never had them.
        return lexer.CPP._replace(has_trigraphs=self.options.cpp_std in ("c++11", "c++14"))

    @property
    def stands_alone(self) -> bool:
        """Whether it has one build and no prelude, so its headers may be inlined as they were parsed."""
        return not self.prelude and not self.variants

    def shared(self, role: Literal["prelude", "header"]) -> "Program":
        return self._replace(is_whole=False, shared_as=role)

    def builds(self) -> list["Program"]:
        return [self, *(self._replace(options=options) for options in self.variants)]
