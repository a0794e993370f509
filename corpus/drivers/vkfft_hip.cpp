// Makes VkFFT plan transforms for HIP, with no GPU: `vkfft_hip 1000 64x48 d4096 r256` (d: double, r: real).
// VkFFT generates its kernels and hands them to the real hiprtc. Only the device's calls are answered here.
#include <hip/hip_runtime.h>
#include <hip/hiprtc.h>

#include <cinttypes>
#include <cstring>

static hipError_t gfx900_attribute(int *value, hipDeviceAttribute_t attribute, int) {
    switch (attribute) {
    case hipDeviceAttributeWarpSize: *value = 64; break;
    case hipDeviceAttributeMaxSharedMemoryPerBlock: *value = 65536; break;
    case hipDeviceAttributeMaxGridDimX:
    case hipDeviceAttributeMaxGridDimY:
    case hipDeviceAttributeMaxGridDimZ: *value = INT32_MAX; break;
    default: *value = 1024;
    }
    return hipSuccess;
}

static hiprtcResult compile_for_gfx900(hiprtcProgram program) {
    const char *option = "--gpu-architecture=gfx900";
    return hiprtcCompileProgram(program, 1, &option);
}

template <class... Arguments> static hipError_t pass(Arguments...) { return hipSuccess; }

#define hiprtcCompileProgram(program, ...) compile_for_gfx900(program)
#define hipDeviceGetAttribute gfx900_attribute
#define hipDeviceSynchronize pass
#define hipFree pass
#define hipFuncSetAttribute pass
#define hipFuncSetCacheConfig pass
#define hipMalloc pass
#define hipMemcpy pass
#define hipMemcpyHtoD pass
#define hipModuleGetFunction pass
#define hipModuleGetGlobal pass
#define hipModuleLaunchKernel pass
#define hipModuleLoadDataEx pass
#define hipModuleUnload pass
#define VKFFT_BACKEND 2
#include <vkFFT.h>

int main(int argc, char **argv) {
    hipDevice_t device = 0;
    for (int i = 1; i < argc; i++) {
        VkFFTConfiguration configuration = {};
        uint64_t *size = configuration.size;
        size[1] = size[2] = 1;
        configuration.device = &device;
        configuration.doublePrecision = strchr(argv[i], 'd') != nullptr;
        configuration.performR2C = strchr(argv[i], 'r') != nullptr;
        configuration.FFTdim = sscanf(argv[i] + strspn(argv[i], "dr"), "%" SCNu64 "x%" SCNu64 "x%" SCNu64,
                                      size, size + 1, size + 2);
        configuration.makeForwardPlanOnly = 1;
        VkFFTApplication application = {};
        if (VkFFTResult error = initializeVkFFT(&application, configuration)) {
            fprintf(stderr, "%s: VkFFT error %d\n", argv[i], error);
            return 1;
        }
        deleteVkFFT(&application);
    }
}
