/* Tracks new programs, and leads queries about a fixed one to its stand-in. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "info.h"
#include "objects.h"
#include "session.h"

/* Set once we have warned of binaries, or once the program has read one, which may be of fixed source. */
static atomic_bool binaries_are_explained;

cl_program on_clCreateProgramWithSource(const struct opencl *cl, cl_context context, cl_uint count,
                                        const char **strings, const size_t *lengths, cl_int *status) {
    cl_program program = cl->clCreateProgramWithSource(context, count, strings, lengths, status);
    if (program) track_program(program);
    return program;
}

cl_program on_clCreateProgramWithBinary(const struct opencl *cl, cl_context context, cl_uint count,
                                        const cl_device_id *devices, const size_t *lengths,
                                        const unsigned char **binaries, cl_int *statuses, cl_int *status) {
    cl_program program =
        cl->clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, status);
    if (program && attached_session() && !atomic_exchange(&binaries_are_explained, true))
        say("clfixer: the program loads compiled kernels, which cannot be fixed; "
            "if it keeps a cache of them, clear it\n");
    return program;
}

cl_int on_clGetProgramInfo(const struct opencl *cl, cl_program program, INFO_PARAMETERS) {
    if (name == CL_PROGRAM_SOURCE || name == CL_PROGRAM_REFERENCE_COUNT)
        return cl->clGetProgramInfo(program, INFO_ARGUMENTS);
    if (name == CL_PROGRAM_BINARIES) binaries_are_explained = true;
    cl_program built = borrow_built(cl, program);
    cl_int status = cl->clGetProgramInfo(built, INFO_ARGUMENTS);
    give_back(cl, program, built);
    return status;
}

cl_int on_clGetProgramBuildInfo(const struct opencl *cl, cl_program program, cl_device_id device,
                                INFO_PARAMETERS) {
    cl_program built = borrow_built(cl, program);
    char *options = name == CL_PROGRAM_BUILD_OPTIONS && built != program ? given_options(program) : NULL;
    /* The driver is asked in any case, since it checks the device. */
    cl_int status = cl->clGetProgramBuildInfo(built, device, name, room, options ? NULL : value, size);
    if (options && status == CL_SUCCESS) status = give_info(options, strlen(options) + 1, room, value, size);
    free(options);
    give_back(cl, program, built);
    return status;
}
