"""The names of the built-in functions of OpenCL C 1.0 to 3.0."""

import re

from clfixer.frontend.builtins.vector_access import vector_access

_PLAIN = """
    abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi async_work_group_copy
    async_work_group_strided_copy atan atan2 atan2pi atanh atanpi barrier bitselect cbrt ceil clamp clz
    copysign cos cosh cospi cross ctz degrees distance dot enqueue_kernel enqueue_marker erf erfc exp exp10
    exp2 expm1 fabs fast_distance fast_length fast_normalize fdim floor fma fmax fmin fmod fract frexp hadd
    hypot ilogb isequal isfinite isgreater isgreaterequal isinf isless islessequal islessgreater isnan
    isnormal isnotequal isordered isunordered ldexp length lgamma lgamma_r log log10 log1p log2 logb mad
    mad24 mad_hi mad_sat max maxmag mem_fence min minmag mix modf mul24 mul_hi nan nextafter normalize
    popcount pow pown powr prefetch printf radians read_mem_fence remainder remquo rhadd rint rootn rotate
    round rsqrt select shuffle shuffle2 sign signbit sin sincos sinh sinpi smoothstep sqrt step sub_sat tan
    tanh tanpi tgamma to_global to_local to_private trunc upsample wait_group_events write_mem_fence
    read_pipe write_pipe
"""
_NAMES = frozenset(_PLAIN.split())
_PREFIXES = ("native_", "half_", "atom", "work_", "sub_", "get_", "convert_", "read_i", "write_i")
_FAMILIES = r"""(?x)
    (native|half)_(cos|divide|exp|exp2|exp10|log|log2|log10|powr|recip|rsqrt|sin|sqrt|tan)
    | atom(ic)?_(add|sub|xchg|inc|dec|cmpxchg|min|max|and|or|xor)
    | atomic_(init|work_item_fence)
    | atomic_(load|store|exchange|compare_exchange_(strong|weak)|flag_(test_and_set|clear)
        |fetch_(add|sub|or|xor|and|min|max))(_explicit)?
    | (work|sub)_group_(all|any|barrier|broadcast|(reduce|scan_(in|ex)clusive)_(add|min|max))
    | get_(work_dim|(global|local)_(size|id|linear_id)|num_groups|group_id|global_offset|enqueued_local_size
        |fence|image_(width|height|depth|dim|array_size)|sub_group_(size|id|local_id)|num_sub_groups)
    | convert_(u?(char|short|int|long)|float|double|half)(2|3|4|8|16)?(_sat)?(_rt[enpz])?
    | (read|write)_image(f|i|ui|h)
"""


def is_builtin_name(name: str) -> bool:
    if name in _NAMES or vector_access(name):
        return True
    return name.startswith(_PREFIXES) and re.fullmatch(_FAMILIES, name) is not None
