// The 16-bit floating-point types.
#pragma once

extern "C++" {
#define CLFIXER_HALF_OPERATOR(T, op)                                                                         \
    friend CLFIXER_BOTH T operator op(const T &, const T &);                                                 \
    friend CLFIXER_BOTH T &operator op##=(T &, const T &);
#define CLFIXER_HALF_TEST(T, op) friend CLFIXER_BOTH bool operator op(const T &, const T &);
#define CLFIXER_HALF_OPERATORS(T)                                                                            \
    CLFIXER_HALF_OPERATOR(T, +) CLFIXER_HALF_OPERATOR(T, -) CLFIXER_HALF_OPERATOR(T, *)                      \
    CLFIXER_HALF_OPERATOR(T, /) CLFIXER_HALF_TEST(T, ==) CLFIXER_HALF_TEST(T, !=) CLFIXER_HALF_TEST(T, <)    \
    CLFIXER_HALF_TEST(T, >) CLFIXER_HALF_TEST(T, <=) CLFIXER_HALF_TEST(T, >=)                                \
    friend CLFIXER_BOTH T operator-(const T &);
#define CLFIXER_HALF_MATH(T, p)                                                                              \
    __device__ T p##exp(T), p##exp2(T), p##exp10(T), p##log(T), p##log2(T), p##log10(T), p##sqrt(T),         \
        p##rsqrt(T), p##rcp(T), p##sin(T), p##cos(T), p##floor(T), p##ceil(T), p##rint(T), p##trunc(T),      \
        p##tanh(T);
#define CLFIXER_HALF_ARITHMETIC(T, Truth, n)                                                                 \
    __device__ T __hadd##n(T, T), __hsub##n(T, T), __hmul##n(T, T), __hfma##n(T, T, T), __hneg##n(T),        \
        __habs##n(T), __hmax##n(T, T), __hmin##n(T, T), __hadd##n##_sat(T, T), __hadd##n##_rn(T, T),         \
        __hmul##n##_rn(T, T), __hfma##n##_relu(T, T, T), __h##n##div(T, T);                                  \
    __device__ Truth __heq##n(T, T), __hne##n(T, T), __hlt##n(T, T), __hle##n(T, T), __hgt##n(T, T),         \
        __hge##n(T, T), __hisnan##n(T);
#define CLFIXER_HALF(T, T2, name)                                                                            \
    struct T##_raw { unsigned short x; };                                                                    \
    struct T {                                                                                               \
        T() = default;                                                                                       \
        template <CLFIXER_NUMBER(U)> CLFIXER_BOTH constexpr T(U) : bits() {}                                 \
        CLFIXER_BOTH T(T##_raw);                                                                             \
        CLFIXER_BOTH operator float() const volatile;                                                        \
        CLFIXER_HALF_OPERATORS(T)                                                                            \
        unsigned short bits;                                                                                 \
    };                                                                                                       \
    struct __align__(4) T2 {                                                                                 \
        T2() = default;                                                                                      \
        CLFIXER_BOTH T2(T, T);                                                                               \
        CLFIXER_HALF_OPERATORS(T2)                                                                           \
        T x, y;                                                                                              \
    };                                                                                                       \
    CLFIXER_BOTH float __##name##2float(T), __low2float(T2), __high2float(T2);                               \
    CLFIXER_BOTH float2 __##name##22float2(T2);                                                              \
    CLFIXER_BOTH T __float2##name(float), __double2##name(double), __low2##name(T2), __high2##name(T2),      \
        __ushort_as_##name(unsigned short), __short_as_##name(short), __float2##name##_rn(float),            \
        __float2##name##_rz(float), __float2##name##_rd(float), __float2##name##_ru(float);                  \
    CLFIXER_BOTH T2 __float2##name##2_rn(float), __floats2##name##2_rn(float, float),                        \
        __float22##name##2_rn(float2), __##name##2##name##2(T), __halves2##name##2(T, T),                    \
        make_##name##2(T, T), __lowhigh2highlow(T2), __lows2##name##2(T2, T2), __highs2##name##2(T2, T2),    \
        __low2##name##2(T2), __high2##name##2(T2);                                                           \
    CLFIXER_BOTH unsigned short __##name##_as_ushort(T);                                                     \
    CLFIXER_BOTH short __##name##_as_short(T);                                                               \
    __device__ int __hisinf(T);                                                                              \
    CLFIXER_ROUNDED(T, __int2##name, int) CLFIXER_ROUNDED(int, __##name##2int, T)                            \
    CLFIXER_ROUNDED(T, __uint2##name, unsigned) CLFIXER_ROUNDED(unsigned, __##name##2uint, T)                \
    CLFIXER_HALF_ARITHMETIC(T, bool, ) CLFIXER_HALF_ARITHMETIC(T2, T2, 2)                                    \
    CLFIXER_HALF_MATH(T, h) CLFIXER_HALF_MATH(T2, h2)

CLFIXER_HALF(__half, __half2, half)
CLFIXER_HALF(__nv_bfloat16, __nv_bfloat162, bfloat16)
typedef __half half;
typedef __half2 half2;
typedef __nv_bfloat16 nv_bfloat16, __hip_bfloat16, hip_bfloat16;
typedef __nv_bfloat162 nv_bfloat162, __hip_bfloat162;
}
