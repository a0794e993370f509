"""Tells which language a program is in, which the parser must know before it starts."""

import re
from functools import lru_cache

from clfixer.core.language import HIP_SUFFIXES, LOG_MARK, OPENCL_SUFFIXES, Language
from clfixer.frontend import lexer
from clfixer.frontend.text import CodeFile

_RUNTIMES: dict[str, Language] = {
    **dict.fromkeys(("hip/hip_runtime.h", "hip/hip_runtime_api.h"), "hip"),
    **dict.fromkeys(("cuda.h", "cuda_runtime.h", "cuda_runtime_api.h"), "cuda"),
}
_SIGNS = (b"__global__", b"__device__", b"<<<", b"hip", b"cuda")
_DEVICE_CODE = rb"__(?:global|device)__\b|<<<[^<]|\b(?:hip|cuda)(?:Malloc|Memcpy|Free|Device)"
_OPENCL_CODE = rb"\b(?:__)?kernel\s+(?:void|__attribute)|\bget_(?:global|local)_id\s*\("
_HIP_WORDS = rb"\bhip[A-Z]\w+|__builtin_amdgcn_"
_CUDA_WORDS = rb"\bcuda[A-Z]\w+|__CUDA_ARCH__"


def includes_runtime(source: bytes) -> bool:
    may_include = b"hip_runtime" in source or b"cuda" in source
    return may_include and bool(_runtimes(CodeFile("", source, lexer.CPP)))


def _runtimes(file: CodeFile) -> set[Language]:
    return {_RUNTIMES[header.name] for header in file.includes if header.name in _RUNTIMES}


@lru_cache(maxsize=4)
def language_of(path: str, source: bytes) -> Language:
    """By the suffix where that tells, and else by the text."""
    name = path.lower()
    if name.endswith(OPENCL_SUFFIXES):
        return "opencl"
    if name.endswith(".hip"):
        return "hip"
    is_cuda = name.endswith(HIP_SUFFIXES)
    is_certain = is_cuda or LOG_MARK in source
    if not is_certain and not any(sign in source for sign in _SIGNS):
        return "opencl"
    file = CodeFile(path, source, lexer.CPP)
    runtimes, code = _runtimes(file), file.code
    if runtimes:
        return "hip" if "hip" in runtimes else "cuda"
    if not is_certain and (re.search(_OPENCL_CODE, code) or not re.search(_DEVICE_CODE, code)):
        return "opencl"
    # Ports to HIP keep their `.cu` names.
    return "cuda" if re.search(_CUDA_WORDS, code) or (is_cuda and not re.search(_HIP_WORDS, code)) else "hip"
