/* Preloaded underneath the hook: saves each source that the driver is asked to build in the folder `handed`.
 */
#define _GNU_SOURCE
#include "device.h"

#include <dlfcn.h>

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      void (*notify)(cl_program, void *), void *data) {
    __typeof__(&clGetProgramInfo) get_info = dlsym(RTLD_NEXT, "clGetProgramInfo");
    __typeof__(&clBuildProgram) build = dlsym(RTLD_NEXT, "clBuildProgram");
    size_t size;
    SUCCEED(get_info(program, CL_PROGRAM_SOURCE, 0, NULL, &size));
    char *source = malloc(size), path[] = "handed/XXXXXX.cl";
    SUCCEED(get_info(program, CL_PROGRAM_SOURCE, size, source, NULL));
    FILE *file = fdopen(mkstemps(path, 3), "w");
    REQUIRE(file && fputs(source, file) >= 0 && fclose(file) == 0);
    free(source);
    return build(program, count, devices, options, notify, data);
}
