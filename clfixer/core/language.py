"""The languages that clfixer reads, and the suffixes of their files."""

from typing import Final, Literal

Language = Literal["opencl", "hip", "cuda"]

OPENCL: Final[tuple[Language, ...]] = ("opencl",)
HIP: Final[tuple[Language, ...]] = ("hip", "cuda")
"""HIP and CUDA share a front end and their rules."""
EVERY_LANGUAGE: Final = OPENCL + HIP

OPENCL_SUFFIXES = (".cl", ".clc", ".ocl", ".opencl")
HIP_SUFFIXES = (".hip", ".cu", ".cuh")
HEADER_SUFFIXES = (".cuh", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl")
CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".h", ".hh", ".hpp", ".hxx")
LOG_MARK = b"// ROCFFT_RTC_BEGIN "
"""What starts each kernel in a log of rocFFT's run-time compiler."""

_PYTHON_SUFFIX = ".py"
HOST_SUFFIXES = (_PYTHON_SUFFIX, ".cpp", ".cc", ".cxx", ".hpp", ".hh", ".hxx", ".h", ".inc", ".inl")
"""Files that may hold kernels in string literals."""


def is_python(path: str) -> bool:
    return path.lower().endswith(_PYTHON_SUFFIX)
