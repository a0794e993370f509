/* Preloaded underneath the hook: saves each source that the driver is asked to build in the folder `handed`.
   With SPY_DAMAGES_BINARIES set, the driver gets binaries that are not its own. */
#define _GNU_SOURCE
#include "device.h"

#include <dlfcn.h>
#include <unistd.h>

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      void (*notify)(cl_program, void *), void *data) {
    __typeof__(&clGetProgramInfo) get_info = dlsym(RTLD_NEXT, "clGetProgramInfo");
    __typeof__(&clBuildProgram) build = dlsym(RTLD_NEXT, "clBuildProgram");
    size_t size;
    if (get_info(program, CL_PROGRAM_SOURCE, 0, NULL, &size) || size <= 1)
        return build(program, count, devices, options, notify, data);
    char *source = malloc(size), path[] = "handed/XXXXXX.cl";
    SUCCEED(get_info(program, CL_PROGRAM_SOURCE, size, source, NULL));
    FILE *file = fdopen(mkstemps(path, 3), "w");
    REQUIRE(file && fputs(source, file) >= 0 && fclose(file) == 0);
    free(source);
    return build(program, count, devices, options, notify, data);
}

cl_program clCreateProgramWithBinary(cl_context on, cl_uint count, const cl_device_id *devices,
                                     const size_t *lengths, const unsigned char **binaries, cl_int *statuses,
                                     cl_int *status) {
    __typeof__(&clCreateProgramWithBinary) create = dlsym(RTLD_NEXT, "clCreateProgramWithBinary");
    unsigned char *zeros = calloc(1, lengths[0]);
    const unsigned char *damaged = zeros;
    if (getenv("SPY_DAMAGES_BINARIES")) binaries = &damaged;
    cl_program program = create(on, count, devices, lengths, binaries, statuses, status);
    free(zeros);
    return program;
}

/* With SPY_SHOWS_COPIES set, each copy of an image to a buffer prints a "c". */
cl_int clEnqueueCopyImageToBuffer(cl_command_queue on, cl_mem image, cl_mem buffer, const size_t *origin,
                                  const size_t *region, size_t offset, cl_uint count, const cl_event *events,
                                  cl_event *event) {
    __typeof__(&clEnqueueCopyImageToBuffer) copy = dlsym(RTLD_NEXT, "clEnqueueCopyImageToBuffer");
    if (getenv("SPY_SHOWS_COPIES")) putchar('c');
    return copy(on, image, buffer, origin, region, offset, count, events, event);
}

/* With SPY_IS_A_STRANGER set, the process takes itself for another user. */
uid_t geteuid(void) { return getuid() + !!getenv("SPY_IS_A_STRANGER"); }
