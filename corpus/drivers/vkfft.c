/* An ordinary VkFFT program: `vkfft 1000 64x48` writes the forward transform of each size to stdout. */
#include "device.h"

#define VKFFT_BACKEND 3
#include <vkFFT.h>

int main(int argc, char **argv) {
    open_device();
    for (int i = 1; i < argc; i++) {
        VkFFTConfiguration configuration = {.size = {1, 1, 1}, .device = &device, .context = &context};
        uint64_t *size = configuration.size;
        configuration.FFTdim = sscanf(argv[i], "%" SCNu64 "x%" SCNu64 "x%" SCNu64, size, size + 1, size + 2);
        uint64_t floats = 2 * size[0] * size[1] * size[2], bytes = floats * sizeof(float);
        cl_mem buffer = random_buffer(floats);
        configuration.buffer = &buffer;
        configuration.bufferSize = &bytes;
        configuration.makeForwardPlanOnly = 1;

        VkFFTApplication application = {0};
        SUCCEED(initializeVkFFT(&application, configuration));
        SUCCEED(VkFFTAppend(&application, -1, &(VkFFTLaunchParams){.commandQueue = &queue}));
        print_buffer(buffer, bytes);
        deleteVkFFT(&application);
    }
    return 0;
}
