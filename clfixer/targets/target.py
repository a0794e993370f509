"""What a class of devices can do, which is all that rules and passes know of a device."""

from typing import Literal, NamedTuple

from clfixer.targets.extensions import FEATURES

_FROM_KEYS = ("cl_khr_fp16", "cl_khr_fp64")


class Target(NamedTuple):
    """Every field but `name` is a key of a target file."""

    name: str
    description: str = ""

    varies: bool = False
    """Whether it stands for many unlike devices: a fault on only some is a warning; fp64 may be missing."""
    other_versions: tuple[Literal["CL1.1", "CL2.0", "CL3.0"], ...] = ()
    """A program whose options name no OpenCL C version is judged under these too."""

    size_t_bits: Literal[32, 64] = 64
    int8: bool = True
    int16: bool = True
    int64: bool = True
    fp16: bool = True
    fp64: bool = True
    variable_pointers: bool = True
    image_writes: bool = True
    """Whether a kernel can call `write_imagef` and its like."""
    vector_subscripts: bool = True
    """Whether `v[0]` picks a vector's component, as it does in clang."""
    kernel_scope_constants: bool = True
    """Whether a kernel can declare a `constant` variable."""
    attributes: tuple[str, ...] = ()
    """Attributes that the target honours although clang does not know them."""

    device_type: Literal["gpu", "cpu", "accelerator"] = "gpu"
    local_memory_bytes: int = 32768
    local_memory_enforced: bool = True
    """False where going past the limit is not known to fail, which makes it a warning."""
    local_memory_remedy: str = ""
    work_group_size: int = 256
    work_item_sizes: tuple[int, int, int] = (256, 256, 256)
    """A work-group's greatest extent in each dimension."""
    required_work_group_size: int = 1
    """What `reqd_work_group_size` can ask for, where that is more than `work_group_size`."""
    buffer_arguments: int = 65536
    buffer_slots: int = 65536
    """How many buffers a driver that does not check `buffer_arguments` has room for."""
    read_image_arguments: int = 128
    write_image_arguments: int = 64
    constant_buffer_bytes: int = 65536
    constant_arguments: int = 8
    parameter_bytes: int = 1024
    extensions: tuple[str, ...] = ()
    """What the device reports. The loader adds `cl_khr_fp16` and `cl_khr_fp64` as `fp16` and `fp64` say."""
    opencl_c_features: tuple[str, ...] = ()
    """Optional features of OpenCL C 3.0. The loader adds those for `int64` and `fp64`."""

    compiler: Literal["opencl", "clspv"] = "opencl"
    platform: str = ""
    """Part of the name of the platform that is an `opencl` target's own compiler. Empty: the embedded one."""
    compiler_options: tuple[str, ...] = ()
    """Further options for the target's own compiler."""
    parse_options: tuple[str, ...] = ()
    """What makes clang see the source as the target's compiler does. The loader adds what keys imply."""

    vulkan_version: Literal["1.1", "1.2", "1.3"] = "1.2"
    push_constant_bytes: int = 128
    uniform_buffer_bytes: int = 16384

    architecture: str = ""
    """What HIP and CUDA are compiled for, such as `gfx900` or `sm_80`."""
    lanes: tuple[Literal[32, 64], ...] = (32, 64)
    """The widths that a wavefront may have."""
    lane_mask_bits: Literal[32, 64] = 64
    """The width of the masks that `*_sync` intrinsics take. HIP on AMD wants 64 even with 32 lanes."""
    lock_step: bool = False
    """Whether the lanes of a wavefront run each instruction together."""
    ptx: bool = False
    """Whether the compiler takes PTX, and the intrinsics that only CUDA has."""
    shared_memory_bytes: int = 0
    """For HIP and CUDA, where it is not `local_memory_bytes`."""
    device_reset: bool = True
    managed_memory: bool = True
    exit_destructors: bool = True
    """Whether the runtime's destructors survive the end of the process."""

    @property
    def has_dot_products(self) -> bool:
        """Vulkan's `shaderIntegerDotProduct`. clvk reports this extension on exactly those devices."""
        return "cl_arm_integer_dot_product_accumulate_int16" in self.extensions

    def lacks(self, extension: str) -> bool:
        """Whether the extension is known to be missing. A target that lists none is taken to have all."""
        is_known = extension in _FROM_KEYS or any(name not in _FROM_KEYS for name in self.extensions)
        return (
            is_known
            and extension not in self.extensions
            and FEATURES.get(extension) not in self.opencl_c_features
        )
