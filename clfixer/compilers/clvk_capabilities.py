"""The SPIR-V capabilities that clvk lets a module declare, after `cvk_device::supports_capability`."""

from clfixer.compilers.spirv import Capability
from clfixer.targets import Target

# Vulkan 1.1 requires the first seven. V3D and desktop drivers all have the rest.
_EVERYWHERE = (
    Capability.Shader,
    Capability.Sampled1D,
    Capability.Image1D,
    Capability.SampledBuffer,
    Capability.ImageBuffer,
    Capability.ImageQuery,
    Capability.GroupNonUniform,
    Capability.StorageImageReadWithoutFormat,
    Capability.VariablePointersStorageBuffer,
    Capability.RoundingModeRTE,
    Capability.VulkanMemoryModel,
    Capability.PhysicalStorageBufferAddresses,
)


def supported_capabilities(target: Target) -> set[int]:
    """clvk refuses any other, also one that it does not know."""
    optional = {
        Capability.Int8: target.int8,
        Capability.Int16: target.int16,
        Capability.Int64: target.int64,
        Capability.Float16: target.fp16,
        Capability.Float64: target.fp64,
        Capability.VariablePointers: target.variable_pointers,
        Capability.StorageImageWriteWithoutFormat: target.image_writes,
        Capability.ShaderNonUniform: target.vulkan_version != "1.1",
        # clvk reports each of these extensions where the device has that class of operations.
        Capability.GroupNonUniformVote: not target.lacks("cl_khr_subgroup_non_uniform_vote"),
        Capability.GroupNonUniformArithmetic: not target.lacks("cl_khr_subgroups"),
        Capability.GroupNonUniformBallot: not target.lacks("cl_khr_subgroup_ballot"),
        Capability.GroupNonUniformShuffle: not target.lacks("cl_khr_subgroup_shuffle"),
        Capability.GroupNonUniformRotateKHR: not target.lacks("cl_khr_subgroup_rotate"),
        Capability.DotProduct: target.has_dot_products,
        Capability.DotProductInput4x8BitPacked: target.has_dot_products,
        Capability.DotProductInput4x8Bit: target.has_dot_products and target.int8,
        Capability.DotProductInputAll: target.has_dot_products and target.int8,
    }
    return {*_EVERYWHERE, *(capability for capability, present in optional.items() if present)}
