/* Makes kernels from a program's stand-in, and answers queries as for the original. The application gets the
   driver's own handles. */
#include <stdlib.h>
#include <string.h>

#include "info.h"
#include "objects.h"
#include "recording.h"
#include "signatures.h"

/* `original` is NULL unless the kernel is a clone. */
static void adopt(const struct opencl *cl, cl_kernel kernel, cl_program program, bool of_stand_in,
                  cl_kernel original) {
    track_kernel(cl, kernel, program, of_stand_in);
    attach_signature(cl, kernel, program, original);
    inherit_arguments(cl, kernel, original);
}

cl_kernel on_clCreateKernel(const struct opencl *cl, cl_program program, const char *name, cl_int *status) {
    cl_program built = borrow_built(cl, program);
    cl_kernel kernel = cl->clCreateKernel(built, name, status);
    adopt(cl, kernel, program, built != program, NULL);
    give_back(cl, program, built);
    return kernel;
}

static cl_int create_listed(const struct opencl *cl, cl_program program, struct kernel_list list,
                            cl_uint room, cl_kernel *kernels) {
    cl_int status = room < list.count ? CL_INVALID_VALUE : CL_SUCCESS;
    cl_uint made = 0;
    while (list.names && status == CL_SUCCESS)
        if ((kernels[made] = on_clCreateKernel(cl, program, strsep(&list.names, ";"), &status))) made++;
    while (status != CL_SUCCESS && made) on_clReleaseKernel(cl, kernels[--made]);
    return status;
}

cl_int on_clCreateKernelsInProgram(const struct opencl *cl, cl_program program, cl_uint room,
                                   cl_kernel *kernels, cl_uint *count) {
    cl_program built = borrow_built(cl, program);
    struct kernel_list own = kernel_list_of(program);
    cl_uint made = 0;
    cl_int status =
        cl->clCreateKernelsInProgram(built, own.names ? 0 : room, own.names ? NULL : kernels, &made);
    if (status == CL_SUCCESS && kernels) {
        if (own.names) status = create_listed(cl, program, own, room, kernels);
        for (cl_uint i = 0; !own.names && i < made && i < room; i++)
            adopt(cl, kernels[i], program, built != program, NULL);
    }
    if (status == CL_SUCCESS && count) *count = own.names ? own.count : made;
    free(own.names);
    give_back(cl, program, built);
    return status;
}

cl_kernel on_clCloneKernel(const struct opencl *cl, cl_kernel kernel, cl_int *status) {
    bool of_stand_in;
    cl_program program = program_of(kernel, &of_stand_in);
    cl_kernel clone = cl->clCloneKernel(kernel, status);
    adopt(cl, clone, program, of_stand_in, kernel);
    return clone;
}

cl_int on_clGetKernelInfo(const struct opencl *cl, cl_kernel kernel, INFO_PARAMETERS) {
    bool of_stand_in = false;
    cl_program program = name == CL_KERNEL_PROGRAM ? program_of(kernel, &of_stand_in) : NULL;
    if (of_stand_in) return give_info(&program, sizeof program, room, value, size);
    const struct signature *signature = name == CL_KERNEL_NUM_ARGS ? signature_of(kernel) : NULL;
    if (signature) return give_info(&signature->count, sizeof signature->count, room, value, size);
    return cl->clGetKernelInfo(kernel, INFO_ARGUMENTS);
}

cl_int on_clGetKernelArgInfo(const struct opencl *cl, cl_kernel kernel, cl_uint index, INFO_PARAMETERS) {
    const struct signature *signature = signature_of(kernel);
    if (!signature) return cl->clGetKernelArgInfo(kernel, index, INFO_ARGUMENTS);
    if (index >= signature->count) return CL_INVALID_ARG_INDEX;
    /* The driver decides whether there is an answer. */
    size_t printed_size;
    cl_int status = cl->clGetKernelArgInfo(kernel, index, name, 0, NULL, &printed_size);
    if (status != CL_SUCCESS) return status;
    const struct argument *own = &signature->arguments[index];
    uint64_t qualifiers = own->is.qualifiers;
    switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
        return give_info(&own->is.space, sizeof(cl_uint), room, value, size);
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
        return give_info(&own->is.access, sizeof(cl_uint), room, value, size);
    case CL_KERNEL_ARG_TYPE_NAME:
        return give_info(own->type_name, strlen(own->type_name) + 1, room, value, size);
    case CL_KERNEL_ARG_TYPE_QUALIFIER: return give_info(&qualifiers, sizeof qualifiers, room, value, size);
    case CL_KERNEL_ARG_NAME: return give_info(own->name, strlen(own->name) + 1, room, value, size);
    default: return cl->clGetKernelArgInfo(kernel, index, INFO_ARGUMENTS);
    }
}
