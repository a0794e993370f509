"""The compile test: one adapter a compiler."""

from clfixer.compilers.compiler import Compiler, find_compiler

__all__ = ["Compiler", "find_compiler"]
