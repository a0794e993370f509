"""The clang command line for HIP and CUDA, with our prelude or with the real headers."""

import os
import re
from functools import lru_cache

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
# nvcc takes the first two, which clang makes errors.
_LENIENT = ("-Wno-c++11-narrowing", "-Wno-register", "-Wno-unknown-cuda-version", "-Wno-macro-redefined")


def architectures(program: Program, target: Target) -> tuple[str, ...]:
    """What the program is built for. A target that names none stands for its language's usual devices."""
    if target.architecture:
        return (target.architecture,)
    if program.language == "cuda":
        return ("sm_80",)
    return tuple({64: "gfx900", 32: "gfx1030"}[lanes] for lanes in sorted(target.lanes, reverse=True))


def is_nvidia(architecture: str) -> bool:
    return architecture.startswith("sm_")


def hip_arguments(program: Program, target: Target, undeclared: frozenset[str] = frozenset()) -> list[str]:
    """`undeclared` has the names that a first parse missed, for which more of the prelude may be read."""
    # Any -isystem makes libclang-ng drop its own C++ library.
    own = (f"{RESOURCE_INCLUDE}/cuda_wrappers", _LIBCXX, RESOURCE_INCLUDE)
    return [
        "-nostdinc++",
        *(f"-isystem{folder}" for folder in own),
        *compiler_arguments(program, target, undeclared),
    ]


def compiler_arguments(
    program: Program, target: Target, undeclared: frozenset[str] = frozenset()
) -> list[str]:
    """For a clang that finds its own headers."""
    architecture = architectures(program, target)[0]
    nvidia = is_nvidia(architecture)
    lanes = 32 if nvidia else max(target.lanes)
    real = real_headers(program, nvidia)
    words = [
        *(
            ("-xcuda", "-nocudainc", "-nocudalib", "-fgpu-rdc")
            if nvidia
            else ("-xhip", "-nogpuinc", "-nogpulib")
        ),
        f"--offload-arch={architecture}",
        "--cuda-device-only",
        f"-std={program.options.cpp_std or 'c++17'}",
        "-ferror-limit=0",
        "-fno-spell-checking",
        *_LENIENT,
        *(platform_macros(program, nvidia, lanes)),
    ]
    if real:
        first = ("__clang_cuda_runtime_wrapper.h",) if nvidia else ("__clang_hip_runtime_wrapper.h", _HIP)
        words += [f"-isystem{real}", f"-idirafter{PRELUDE}", *(f"-include{name}" for name in first)]
        words += ["-D_ALLOW_UNSUPPORTED_LIBCPP", "-Xclang=-target-sdk-version=12.0"] * nvidia
    else:
        words += [
            f"-isystem{PRELUDE}",
            "-includeclfixer/device.h",
            *_prelude_macros(program, nvidia, lanes),
            *_library_options(program.source, program.language, undeclared),
        ]
        # hiprtc has these types built in, and many programs get them by way of a header that is not at hand.
        words += ["-includeclfixer/half.h"] * any(map(_HALF.fullmatch, undeclared))
    folders = (f"-I{folder}" for folder in program.options.include_dirs if folder != real)
    return [*words, *program.options.macros, *folders]


def real_headers(program: Program, nvidia: bool) -> str | None:
    """The `-I` folder that holds the toolkit's headers for this language and platform."""
    if nvidia != (program.language == "cuda"):
        return None
    signs = ("cuda_runtime.h", "crt/host_defines.h") if nvidia else (_HIP, "hip/hip_version.h")
    for folder in program.options.include_dirs:
        if all(os.path.isfile(os.path.join(folder, sign)) for sign in signs):
            return folder
    return None


def platform_macros(program: Program, nvidia: bool, lanes: int) -> list[str]:
    if nvidia:
        hip = ["-D__HIPCC__", "-D__HIP_PLATFORM_NVIDIA__", "-D__HIP_PLATFORM_NVCC__"]
        return hip if program.language == "hip" else []
    # Newer clang has dropped the macros for the width, which older headers and programs read.
    widths = [f"-D__AMDGCN_WAVEFRONT_SIZE{end}={lanes}" for end in ("", "__")]
    return ["-D__HIP_PLATFORM_AMD__", *widths]


def _prelude_macros(program: Program, nvidia: bool, lanes: int) -> list[str]:
    words = [
        f"-DCLFIXER_LANES={lanes}",
        f"-DCLFIXER_LANE_MASK={'unsigned' if nvidia else 'unsigned long long'}",
    ]
    if program.language == "cuda":
        words += ["-DCLFIXER_CUDA"] * nvidia
        words += ["-D__CUDACC__", "-D__CUDACC_VER_MAJOR__=12", "-D__CUDACC_VER_MINOR__=0"]
        words += ["-DCUDA_VERSION=12000", "-DCUDART_VERSION=12000"]
    else:
        words += ["-DHIP_VERSION_MAJOR=6", "-DHIP_VERSION_MINOR=4", "-DHIP_VERSION=60400000"]
    return words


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


def stand_in_headers(program: Program, target: Target) -> list[tuple[bytes, bytes]]:
    """Paths and contents of files that exist only for this parse."""
    if real_headers(program, is_nvidia(architectures(program, target)[0])):
        # clang's wrapper for CUDA asks for this one, which comes with a library and not with the runtime.
        return [(os.fsencode(os.path.join(PRELUDE, "curand_mtgp32_kernel.h")), b"\n")]
    return [
        (os.fsencode(os.path.join(PRELUDE, name)), f"#include <clfixer/{ours}>\n".encode())
        for ours, names in _STAND_INS.items()
        for name in names.split()
    ]
