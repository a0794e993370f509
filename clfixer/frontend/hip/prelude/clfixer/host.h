// The runtime's host interface, under both its names, and the library headers that the real ones bring along.
#pragma once

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>

#include <cmath>
#include <new>
#include <type_traits>
#include <utility>

extern "C++" {
#define CLFIXER_JOIN(prefix, name) CLFIXER_PASTE(prefix, name)
#define CLFIXER_PASTE(prefix, name) prefix##name
#define RT(name) CLFIXER_JOIN(CLFIXER_PREFIX, name)
#define CLFIXER_PREFIX hip
#include "runtime.h"
#undef CLFIXER_PREFIX
#define CLFIXER_PREFIX cuda
#include "runtime.h"
#undef RT

typedef hipDeviceProp hipDeviceProp_t;
typedef int hipDevice_t;
typedef void *hipDeviceptr_t;
typedef struct clfixer_module *hipModule_t;
typedef struct clfixer_function *hipFunction_t;
enum hipDeviceAttribute_t {
    hipDeviceAttributeManagedMemory, hipDeviceAttributeConcurrentManagedAccess, hipDeviceAttributeWarpSize,
    hipDeviceAttributePageableMemoryAccess, hipDeviceAttributeMultiprocessorCount,
    hipDeviceAttributeClockRate,
    hipDeviceAttributeMaxThreadsPerBlock, hipDeviceAttributeMaxSharedMemoryPerBlock,
    hipDeviceAttributeCanMapHostMemory, hipDeviceAttributeCooperativeLaunch
};
enum cudaDeviceAttr {
    cudaDevAttrManagedMemory, cudaDevAttrConcurrentManagedAccess, cudaDevAttrWarpSize, cudaDevAttrClockRate,
    cudaDevAttrPageableMemoryAccess, cudaDevAttrMultiProcessorCount, cudaDevAttrMaxThreadsPerBlock,
    cudaDevAttrMaxSharedMemoryPerBlock, cudaDevAttrComputeCapabilityMajor, cudaDevAttrComputeCapabilityMinor,
    cudaDevAttrComputeMode, cudaDevAttrCooperativeLaunch
};
enum {
    hipHostMallocDefault = 0, hipHostMallocPortable = 1, hipHostMallocMapped = 2,
    hipHostMallocWriteCombined = 4, hipHostMallocCoherent = 1 << 30, hipHostMallocNonCoherent = 1u << 31
};
template <class T> hipError_t hipHostMalloc(T **, size_t, unsigned = 0);
hipError_t hipHostMalloc(void **, size_t, unsigned = 0), hipHostFree(void *), hipInit(unsigned),
    hipMemcpyHtoD(void *, const void *, size_t), hipMemcpyDtoH(void *, const void *, size_t),
    hipMemcpyDtoD(void *, const void *, size_t),
    hipMemcpyHtoDAsync(void *, const void *, size_t, hipStream_t),
    hipMemcpyDtoHAsync(void *, const void *, size_t, hipStream_t),
    hipMemcpyDtoDAsync(void *, const void *, size_t, hipStream_t),
    hipMemcpyWithStream(void *, const void *, size_t, hipMemcpyKind, hipStream_t), hipDeviceGet(...),
    hipDeviceGetName(...), hipModuleLoad(...), hipModuleLoadData(...), hipModuleUnload(...),
    hipModuleGetFunction(...), hipModuleGetGlobal(...), hipModuleLaunchKernel(...);
}
#define hipStreamDefault 0
#define cudaStreamDefault 0
#define CUDART_CB
#define CUDARTAPI
