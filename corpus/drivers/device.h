/* What every C host program here starts with: the first OpenCL device, and an end to any failed call. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition)                                                                                   \
    ((condition) ? (void)0                                                                                   \
                 : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), exit(1)))
#define SUCCEED(call) REQUIRE((call) == 0)

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static inline void open_device(void) {
    cl_platform_id platform;
    SUCCEED(clGetPlatformIDs(1, &platform, NULL));
    SUCCEED(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    REQUIRE(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    REQUIRE(queue = clCreateCommandQueue(context, device, 0, NULL));
}

static inline cl_mem buffer_from(void *data, size_t size) {
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, data, NULL);
    REQUIRE(buffer);
    return buffer;
}

/* Floats in [-1, 1), the same in every run. */
static inline cl_mem random_buffer(size_t count) {
    float *data = malloc(count * sizeof *data);
    REQUIRE(data);
    for (size_t i = 0; i < count; i++) data[i] = rand() % 2048 / 1024.0f - 1;
    cl_mem buffer = buffer_from(data, count * sizeof *data);
    free(data);
    return buffer;
}

/* Writes the buffer's bytes to stdout. */
static inline void print_buffer(cl_mem buffer, size_t size) {
    void *data = malloc(size);
    SUCCEED(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, data, 0, NULL, NULL));
    REQUIRE(fwrite(data, size, 1, stdout) == 1);
    free(data);
}
