// The 8-bit floating-point types.
#pragma once
#include "half.h"

typedef unsigned char __nv_fp8_storage_t, __hip_fp8_storage_t;
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
#define CLFIXER_FP8(T)                                                                                       \
    struct T {                                                                                               \
        T() = default;                                                                                       \
        template <class U> CLFIXER_BOTH explicit T(U);                                                       \
        template <class U> CLFIXER_BOTH explicit operator U() const;                                         \
        unsigned char __x;                                                                                   \
    };
CLFIXER_FOUR(CLFIXER_FP8, __nv_fp8_e4m3, __nv_fp8_e5m2, __hip_fp8_e4m3, __hip_fp8_e5m2)
CLFIXER_BOTH __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t, __nv_fp8_interpretation_t);
CLFIXER_BOTH __nv_fp8_storage_t __nv_cvt_float_to_fp8(float, __nv_saturation_t, __nv_fp8_interpretation_t);
