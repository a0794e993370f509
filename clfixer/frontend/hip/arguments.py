"""The clang command line for HIP and CUDA, with our prelude or with the real headers."""

import os
import re
from functools import lru_cache

from clfixer.core.lazy import lazy
from clfixer.frontend import lexer
from clfixer.frontend.language_detection import includes_runtime
from clfixer.frontend.libclang import RESOURCE_INCLUDE
from clfixer.frontend.program import Program
from clfixer.frontend.text import CodeFile
from clfixer.targets import Target

PRELUDE = os.path.join(os.path.dirname(__file__), "prelude")
_HIP = "hip/hip_runtime.h"
_LIBCXX = os.path.join(os.path.dirname(os.path.dirname(RESOURCE_INCLUDE)), "libcxx")

# For each file of the prelude, the headers that it stands in for.
_STAND_INS = {
    "device.h": """
        hip/hip_runtime.h hip/hip_runtime_api.h hip/hip_common.h hip/hip_vector_types.h hip/hip_version.h
        hip/device_functions.h hip/math_functions.h hip/driver_types.h hip/hip_ext.h hip/hip_profile.h
        cuda.h cuda_runtime.h cuda_runtime_api.h cuda_profiler_api.h cuda_device_runtime_api.h builtin_types.h
        device_functions.h device_launch_parameters.h device_atomic_functions.h driver_types.h host_defines.h
        math_functions.h vector_functions.h vector_types.h
    """,
    "half.h": "hip/hip_fp16.h hip/hip_bf16.h hip/hip_bfloat16.h cuda_fp16.h cuda_bf16.h",
    "fp8.h": "hip/hip_fp8.h cuda_fp8.h",
    "complex_numbers.h": "hip/hip_complex.h cuComplex.h",
    "groups.h": """
        hip/hip_cooperative_groups.h cooperative_groups.h cooperative_groups/reduce.h
        cooperative_groups/scan.h cooperative_groups/memcpy_async.h
    """,
    "constants.h": "hip/hip_math_constants.h math_constants.h",
    "matrices.h": "mma.h",
    "random.h": "hiprand/hiprand_kernel.h hiprand_kernel.h curand_kernel.h",
}
# Without any of these, a program needs neither the host's interface nor the C library.
_HOST_WORD = re.compile(
    rb"(?m)^(?:(?:hip|cuda)(?!Thread|Block|Grid)[A-Z]|(?:main|std)$|M_PI)|INFINITY|NAN|_MAX|_MIN"
)
_FIXED_WIDTH = re.compile(rb"(?m)^u?int(?:8|16|32|64|ptr)_t$")
_OWN_FIXED_WIDTH = re.compile(rb"typedef[\w\s]+\bu?int\d+_t\s*;|using\s+u?int\d+_t\b")
_HALF = re.compile(r"(?:__)?(?:half2?|nv_bfloat162?)")
_USUAL_DEVICES = {64: "gfx900", 32: "gfx1030"}
_FOR_NVIDIA = ("-xcuda", "-nocudainc", "-nocudalib", "-fgpu-rdc")
_FOR_AMD = ("-xhip", "-nogpuinc", "-nogpulib")
_HIP_VERSIONS = ("-DHIP_VERSION_MAJOR=6", "-DHIP_VERSION_MINOR=4", "-DHIP_VERSION=60400000")
_NVCC_VERSIONS = ("-D__CUDACC__", "-D__CUDACC_VER_MAJOR__=12", "-D__CUDACC_VER_MINOR__=0")
_CUDA_VERSIONS = (*_NVCC_VERSIONS, "-DCUDA_VERSION=12000", "-DCUDART_VERSION=12000")
# nvcc takes the first two, which clang makes errors.
_LENIENT = ("-Wno-c++11-narrowing", "-Wno-register", "-Wno-unknown-cuda-version", "-Wno-macro-redefined")


def devices(language: str, target: Target) -> list[Target]:
    """What a program is built for. A target that names none stands for its language's usual devices."""
    if target.architecture or language == "cuda":
        return [target._replace(architecture=target.architecture or "sm_80")]
    widths = sorted(target.lanes, reverse=True)
    return [target._replace(architecture=_USUAL_DEVICES[lanes], lanes=(lanes,)) for lanes in widths]


def is_nvidia(device: Target) -> bool:
    return device.architecture.startswith("sm_")


