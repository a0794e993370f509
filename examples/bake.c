/* A kernel generator in C whose bake function fixes what it generates.

       cc examples/bake.c -Iclfixer/intercept/include -o bake -lOpenCL -ldl && ./bake --target clvk-v3d

   Its arguments are options of `clfixer run`. With none, it fixes for the device itself. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <clfixer.h>
#include <stdio.h>

static const char *source = "kernel void digits(global uint *x) {\n"
                            "    uint me = x[get_global_id(0)] % (RADIX * RADIX);\n"
                            "    x[get_global_id(0)] = me / RADIX;\n"
                            "}\n";

static cl_kernel bake(const struct clfixer *fixer, cl_context context, cl_device_id device, unsigned radix) {
    char options[32];
    snprintf(options, sizeof options, "-DRADIX=%uu", radix);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_int status = clfixer_build_program(fixer, &program, 1, &device, options);
    cl_kernel kernel = status == CL_SUCCESS ? clCreateKernel(program, "digits", NULL) : NULL;
    clReleaseProgram(program);
    return kernel;
}

int main(int argc, char **argv) {
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return fputs("no OpenCL device\n", stderr), 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);

    struct clfixer fixer = clfixer_open(argc > 1 ? (const char *const *)argv + 1 : NULL);
    cl_kernel kernel = bake(&fixer, context, device, 5);
    clfixer_close(&fixer);
    if (!kernel) return fputs("the kernel did not build\n", stderr), 1;

    cl_uint numbers[100];
    size_t count = 100, wrong = 0;
    for (size_t i = 0; i < count; i++) numbers[i] = i;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof numbers, numbers, 0, NULL, NULL);
    for (size_t i = 0; i < count; i++) wrong += numbers[i] != i % 25 / 5;
    puts(wrong ? "wrong" : "right");
    return wrong != 0;
}
