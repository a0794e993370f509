/* Makes kernels from a program's stand-in. The application gets the driver's own handles for them. */
#include "info.h"
#include "objects.h"
#include "recording.h"

cl_kernel on_clCreateKernel(const struct opencl *cl, cl_program program, const char *name, cl_int *status) {
    cl_program built = borrow_built(cl, program);
    cl_kernel kernel = cl->clCreateKernel(built, name, status);
    track_kernel(cl, kernel, program, built != program);
    inherit_arguments(cl, kernel, NULL);
    give_back(cl, program, built);
    return kernel;
}

cl_int on_clCreateKernelsInProgram(const struct opencl *cl, cl_program program, cl_uint room,
                                   cl_kernel *kernels, cl_uint *count) {
    cl_program built = borrow_built(cl, program);
    cl_uint made = 0;
    cl_int status = cl->clCreateKernelsInProgram(built, room, kernels, &made);
    if (status == CL_SUCCESS) {
        for (cl_uint i = 0; kernels && i < made && i < room; i++) {
            track_kernel(cl, kernels[i], program, built != program);
            inherit_arguments(cl, kernels[i], NULL);
        }
        if (count) *count = made;
    }
    give_back(cl, program, built);
    return status;
}

cl_kernel on_clCloneKernel(const struct opencl *cl, cl_kernel kernel, cl_int *status) {
    bool of_stand_in;
    cl_program program = program_of(kernel, &of_stand_in);
    cl_kernel clone = cl->clCloneKernel(kernel, status);
    track_kernel(cl, clone, program, of_stand_in);
    inherit_arguments(cl, clone, kernel);
    return clone;
}

cl_int on_clGetKernelInfo(const struct opencl *cl, cl_kernel kernel, INFO_PARAMETERS) {
    bool of_stand_in = false;
    cl_program program = name == CL_KERNEL_PROGRAM ? program_of(kernel, &of_stand_in) : NULL;
    if (of_stand_in) return give_info(&program, sizeof program, room, value, size);
    return cl->clGetKernelInfo(kernel, INFO_ARGUMENTS);
}