class CommandLine:
    """For the first of a target's devices."""

    def __init__(self, program: Program, target: Target) -> None:
        self.program = program
        self.device = devices(program.language, target)[0]
        self.is_nvidia = is_nvidia(self.device)
        self._lanes = 32 if self.is_nvidia else max(self.device.lanes)

    def for_libclang(self, undeclared: frozenset[str] = frozenset()) -> list[str]:
        """`undeclared` has the names that a first parse missed, for which more of the prelude may be read."""
        # Any -isystem makes libclang-ng drop its own C++ library.
        own = (f"{RESOURCE_INCLUDE}/cuda_wrappers", _LIBCXX, RESOURCE_INCLUDE)
        return ["-nostdinc++", *(f"-isystem{folder}" for folder in own), *self.for_clang(undeclared)]

    def for_clang(self, undeclared: frozenset[str] = frozenset()) -> list[str]:
        """For one that finds its own headers."""
        program, nvidia, real = self.program, self.is_nvidia, self.real_headers
        words = [
            *(_FOR_NVIDIA if nvidia else _FOR_AMD),
            f"--offload-arch={self.device.architecture}",
            f"-std={program.options.cpp_std or 'c++17'}",
            *("--cuda-device-only", "-ferror-limit=0", "-fno-spell-checking", *_LENIENT),
            *self.platform_macros,
        ]
        if real:
            first = ["__clang_cuda_runtime_wrapper.h"] if nvidia else ["__clang_hip_runtime_wrapper.h", _HIP]
            words += [f"-isystem{real}", f"-idirafter{PRELUDE}", *(f"-include{name}" for name in first)]
            words += ["-D_ALLOW_UNSUPPORTED_LIBCPP", "-Xclang=-target-sdk-version=12.0"] * nvidia
        else:
            words += [f"-isystem{PRELUDE}", "-includeclfixer/device.h", f"-DCLFIXER_LANES={self._lanes}"]
            words += [f"-DCLFIXER_LANE_MASK={'unsigned' if nvidia else 'unsigned long long'}"]
            words += ["-DCLFIXER_CUDA"] * (nvidia and program.language == "cuda")
            words += _CUDA_VERSIONS if program.language == "cuda" else _HIP_VERSIONS
            words += _library_options(program.source, program.language, undeclared)
            # hiprtc has these types built in, and many programs get them from a header that is not at hand.
            words += ["-includeclfixer/half.h"] * any(map(_HALF.fullmatch, undeclared))
        folders = (f"-I{folder}" for folder in program.options.include_dirs if folder != real)
        return [*words, *program.options.macros, *folders]

    @lazy
    def real_headers(self) -> str | None:
        """The `-I` folder that holds the toolkit's headers for this language and platform."""
        signs = ("cuda_runtime.h", "crt/host_defines.h") if self.is_nvidia else (_HIP, "hip/hip_version.h")
        is_native = self.is_nvidia == (self.program.language == "cuda")
        for folder in self.program.options.include_dirs if is_native else ():
            if all(os.path.isfile(os.path.join(folder, sign)) for sign in signs):
                return folder
        return None

    @property
    def platform_macros(self) -> list[str]:
        if self.is_nvidia:
            hip = ["-D__HIPCC__", "-D__HIP_PLATFORM_NVIDIA__", "-D__HIP_PLATFORM_NVCC__"]
            return hip if self.program.language == "hip" else []
        # Newer clang has dropped the macros for the width, which older headers and programs read.
        widths = [f"-D__AMDGCN_WAVEFRONT_SIZE{end}={self._lanes}" for end in ("", "__")]
        return ["-D__HIP_PLATFORM_AMD__", *widths]

    @property
    def stand_ins(self) -> list[tuple[str, bytes]]:
        """Paths and contents of files that exist only for this parse."""
        if self.real_headers:
            # clang's wrapper for CUDA asks for this one, which comes with a library and not with the runtime.
            return [(os.path.join(PRELUDE, "curand_mtgp32_kernel.h"), b"\n")]
        return [
            (os.path.join(PRELUDE, name), f"#include <clfixer/{ours}>\n".encode())
            for ours, names in _STAND_INS.items()
            for name in names.split()
        ]


@lru_cache(maxsize=4)
def _library_options(source: bytes, language: str, undeclared: frozenset[str]) -> tuple[str, ...]:
    """How much of the host's interface and the C library to declare. All of it is slow to parse."""
    file = CodeFile("", source, lexer.CPP)
    words = b"\n".join(lexer.words_in(file.code).union(map(str.encode, undeclared)))
    includes = sum(each.name == b"include" for each in file.directives)
    has_other_headers = includes > sum(each.name == _HIP for each in file.includes)
    has_launch = b"<<<" in file.code
    options: tuple[str, ...] = ()
    if b"CC_RTC__" in words and not includes_runtime(source) and not has_launch:
        # Text for a run-time compiler, which has its own branches for want of the library.
        options = ("-D__CUDACC_RTC__" if language == "cuda" else "-D__HIPCC_RTC__",)
    elif has_other_headers or has_launch or _HOST_WORD.search(words):
        return ("-DCLFIXER_HOST",)
    if _FIXED_WIDTH.search(words) and not _OWN_FIXED_WIDTH.search(file.code):
        options += ("-ffreestanding", "-includestdint.h")
    return options
