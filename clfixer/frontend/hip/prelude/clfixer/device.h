// What every HIP and CUDA program may use without an #include. Declarations only: nothing here is compiled.
// It includes no library header, since those take a hundred times as long to parse as a generated kernel.
#pragma once

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device, annotate("managed")))
#define __grid_constant__
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(n) __attribute__((aligned(n)))
#define __builtin_align__(n) __align__(n)
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __cluster_dims__(...)
#define __maxnreg__(...)
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(name) name
#define NULL __null
#define CLFIXER_BOTH __host__ __device__

// One block, so that a walk over the program's declarations steps over it at once.
extern "C++" {

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;

namespace clfixer {
template <bool> struct when {};
template <> struct when<true> { typedef int type; };
template <class T> struct same { typedef T type; };
#define CLFIXER_NUMBER(T) class T, typename ::clfixer::when<__is_arithmetic(T)>::type = 0
typedef long long llong;
typedef unsigned long long ullong;
}

#include "vectors.h"
#include "mathematics.h"
#ifndef CLFIXER_AS_ROCM
#include "cuda_only.h"
#endif

struct dim3 {
    unsigned x, y, z;
    CLFIXER_BOTH constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    CLFIXER_BOTH dim3(uint3);
    CLFIXER_BOTH operator uint3() const;
};
extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
// A constant, as it was before ROCm 7, so that code which relies on that can be analysed.
constexpr int warpSize = CLFIXER_LANES;

#include "old_names.h"

extern "C" __device__ void __syncthreads();
__device__ void __threadfence(), __threadfence_block(), __threadfence_system();
__device__ int __syncthreads_count(int), __syncthreads_and(int), __syncthreads_or(int);

// Lanes. For the rules a mask of any width is taken. The compile test refuses what ROCm does.
#ifdef CLFIXER_AS_ROCM
struct clfixer_lanes_named {
    template <class T> __device__ clfixer_lanes_named(T) {
        static_assert(sizeof(T) == 8, "a mask must have 64 bits");
    }
};
#else
typedef clfixer::ullong clfixer_lanes_named;
#endif
typedef CLFIXER_LANE_MASK clfixer_mask;
__device__ void __syncwarp(clfixer_lanes_named mask = ~0ull);
__device__ unsigned __lane_id();
__device__ int __all(int), __any(int),
    __all_sync(clfixer_lanes_named, int), __any_sync(clfixer_lanes_named, int);
__device__ clfixer_mask __ballot(int), __ballot64(int),
    __ballot_sync(clfixer_lanes_named, int), __activemask(),
    __lanemask_lt(), __lanemask_gt(), __lanemask_eq();
template <class T> __device__ clfixer_mask __match_any(T);
template <class T> __device__ clfixer_mask __match_all(T, int *);
template <class T> __device__ clfixer_mask __match_any_sync(clfixer_lanes_named, T);
template <class T> __device__ clfixer_mask __match_all_sync(clfixer_lanes_named, T, int *);
#define CLFIXER_SHUFFLE(name)                                                                                \
    template <class T> __device__ T name(T, int, int width = warpSize);                                      \
    template <class T> __device__ T name##_sync(clfixer_lanes_named, T, int, int width = warpSize);
CLFIXER_SHUFFLE(__shfl) CLFIXER_SHUFFLE(__shfl_up) CLFIXER_SHUFFLE(__shfl_down) CLFIXER_SHUFFLE(__shfl_xor)
#define CLFIXER_REDUCE(name) template <class T> __device__ T __reduce_##name##_sync(clfixer_lanes_named, T);
CLFIXER_REDUCE(add) CLFIXER_REDUCE(min) CLFIXER_REDUCE(max)
CLFIXER_REDUCE(and) CLFIXER_REDUCE(or) CLFIXER_REDUCE(xor)

#define CLFIXER_UPDATE(name) template <class T> __device__ T name(T *, typename clfixer::same<T>::type);
#define CLFIXER_SWAP(name)                                                                                   \
    template <class T>                                                                                       \
    __device__ T name(T *, typename clfixer::same<T>::type, typename clfixer::same<T>::type);
#define CLFIXER_ATOMIC(declare, name) declare(name) declare(name##_block) declare(name##_system)
CLFIXER_ATOMIC(CLFIXER_UPDATE, atomicAdd) CLFIXER_ATOMIC(CLFIXER_UPDATE, atomicSub)
CLFIXER_ATOMIC(CLFIXER_UPDATE, atomicMin) CLFIXER_ATOMIC(CLFIXER_UPDATE, atomicMax)
CLFIXER_ATOMIC(CLFIXER_UPDATE, atomicInc) CLFIXER_ATOMIC(CLFIXER_UPDATE, atomicDec)
CLFIXER_ATOMIC(CLFIXER_UPDATE, atomicAnd) CLFIXER_ATOMIC(CLFIXER_UPDATE, atomicOr)
CLFIXER_ATOMIC(CLFIXER_UPDATE, atomicXor) CLFIXER_ATOMIC(CLFIXER_UPDATE, atomicExch)
CLFIXER_ATOMIC(CLFIXER_SWAP, atomicCAS)
CLFIXER_UPDATE(unsafeAtomicAdd) CLFIXER_UPDATE(safeAtomicAdd) CLFIXER_UPDATE(atomicAddNoRet)

template <class T> __device__ T __ldg(const T *);
__device__ void abort();
__device__ long clock();
__device__ long long clock64(), wall_clock64(), __clock(), __clock64();

extern "C" {
__device__ int printf(const char *, ...);
__device__ void *malloc(size_t), *memcpy(void *, const void *, size_t), *memset(void *, int, size_t);
__device__ void free(void *);
__device__ void __assert_fail(const char *, const char *, unsigned, const char *);
}

typedef struct clfixer_texture *hipTextureObject_t, *hipSurfaceObject_t;
typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;
#define CLFIXER_FETCH(name)                                                                                  \
    template <class T, class Texture, class... Place> __device__ T name(Texture, Place...);                  \
    template <class T, class Texture, class... Place> __device__ void name(T *, Texture, Place...);
CLFIXER_FETCH(tex1Dfetch) CLFIXER_FETCH(tex1D) CLFIXER_FETCH(tex2D) CLFIXER_FETCH(tex3D)
CLFIXER_FETCH(tex1DLayered) CLFIXER_FETCH(tex2DLayered) CLFIXER_FETCH(texCubemap) CLFIXER_FETCH(tex2Dgather)
CLFIXER_FETCH(tex1DLod) CLFIXER_FETCH(tex2DLod) CLFIXER_FETCH(tex3DLod)
CLFIXER_FETCH(surf1Dread) CLFIXER_FETCH(surf2Dread) CLFIXER_FETCH(surf3Dread)
#define CLFIXER_WRITE(name) template <class... Arguments> __device__ void name(Arguments...);
CLFIXER_WRITE(surf1Dwrite) CLFIXER_WRITE(surf2Dwrite) CLFIXER_WRITE(surf3Dwrite)
CLFIXER_WRITE(surf1DLayeredwrite) CLFIXER_WRITE(surf2DLayeredwrite)
enum { cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap };
enum { hipBoundaryModeZero, hipBoundaryModeTrap, hipBoundaryModeClamp };

// clang turns <<<...>>> into a call of one of these.
typedef struct clfixer_stream *hipStream_t, *cudaStream_t;
extern "C" CLFIXER_BOTH int __hipPushCallConfiguration(dim3, dim3, size_t = 0, hipStream_t = 0),
    __cudaPushCallConfiguration(dim3, dim3, size_t = 0, cudaStream_t = 0),
    hipConfigureCall(dim3, dim3, size_t = 0, hipStream_t = 0),
    cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = 0),
    cudaLaunchDevice(void *, void *, dim3, dim3, unsigned, cudaStream_t);
extern "C" __device__ void *cudaGetParameterBuffer(size_t, size_t);
#define hipLaunchKernelGGL(kernel, grid, block, bytes, stream, ...)                                          \
    kernel<<<(grid), (block), (bytes), (stream)>>>(__VA_ARGS__)
}

#ifdef CLFIXER_HOST
#include "host.h"
#else
// The run-time compilers have these built in, or else the program defines them alike.
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
#define assert(condition) ((void)(condition))
#endif
