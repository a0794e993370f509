"""Builds the clang command line that shows an OpenCL program as a target's compiler sees it."""

from clfixer.core.options import BuildOptions
from clfixer.frontend.libclang import RESOURCE_INCLUDE
from clfixer.targets import Target

# Build options that change types or predefined macros. The rest are for the optimiser or for one vendor.
_FRONT_END_FLAGS = frozenset(
    {"-cl-single-precision-constant", "-cl-fast-relaxed-math", "-cl-finite-math-only"}
)


def clang_arguments(options: BuildOptions, target: Target) -> list[str]:
    # Read-write images are part of OpenCL C 2.0, and clspv turns them off only under 3.0.
    keeps_read_write = target.compiler == "clspv" and options.version == 200
    return [
        "-xcl",
        f"-cl-std={options.std or 'CL1.2'}",
        "--target=spir64" if target.size_t_bits == 64 else "--target=spir",
        f"-isystem{RESOURCE_INCLUDE}",
        "-ferror-limit=0",
        "-fno-spell-checking",
        # clang 22 made this an error. Drivers only warn, and the tree is whole.
        "-Wno-error=incompatible-pointer-types",
        "-Wno-macro-redefined",
        *target.parse_options,
        *(["-Xclang=-cl-ext=+__opencl_c_read_write_images"] if keeps_read_write else []),
        *options.macros,
        *(f"-I{folder}" for folder in options.include_dirs),
        *(flag for flag in options.flags if flag in _FRONT_END_FLAGS),
    ]
