/* Preloaded underneath the hook while harvesting clFFT. A plan's sources depend only on the device's limits,
   never on what was built, and compiling them all would take many minutes. Nothing can be launched. */
#define CL_TARGET_OPENCL_VERSION 120
#pragma GCC diagnostic ignored "-Wunused-parameter"
#include <CL/cl.h>

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      void (*notify)(cl_program, void *), void *data) {
    return CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status) {
    if (status) *status = CL_SUCCESS;
    return NULL;
}
