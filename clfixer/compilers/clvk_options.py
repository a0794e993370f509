"""The options that clvk hands to clspv.

After `cvk_program::prepare_build_options` and `cvk_device::init_compiler_options` in clvk's source.
"""

from clfixer.compilers.diagnostics import CompilerError
from clfixer.core import clvk_shell
from clfixer.core.options import BuildOptions
from clfixer.targets import Target

_SPIRV_VERSIONS = {"1.1": "1.3", "1.2": "1.5", "1.3": "1.6"}
_DROPPED = ("-cl-strict-aliasing", "-create-library")
_UNIFORM_GROUPS = ("-uniform-workgroup-size", "-cl-uniform-work-group-size")


def clspv_options(target: Target, options: BuildOptions) -> list[str]:
    """All but the include folders."""
    words = [word for word in options._replace(include_dirs=()).words() if word not in _DROPPED]
    if options.version >= 200:
        words.append("-inline-entry-points")
    if options.version == 300 and target.opencl_c_features:
        words.append("-enable-feature-macros=" + ",".join(target.opencl_c_features))
    words += [word for word in ("-cl-single-precision-constant", "-cl-kernel-arg-info") if word not in words]
    words.append("-rounding-mode-rte=16,32" if target.fp16 else "-rounding-mode-rte=32")
    if target.vulkan_version != "1.1":
        words.append("-decorate-nonuniform")
    if target.has_dot_products:
        words.append("-cl-arm-integer-dot-product")
    if not target.fp16:
        words.append("-fp16=0")
    if not target.fp64:
        words.append("-fp64=0")
    words += [
        "-rewrite-packed-structs" if target.int8 else "-int8=0",
        "-std430-ubo-layout",
        *target.compiler_options,
        "-arch=spir64" if target.size_t_bits == 64 else "-arch=spir",
        f"-spv-version={_SPIRV_VERSIONS[target.vulkan_version]}",
        f"-max-pushconstant-size={target.push_constant_bytes}",
        f"-max-ubo-size={target.uniform_buffer_bytes}",
        "-global-offset",
        "-long-vector",
        "-module-constants-in-storage-buffer",
        "-enable-printf",
        "-printf-buffer-size=1048576",
    ]
    if not any(word in words for word in _UNIFORM_GROUPS):
        words.append("-cl-arm-non-uniform-work-group-size")
    return words


def shell_errors(options: BuildOptions) -> list[CompilerError]:
    """What would stop clvk before clspv starts. The compile test uses no shell, so it would not notice."""
    advice = ((clvk_shell.ADVICE, None),)
    return [CompilerError(clvk_shell.complaint(word), notes=advice) for word in options.unquoted]
