// The device's mathematical functions and bit intrinsics. The C library's own are overloads for the host.
#pragma once

#define CLFIXER_REAL1(name) __device__ double name(double); __device__ float name(float), name##f(float);
#define CLFIXER_REAL2(name)                                                                                  \
    __device__ double name(double, double);                                                                  \
    __device__ float name(float, float), name##f(float, float);
#define CLFIXER_REAL(name, result, ...)                                                                      \
    namespace clfixer::as_double { typedef double T; typedef result name##_type(__VA_ARGS__); }              \
    namespace clfixer::as_float { typedef float T; typedef result name##_type(__VA_ARGS__); }                \
    __device__ clfixer::as_double::name##_type name;                                                         \
    __device__ clfixer::as_float::name##_type name, name##f;
#define CLFIXER_FOUR(declare, a, b, c, d) declare(a) declare(b) declare(c) declare(d)

CLFIXER_FOUR(CLFIXER_REAL1, sin, cos, tan, sqrt) CLFIXER_FOUR(CLFIXER_REAL1, asin, acos, atan, cbrt)
CLFIXER_FOUR(CLFIXER_REAL1, sinh, cosh, tanh, fabs) CLFIXER_FOUR(CLFIXER_REAL1, asinh, acosh, atanh, logb)
CLFIXER_FOUR(CLFIXER_REAL1, exp, exp2, exp10, expm1) CLFIXER_FOUR(CLFIXER_REAL1, log, log2, log10, log1p)
CLFIXER_FOUR(CLFIXER_REAL1, floor, ceil, trunc, round) CLFIXER_FOUR(CLFIXER_REAL1, rint, nearbyint, erf, erfc)
CLFIXER_FOUR(CLFIXER_REAL1, lgamma, tgamma, erfinv, erfcinv)
CLFIXER_FOUR(CLFIXER_REAL1, erfcx, normcdf, normcdfinv, rcbrt)
CLFIXER_FOUR(CLFIXER_REAL1, sinpi, cospi, cyl_bessel_i0, cyl_bessel_i1)
CLFIXER_FOUR(CLFIXER_REAL1, j0, j1, y0, y1)
CLFIXER_FOUR(CLFIXER_REAL2, pow, atan2, fmin, fmax) CLFIXER_FOUR(CLFIXER_REAL2, fmod, hypot, copysign, fdim)
CLFIXER_FOUR(CLFIXER_REAL2, remainder, nextafter, rhypot, fdivide)
CLFIXER_REAL(fma, T, T, T, T) CLFIXER_REAL(norm3d, T, T, T, T) CLFIXER_REAL(rnorm3d, T, T, T, T)
CLFIXER_REAL(norm4d, T, T, T, T, T) CLFIXER_REAL(rnorm4d, T, T, T, T, T)
CLFIXER_REAL(norm, T, int, const T *) CLFIXER_REAL(rnorm, T, int, const T *)
CLFIXER_REAL(sincos, void, T, T *, T *) CLFIXER_REAL(sincospi, void, T, T *, T *)
CLFIXER_REAL(ldexp, T, T, int) CLFIXER_REAL(scalbn, T, T, int) CLFIXER_REAL(frexp, T, T, int *)
CLFIXER_REAL(modf, T, T, T *) CLFIXER_REAL(remquo, T, T, T, int *) CLFIXER_REAL(ilogb, int, T)
CLFIXER_REAL(lround, long, T) CLFIXER_REAL(lrint, long, T)
CLFIXER_REAL(llround, long long, T) CLFIXER_REAL(llrint, long long, T)
CLFIXER_REAL(jn, T, int, T) CLFIXER_REAL(yn, T, int, T)
CLFIXER_BOTH double rsqrt(double);
CLFIXER_BOTH float rsqrt(float), rsqrtf(float);
__device__ double nan(const char *), abs(double), pow(double, int);
__device__ float nanf(const char *), abs(float), pow(float, int);
__device__ int abs(int);
__device__ long abs(long), labs(long);
__device__ long long abs(long long), llabs(long long);
#define CLFIXER_TEST(name) __device__ bool name(float), name(double);
CLFIXER_FOUR(CLFIXER_TEST, isnan, isinf, isfinite, signbit)

// Integers and mixed arguments. The C++ library has these too, where it is included.
#ifndef CLFIXER_HOST
#define CLFIXER_MIXED1(name) template <CLFIXER_NUMBER(A)> __device__ double name(A);
#define CLFIXER_MIXED2(name) template <CLFIXER_NUMBER(A), CLFIXER_NUMBER(B)> __device__ double name(A, B);
CLFIXER_FOUR(CLFIXER_MIXED1, sin, cos, sqrt, exp) CLFIXER_FOUR(CLFIXER_MIXED1, log, log2, floor, ceil)
CLFIXER_FOUR(CLFIXER_MIXED2, pow, fmin, fmax, fmod)
#endif
#define CLFIXER_EXTREME(name)                                                                                \
    template <CLFIXER_NUMBER(A), CLFIXER_NUMBER(B), class... Unused>                                         \
    CLFIXER_BOTH decltype(A() + B()) name(A, B, Unused...);                                                  \
    CLFIXER_BOTH int name(int, int);                                                                         \
    CLFIXER_BOTH unsigned u##name(unsigned, unsigned);                                                       \
    CLFIXER_BOTH long long ll##name(long long, long long);                                                   \
    CLFIXER_BOTH clfixer::ullong ull##name(clfixer::ullong, clfixer::ullong);
CLFIXER_EXTREME(min) CLFIXER_EXTREME(max)

__device__ float __sinf(float), __cosf(float), __tanf(float), __expf(float), __exp10f(float), __logf(float),
    __log2f(float), __log10f(float), __powf(float, float), __fdividef(float, float), __saturatef(float),
    __frsqrt_rn(float), __tanhf(float);
__device__ void __sincosf(float, float *, float *);

#define CLFIXER_ROUNDED(result, name, ...)                                                                   \
    __device__ result name##_rn(__VA_ARGS__), name##_rz(__VA_ARGS__), name##_ru(__VA_ARGS__),                \
        name##_rd(__VA_ARGS__);
#define CLFIXER_ARITHMETIC(T, p)                                                                             \
    CLFIXER_ROUNDED(T, p##add, T, T) CLFIXER_ROUNDED(T, p##sub, T, T) CLFIXER_ROUNDED(T, p##mul, T, T)       \
    CLFIXER_ROUNDED(T, p##div, T, T) CLFIXER_ROUNDED(T, p##rcp, T) CLFIXER_ROUNDED(T, p##sqrt, T)            \
    CLFIXER_ROUNDED(int, __##T##2int, T) CLFIXER_ROUNDED(unsigned, __##T##2uint, T)                          \
    CLFIXER_ROUNDED(long long, __##T##2ll, T) CLFIXER_ROUNDED(clfixer::ullong, __##T##2ull, T)               \
    CLFIXER_ROUNDED(T, __int2##T, int) CLFIXER_ROUNDED(T, __uint2##T, unsigned)                              \
    CLFIXER_ROUNDED(T, __ll2##T, long long) CLFIXER_ROUNDED(T, __ull2##T, clfixer::ullong)
CLFIXER_ARITHMETIC(float, __f) CLFIXER_ARITHMETIC(double, __d)
CLFIXER_ROUNDED(float, __fmaf, float, float, float) CLFIXER_ROUNDED(double, __fma, double, double, double)
CLFIXER_ROUNDED(float, __double2float, double)

__device__ float __int_as_float(int), __uint_as_float(unsigned);
__device__ double __longlong_as_double(long long), __hiloint2double(int, int);
__device__ long long __double_as_longlong(double), __mul64hi(long long, long long);
__device__ clfixer::ullong __brevll(clfixer::ullong), __umul64hi(clfixer::ullong, clfixer::ullong);
__device__ int __float_as_int(float), __double2hiint(double), __double2loint(double), __popc(unsigned),
    __popcll(clfixer::ullong), __ffs(int), __ffsll(long long), __clz(int), __clzll(long long),
    __mul24(int, int), __mulhi(int, int), __hadd(int, int), __rhadd(int, int);
__device__ unsigned __float_as_uint(float), __brev(unsigned), __umul24(unsigned, unsigned),
    __umulhi(unsigned, unsigned), __uhadd(unsigned, unsigned), __urhadd(unsigned, unsigned),
    __sad(int, int, unsigned), __usad(unsigned, unsigned, unsigned), __fns(unsigned, unsigned, int);
#define CLFIXER_BITS3(name) __device__ unsigned name(unsigned, unsigned, unsigned);
CLFIXER_FOUR(CLFIXER_BITS3, __funnelshift_l, __funnelshift_lc, __funnelshift_r, __funnelshift_rc)
CLFIXER_BITS3(__byte_perm) CLFIXER_BITS3(__bitextract_u32)
