// The intrinsics that HIP lacks on AMD's devices.
#pragma once

#define CLFIXER_LOAD(name) template <class T> __device__ T name(const T *);
CLFIXER_LOAD(__ldca) CLFIXER_LOAD(__ldcg) CLFIXER_LOAD(__ldcs) CLFIXER_LOAD(__ldcv)
CLFIXER_LOAD(__ldlu)
#define CLFIXER_STORE(name) template <class T> __device__ void name(T *, typename clfixer::same<T>::type);
CLFIXER_STORE(__stcg) CLFIXER_STORE(__stcs) CLFIXER_STORE(__stwb) CLFIXER_STORE(__stwt)

__device__ void __trap(), __brkpt(), __nanosleep(unsigned);
__device__ size_t __cvta_generic_to_shared(const void *), __cvta_generic_to_global(const void *);
__device__ unsigned __isGlobal(const void *), __isShared(const void *), __isConstant(const void *),
    __isLocal(const void *);
__device__ int __uni_sync(unsigned, int);

template <class A, class B, class Sum> __device__ Sum __dp4a(A, B, Sum);
template <class A, class B, class Sum> __device__ Sum __dp2a_lo(A, B, Sum);
template <class A, class B, class Sum> __device__ Sum __dp2a_hi(A, B, Sum);
#define CLFIXER_PACKED(name)                                                                                 \
    __device__ unsigned __v##name##2(unsigned, unsigned), __v##name##4(unsigned, unsigned);
CLFIXER_FOUR(CLFIXER_PACKED, add, sub, cmpeq, cmpne) CLFIXER_FOUR(CLFIXER_PACKED, addss, addus, subss, subus)
CLFIXER_FOUR(CLFIXER_PACKED, maxs, maxu, mins, minu) CLFIXER_FOUR(CLFIXER_PACKED, avgs, avgu, sads, sadu)
CLFIXER_FOUR(CLFIXER_PACKED, absdiffs, absdiffu, seteq, setne)
CLFIXER_FOUR(CLFIXER_PACKED, cmpges, cmpgeu, cmpgts, cmpgtu)
CLFIXER_FOUR(CLFIXER_PACKED, cmples, cmpleu, cmplts, cmpltu)
