/* Tracks new programs, leads queries about a fixed one to its stand-in, and reports binaries to the server. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "info.h"
#include "objects.h"
#include "session.h"
#include "signatures.h"

cl_program on_clCreateProgramWithSource(const struct opencl *cl, cl_context context, cl_uint count,
                                        const char **strings, const size_t *lengths, cl_int *status) {
    cl_program program = cl->clCreateProgramWithSource(context, count, strings, lengths, status);
    if (program) track_program(program);
    return program;
}

/* See known_binaries.py. False if the program cannot work. */
static bool recognise(struct session *session, cl_program program, cl_uint count, const size_t *lengths,
                      const unsigned char **binaries) {
    static atomic_bool explained;
    struct message request = {0};
    message_add_text(&request, "request", "loaded");
    for (cl_uint i = 0; i < count; i++) message_add(&request, "binary", binaries[i], lengths[i]);
    struct message advice = session_ask(session, &request);
    track_compiled(program);
    keep_advice(program, &advice);
    bool is_usable = !message_text(&advice, "unusable");
    if (message_text(&advice, "fixed-for")) say(message_text(&advice, "if_built"));
    else if (!atomic_exchange(&explained, true))
        say(is_usable ? "clfixer: the program loads compiled kernels, which cannot be fixed; "
                        "if it keeps a cache of them, clear it\n"
                      : "clfixer: the program loads kernels whose arguments an earlier clfixer changed, so they "
                        "are refused; if it does not build them again, clear its cache\n");
    message_free(&request);
    message_free(&advice);
    return is_usable;
}

static void report_handed_out(const struct opencl *cl, cl_program program, cl_program built,
                              unsigned char **binaries, size_t count) {
    struct message request = advice_of(program);
    if (message_text(&request, "fixed-for")) {
        struct info sizes = program_info(cl, built, CL_PROGRAM_BINARY_SIZES);
        const size_t *lengths = sizes.data;
        message_add_text(&request, "request", "handed out");
        for (size_t i = 0; i < count && i < sizes.size / sizeof *lengths; i++)
            if (binaries[i] && lengths[i]) message_add(&request, "binary", binaries[i], lengths[i]);
        session_tell(attached_session(), &request);
        free(sizes.data);
    }
    message_free(&request);
}

cl_program on_clCreateProgramWithBinary(const struct opencl *cl, cl_context context, cl_uint count,
                                        const cl_device_id *devices, const size_t *lengths,
                                        const unsigned char **binaries, cl_int *statuses, cl_int *status) {
    struct session *session = attached_session();
    cl_int result = CL_INVALID_OPERATION;
    cl_program program =
        cl->clCreateProgramWithBinary(context, count, devices, lengths, binaries, statuses, &result);
    if (result == CL_SUCCESS && session && !recognise(session, program, count, lengths, binaries)) {
        on_clReleaseProgram(cl, program);
        program = NULL, result = CL_INVALID_BINARY;
        for (cl_uint i = 0; statuses && i < count; i++) statuses[i] = result;
    }
    if (status) *status = result;
    return program;
}

cl_int on_clGetProgramInfo(const struct opencl *cl, cl_program program, INFO_PARAMETERS) {
    if (name == CL_PROGRAM_SOURCE || name == CL_PROGRAM_REFERENCE_COUNT)
        return cl->clGetProgramInfo(program, INFO_ARGUMENTS);
    cl_program built = borrow_built(cl, program);
    bool is_about_kernels = name == CL_PROGRAM_NUM_KERNELS || name == CL_PROGRAM_KERNEL_NAMES;
    struct kernel_list own = is_about_kernels ? kernel_list_of(program) : (struct kernel_list){0};
    /* The driver is asked in any case, since it knows whether the program is built. */
    cl_int status = cl->clGetProgramInfo(built, name, room, own.names ? NULL : value, size);
    if (own.names && status == CL_SUCCESS)
        status = name == CL_PROGRAM_NUM_KERNELS ? give_info(&own.count, sizeof own.count, room, value, size)
                                                : give_info(own.names, strlen(own.names) + 1, room, value, size);
    free(own.names);
    if (name == CL_PROGRAM_BINARIES && value && status == CL_SUCCESS)
        report_handed_out(cl, program, built, value, room / sizeof(unsigned char *));
    give_back(cl, program, built);
    return status;
}

/* A copy of what the stand-in would answer wrongly, or NULL. One made from a cached binary has no log. */
static char *own_answer(cl_program program, cl_uint name) {
    if (name == CL_PROGRAM_BUILD_OPTIONS) return given_options(program);
    if (name != CL_PROGRAM_BUILD_LOG) return NULL;
    struct message advice = advice_of(program);
    const char *log = message_text(&advice, "log");
    char *copy = log ? strdup(log) : NULL;
    message_free(&advice);
    return copy;
}

cl_int on_clGetProgramBuildInfo(const struct opencl *cl, cl_program program, cl_device_id device,
                                INFO_PARAMETERS) {
    cl_program built = borrow_built(cl, program);
    char *answer = built != program ? own_answer(program, name) : NULL;
    /* The driver is asked in any case, since it checks the device. */
    cl_int status = cl->clGetProgramBuildInfo(built, device, name, room, answer ? NULL : value, size);
    if (answer && status == CL_SUCCESS) status = give_info(answer, strlen(answer) + 1, room, value, size);
    free(answer);
    give_back(cl, program, built);
    return status;
}
