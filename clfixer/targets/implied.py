"""What follows from a target's capabilities, so that a file states each fact once."""

from clfixer.targets.extensions import FEATURES, OPTIONAL_EXTENSIONS
from clfixer.targets.target import Target

# clang leaves this macro to the driver. clspv, like any driver of today, is at least OpenCL 1.2.
_DEVICE_VERSION = "-D__OPENCL_VERSION__=(__OPENCL_C_VERSION__<120?120:__OPENCL_C_VERSION__)"

# From SetCompilerInstanceOptions in clspv's lib/Compiler.cpp.
_CLSPV_OPTIONS = (
    "-cl-single-precision-constant",
    "-fgnu89-inline",
    "-DVULKAN=100",
    "-U__SPIR__",
    "-U__GNUC__",
    "-Dcl_khr_integer_dot_product",
    "-Dcl_khr_subgroup_ballot",
    "-Dcl_khr_subgroup_extended_types",
    "-Dcl_khr_subgroup_non_uniform_vote",
    "-Dcl_khr_subgroup_rotate",
    "-Dcl_khr_subgroup_shuffle",
)
# Under -cl-arm-integer-dot-product clspv defines all four, even without 8-bit integers.
_DOT_PRODUCT_MACROS = tuple(
    f"-Dcl_arm_integer_dot_product_{kind}"
    for kind in ("int8", "accumulate_int8", "accumulate_int16", "accumulate_saturate_int8")
)

# clang's SPIR target claims all of these. clspv has only those that the device lists.
_OPTIONAL = """
    __opencl_c_3d_image_writes __opencl_c_atomic_order_acq_rel __opencl_c_atomic_order_seq_cst
    __opencl_c_atomic_scope_all_devices __opencl_c_atomic_scope_device __opencl_c_device_enqueue
    __opencl_c_generic_address_space __opencl_c_integer_dot_product_input_4x8bit
    __opencl_c_integer_dot_product_input_4x8bit_packed __opencl_c_pipes
    __opencl_c_program_scope_global_variables __opencl_c_read_write_images __opencl_c_subgroups
    __opencl_c_work_group_collective_functions cl_ext_float_atomics cl_khr_extended_bit_ops
    cl_khr_kernel_clock cl_khr_subgroup_clustered_reduce cl_khr_subgroup_non_uniform_arithmetic
    cl_khr_subgroup_shuffle_relative
"""


def with_implied(target: Target) -> Target:
    extensions = {"cl_khr_fp16": target.fp16, "cl_khr_fp64": target.fp64}
    features = {"__opencl_c_int64": target.int64, "__opencl_c_fp64": target.fp64}
    if not target.image_writes:
        features["__opencl_c_read_write_images"] = False
    absent = [name for name, present in (extensions | features).items() if not present]
    options = [_DEVICE_VERSION]
    if target.compiler == "clspv":
        options += _CLSPV_OPTIONS
        options += _DOT_PRODUCT_MACROS if target.has_dot_products else ()
        if not target.int64:
            # -cl-ext leaves this one defined. clspv removes it under OpenCL C 3.0, where it has a meaning.
            options.append("-U__opencl_c_int64")
        listed = target.extensions + target.opencl_c_features
        absent += [name for name in _OPTIONAL.split() if name not in listed]
    elif not target.varies:
        absent += [name for name in OPTIONAL_EXTENSIONS if target.lacks(name)]
        absent += [FEATURES[name] for name in absent if name in FEATURES]
    if absent:
        options.append("-Xclang=-cl-ext=" + ",".join(f"-{name}" for name in absent))
    return target._replace(
        extensions=_switched(target.extensions, extensions),
        opencl_c_features=_switched(target.opencl_c_features, features),
        parse_options=(*options, *target.parse_options),
    )


def _switched(names: tuple[str, ...], switches: dict[str, bool]) -> tuple[str, ...]:
    return (*(name for name in names if name not in switches), *(name for name in switches if switches[name]))
