"""Tells which language a program is in, which the parser must know before it starts."""

import re
from functools import lru_cache

from clfixer.core.language import HIP_SUFFIXES, LOG_MARK, OPENCL_SUFFIXES, Language
from clfixer.frontend.lexer import blank_comments

_HIP_RUNTIME = rb'(?m)^[ \t]*#[ \t]*include[ \t]*[<"]hip/hip_runtime(?:_api)?\.h'
_CUDA_RUNTIME = rb'(?m)^[ \t]*#[ \t]*include[ \t]*[<"]cuda(?:_runtime(?:_api)?)?\.h'
_DEVICE_CODE = rb"__(?:global|device)__\b|<<<[^<]|\b(?:hip|cuda)(?:Malloc|Memcpy|Free|Device)"
_OPENCL_CODE = rb"\b(?:__)?kernel\s+(?:void|__attribute)|\bget_(?:global|local)_id\s*\("
_HIP_WORDS = rb"\bhip[A-Z]\w+|__builtin_amdgcn_"
_CUDA_WORDS = rb"\bcuda[A-Z]\w+|__CUDA_ARCH__"


def includes_runtime(source: bytes) -> bool:
    return (b"hip_runtime" in source and bool(re.search(_HIP_RUNTIME, source))) or (
        b"cuda" in source and bool(re.search(_CUDA_RUNTIME, source))
    )


@lru_cache(maxsize=4)
def language_of(path: str, source: bytes) -> Language:
    """By the suffix where that tells, and else by the text."""
    name = path.lower()
    if name.endswith(OPENCL_SUFFIXES):
        return "opencl"
    if name.endswith(".hip"):
        return "hip"
    is_cuda = name.endswith(HIP_SUFFIXES)
    if not (is_cuda or includes_runtime(source) or LOG_MARK in source or _has_device_code(source)):
        return "opencl"
    if re.search(_HIP_RUNTIME, source):
        return "hip"
    if re.search(_CUDA_RUNTIME, source) or re.search(_CUDA_WORDS, source):
        return "cuda"
    # Ports keep their `.cu` names.
    return "cuda" if is_cuda and not re.search(_HIP_WORDS, source) else "hip"


def _has_device_code(source: bytes) -> bool:
    if not any(sign in source for sign in (b"__global__", b"__device__", b"<<<", b"hip", b"cuda")):
        return False
    code = blank_comments(source)
    return bool(re.search(_DEVICE_CODE, code)) and not re.search(_OPENCL_CODE, code)
