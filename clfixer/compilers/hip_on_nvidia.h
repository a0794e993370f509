// What a HIP kernel counts on beyond CUDA, for NVRTC.
#pragma once

#define __shfl(...) __shfl_sync(0xffffffff, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(0xffffffff, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(0xffffffff, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(0xffffffff, __VA_ARGS__)
#define __ballot(test) __ballot_sync(0xffffffff, test)
#define __any(test) __any_sync(0xffffffff, test)
#define __all(test) __all_sync(0xffffffff, test)
#include "old_names.h"
