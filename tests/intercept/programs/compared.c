/* Threads that launch one kernel on images and samplers of their own, made through the older calls. */
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include "launch.h"

#include <pthread.h>

enum { THREADS = 3, SIDE = 3 };
static const char SOURCE[] =
    "kernel void k(read_only image3d_t in, sampler_t sampler, write_only image2d_t out, global uint *count) {"
    "    int x = get_global_id(0);"
    "    write_imageui(out, (int2)(x, 1), read_imageui(in, sampler, (int4)(x - 1, 2, 1, 0)));"
    "    atomic_inc(count);"
    "}";
static cl_program program;

static void *work(void *unused) {
    cl_uchar pixels[SIDE * SIDE * SIDE];
    for (size_t i = 0; i < sizeof pixels; i++) pixels[i] = i;
    cl_uint count = 0;
    const cl_image_format format = {CL_R, CL_UNSIGNED_INT8};
    const cl_mem_flags flags = CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS;
    const cl_sampler_properties modes[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_FALSE, 0};
    cl_mem in = clCreateImage3D(context, flags, &format, SIDE, SIDE, SIDE, 0, 0, pixels, NULL);
    cl_mem out = clCreateImage2D(context, CL_MEM_WRITE_ONLY, &format, SIDE, SIDE, 0, NULL, NULL);
    cl_mem counter = buffer_from(&count, sizeof count);
    cl_sampler sampler = clCreateSamplerWithProperties(context, modes, NULL);
    cl_command_queue own = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    const void *arguments[] = {&in, &sampler, &out, &counter};
    for (cl_uint i = 0; i < 4; i++) SUCCEED(clSetKernelArg(kernel, i, sizeof in, arguments[i]));
    for (int i = 0; i < 3; i++)
        SUCCEED(clEnqueueNDRangeKernel(own, kernel, 1, NULL, (size_t[]){SIDE}, NULL, 0, NULL, NULL));
    SUCCEED(clEnqueueReadBuffer(own, counter, CL_TRUE, 0, sizeof count, &count, 0, NULL, NULL));
    REQUIRE(count == 3 * SIDE);
    SUCCEED(clReleaseKernel(kernel) | clReleaseCommandQueue(own) | clReleaseSampler(sampler));
    SUCCEED(clReleaseMemObject(in) | clReleaseMemObject(out) | clReleaseMemObject(counter));
    return unused;
}

int main(void) {
    open_device();
    program = program_from(SOURCE);
    SUCCEED(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) SUCCEED(pthread_create(&threads[i], NULL, work, NULL));
    for (int i = 0; i < THREADS; i++) SUCCEED(pthread_join(threads[i], NULL));
    SUCCEED(clReleaseProgram(program));
}
