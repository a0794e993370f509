/* Builds cached binaries, and sends new ones to the cache. */
#include "binaries.h"

#include <stdlib.h>

/* NULL if the program has several. */
static cl_device_id only_device(const struct opencl *cl, cl_program program) {
    struct info devices = program_info(cl, program, CL_PROGRAM_DEVICES);
    cl_device_id device = devices.size == sizeof device ? *(cl_device_id *)devices.data : NULL;
    free(devices.data);
    return device;
}

bool takes_binary(const struct opencl *cl, struct session *session, cl_program program,
                  const struct build *build) {
    /* clfixer.h gives the application the stand-in itself, which would lack its source and its log.
       With several devices, a later build for one of them needs the source. */
    return session == attached_session() && !build->compile_only && only_device(cl, program);
}

bool build_binary(const struct opencl *cl, cl_program program, struct build build, struct outcome *outcome) {
    struct field binary = {0};
    message_next(&outcome->advice, "binary", &binary);
    const unsigned char *bytes = (const unsigned char *)binary.value;
    cl_device_id device = only_device(cl, program);
    cl_int status = CL_INVALID_VALUE;
    cl_program loaded =
        cl->clCreateProgramWithBinary(context_of(cl, program), 1, &device, &binary.size, &bytes, NULL, &status);
    if (message_text(&outcome->advice, "source")) build.options = message_text(&outcome->advice, "options");
    /* clvk returns a program even with an error. */
    if (loaded && status == CL_SUCCESS && run_build(cl, loaded, &build) == CL_SUCCESS) {
        say(message_text(&outcome->advice, "remark"));
        outcome->stand_in = loaded;
        outcome->status = CL_SUCCESS;
        return true;
    }
    if (loaded) cl->clReleaseProgram(loaded);
    return false;
}

/* Whether it has at most that many kernels, and none with attributes, which PoCL's binaries lose. */
static bool is_plain(const struct opencl *cl, cl_program built, cl_uint most) {
    cl_kernel *kernels = calloc(most, sizeof *kernels);
    cl_uint count = 0;
    bool were_made = kernels && cl->clCreateKernelsInProgram(built, most, kernels, &count) == CL_SUCCESS;
    bool plain = were_made;
    for (cl_uint i = 0; were_made && i < count && i < most; i++) {
        struct info attributes = kernel_info(cl, kernels[i], CL_KERNEL_ATTRIBUTES);
        plain &= !attributes.data || !*(char *)attributes.data;
        free(attributes.data);
        cl->clReleaseKernel(kernels[i]);
    }
    free(kernels);
    return plain;
}

void keep_binary(const struct opencl *cl, struct session *session, struct message *request, cl_program built,
                 const struct message *advice) {
    struct field key = {0};
    const char *most = message_text(advice, "keep-if-plain");
    if (!message_next(advice, "keep", &key) || (most && !is_plain(cl, built, atoi(most)))) return;
    struct info binary = binary_info(cl, built);
    if (!binary.data) return;
    message_add(request, "built", key.value, key.size);
    message_add_text(request, "built-form", message_text(advice, "form"));
    add_info(request, "built-binary", binary);
    add_info(request, "built-log", build_info(cl, built, only_device(cl, built), CL_PROGRAM_BUILD_LOG));
    session_tell(session, request);
}
