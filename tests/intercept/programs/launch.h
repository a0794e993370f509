#pragma once

#include "device.h"

/* Runs `k(in, out)` over in[i] = 1000 + i and says whether out[i] is in[i] % 25 / divisor. */
static inline int computes_on(cl_command_queue on, cl_kernel kernel, cl_uint divisor) {
    cl_uint in[64], out[64] = {0};
    size_t count = 64;
    for (size_t i = 0; i < count; i++) in[i] = 1000 + i;
    cl_mem buffers[] = {buffer_from(in, sizeof in), buffer_from(out, sizeof out)};
    for (int i = 0; i < 2; i++) SUCCEED(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
    SUCCEED(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &count, &count, 0, NULL, NULL));
    SUCCEED(clEnqueueReadBuffer(on, buffers[1], CL_TRUE, 0, sizeof out, out, 0, NULL, NULL));
    for (int i = 0; i < 2; i++) SUCCEED(clReleaseMemObject(buffers[i]));
    for (size_t i = 0; i < count; i++)
        if (out[i] != in[i] % 25 / divisor) return 0;
    return 1;
}

static inline int program_computes(cl_command_queue on, cl_program program, cl_uint divisor) {
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    REQUIRE(kernel);
    int right = computes_on(on, kernel, divisor);
    SUCCEED(clReleaseKernel(kernel));
    return right;
}

static inline cl_program program_from(const char *source) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    REQUIRE(program);
    return program;
}
