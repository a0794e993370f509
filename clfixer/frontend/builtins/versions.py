"""The names whose meaning to clang depends on the version of OpenCL C, or on whether the device has fp64."""

from clfixer.frontend.builtins.families import DOUBLE_CONSTANTS, vector_types, words_naming


def _names(**families: str) -> tuple[str, ...]:
    return tuple(prefix + ending for prefix, endings in families.items() for ending in endings.split())


VERSION_MACROS = ("__OPENCL_C_VERSION__", "__OPENCL_VERSION__")

_FLOAT_ATOMICS = "global_atomic_add global_atomic_min_max local_atomic_add local_atomic_min_max"
_PIPES = "reserve_read_pipe reserve_write_pipe commit_read_pipe commit_write_pipe"
_SINGLE = """generic __generic pipe __block __BLOCKS__ enqueue_kernel read_pipe write_pipe to_global to_local
    to_private clk_event_t clk_profiling_info kernel_enqueue_flags_t ndrange_t queue_t reserve_id_t
    memory_order memory_scope MAX_WORK_DIM cl_ext_float_atomics cl_intel_required_subgroup_size"""

LATER_NAMES = (
    *_SINGLE.split(),
    *_PIPES.split(),
    *_names(
        work_group_=_PIPES,
        sub_group_=_PIPES,
        get_="""pipe_num_packets pipe_max_packets kernel_work_group_size kernel_sub_group_count_for_ndrange
            kernel_preferred_work_group_size_multiple kernel_max_sub_group_size_for_ndrange""",
        atomic_="double flag float half int intptr_t long ptrdiff_t size_t uint uintptr_t ulong",
        memory_order_="acq_rel acquire relaxed release seq_cst",
        memory_scope_="all_devices all_svm_devices device sub_group work_group work_item",
        ATOMIC_="FLAG_INIT VAR_INIT",
        CL_="COMPLETE QUEUED RUNNING SUBMITTED",
        CLK_="""ABGR DEVICE_QUEUE_FULL ENQUEUE_FAILURE ENQUEUE_FLAGS_NO_WAIT ENQUEUE_FLAGS_WAIT_KERNEL
            ENQUEUE_FLAGS_WAIT_WORK_GROUP EVENT_ALLOCATION_FAILURE IMAGE_MEM_FENCE INVALID_ARG_SIZE
            INVALID_EVENT_WAIT_LIST INVALID_NDRANGE INVALID_QUEUE NULL_EVENT NULL_QUEUE NULL_RESERVE_ID
            OUT_OF_RESOURCES PROFILING_COMMAND_EXEC_TIME SUCCESS sBGRA sRGB sRGBA sRGBx""",
        CLK_UNORM_="10X6_EXT 12X4_EXT 14X2_EXT INT_101010_2 INT_2_101010_EXT",
        CLK_UNSIGNED_="INT10X6_EXT INT12X4_EXT INT14X2_EXT INT_RAW10_EXT INT_RAW12_EXT",
        cl_khr_="""extended_bit_ops integer_dot_product kernel_clock mipmap_image mipmap_image_writes
            srgb_image_writes subgroups""",
        cl_khr_subgroup_="""ballot clustered_reduce extended_types named_barrier non_uniform_arithmetic
            non_uniform_vote rotate shuffle shuffle_relative""",
        __opencl_c_="""3d_image_writes atomic_order_acq_rel atomic_order_seq_cst atomic_scope_all_devices
            atomic_scope_device device_enqueue fp64 generic_address_space images named_address_space_builtins
            integer_dot_product_input_4x8bit integer_dot_product_input_4x8bit_packed kernel_clock_scope_device
            kernel_clock_scope_sub_group kernel_clock_scope_work_group pipes program_scope_global_variables
            read_write_images subgroups work_group_collective_functions ext_image_raw10_raw12
            ext_image_unorm_int_2_101010 ext_image_unsigned_10x6_12x4_14x2""",
        __opencl_c_ext_fp16_=f"{_FLOAT_ATOMICS} global_atomic_load_store local_atomic_load_store",
        __opencl_c_ext_fp32_=_FLOAT_ATOMICS,
        __opencl_c_ext_fp64_=_FLOAT_ATOMICS,
    ),
)
"""Reserved or defined in only one of OpenCL C 1.2 and a later version. Other built-ins can be overloaded."""

FP64_NAMES = (
    *("cl_khr_fp64", "__opencl_c_fp64", "atomic_double", "nan"),
    *("HUGE_VAL", "DBL_EPSILON", "DBL_MAX", "DBL_MIN", *DOUBLE_CONSTANTS),
    *_names(__opencl_c_ext_fp64_=_FLOAT_ATOMICS),
    *words_naming("double", *vector_types("double")),
)
"""What needs fp64, or is a float without it. `nan` of a `ulong` is a double."""
