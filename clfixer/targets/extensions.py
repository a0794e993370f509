"""Which optional extension each built-in needs, since clang accepts them all on any device."""

import re

FUNCTIONS = {
    "cl_intel_subgroups": r"intel_sub_group_\w+",
    "cl_khr_subgroup_shuffle": r"sub_group_shuffle(_xor)?",
    "cl_khr_subgroup_shuffle_relative": r"sub_group_shuffle_(up|down)",
    "cl_khr_subgroup_rotate": r"sub_group_(clustered_)?rotate",
    "cl_khr_subgroup_clustered_reduce": r"sub_group_clustered_reduce_\w+",
    "cl_khr_subgroup_non_uniform_vote": r"sub_group_(elect|non_uniform_(all|any|all_equal))",
    "cl_khr_subgroup_non_uniform_arithmetic": r"sub_group_non_uniform_(reduce|scan)_\w+",
    "cl_khr_subgroup_ballot": r"sub_group_((inverse_)?ballot\w*|broadcast_first|non_uniform_broadcast)"
    r"|get_sub_group_\w+_mask",
    "cl_khr_subgroups": r"sub_group_(all|any|barrier|broadcast|(reduce|scan_(in|ex)clusive)_(add|min|max))"
    r"|get_(sub_group_(size|id|local_id)|max_sub_group_size|(enqueued_)?num_sub_groups)",
    "cl_amd_media_ops": r"amd_(bitalign|bytealign|lerp|pack|sad4?|sadhi|unpack[0-3])",
    "cl_amd_media_ops2": r"amd_(bfe|bfm|(max|min|median)3|msad|m?qsad|sad[dw])",
}
"""By extension, a pattern for the names of its functions."""

OPTIONAL_EXTENSIONS = (
    *FUNCTIONS,
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_3d_image_writes",
)
"""clang's SPIR target claims these, whatever the device has."""

FEATURES = {
    "cl_khr_subgroups": "__opencl_c_subgroups",
    "cl_khr_3d_image_writes": "__opencl_c_3d_image_writes",
}
"""For an extension, the feature of OpenCL C 3.0 that provides the same built-ins."""

# From GenerateSubgroupInstruction in clspv's lib/SPIRVProducerPass.cpp.
_ON_VULKAN = {
    None: r"sub_group_barrier|get_(sub_group_(size|id|local_id)|max_sub_group_size|\w*num_sub_groups)",
    "cl_khr_subgroup_non_uniform_vote": r"sub_group_(all|any)",
    "cl_khr_subgroup_ballot": r"sub_group_broadcast",
}


def extension_on_vulkan(function: str, extension: str) -> str | None:
    """Vulkan splits `cl_khr_subgroups` into classes of operations, and every device has the basic one."""
    return next((name for name, names in _ON_VULKAN.items() if re.fullmatch(names, function)), extension)
