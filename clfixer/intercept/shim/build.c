/* Building the fixed source, or failing that the original. */
#include <stdlib.h>
#include <string.h>

#include "entry_points.h"
#include "info.h"
#include "objects.h"
#include "request.h"

/* Without a callback, so that it blocks: the outcome decides what to build next. */
static cl_int run(const struct opencl *cl, cl_program program, const struct build *build) {
    if (build->compile_only)
        return cl->clCompileProgram(program, build->device_count, build->devices, build->options,
                                    build->header_count, build->headers, build->header_names, NULL, NULL);
    return cl->clBuildProgram(program, build->device_count, build->devices, build->options, NULL, NULL);
}

static bool did_not_compile(cl_int status) {
    return status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE;
}

/* Other errors refuse the call and leave the program as it was. */
static bool was_attempted(cl_int status) {
    return status == CL_SUCCESS || did_not_compile(status) || status == CL_INVALID_BUILD_OPTIONS ||
           status == CL_INVALID_COMPILER_OPTIONS;
}

/* Builds `fixed`, if there is one. If that fails, `original` is built and `fixed` becomes NULL. */
static cl_int build_either(const struct opencl *cl, cl_program original, cl_program *fixed,
                           const struct build *build, const struct message *advice) {
    say(message_text(advice, "remark"));
    if (*fixed && run(cl, *fixed, build) == CL_SUCCESS) {
        /* If the fixed objects do not link, the compiled originals are tried. */
        if (build->compile_only) run(cl, original, build);
        say(message_text(advice, "if_built"));
        return CL_SUCCESS;
    }
    cl_int status = run(cl, original, build);
    if (*fixed && status == CL_SUCCESS && !build->compile_only && is_rejected_binary(cl, *fixed, original)) {
        say(message_text(advice, "if_failed"));
        return CL_BUILD_PROGRAM_FAILURE;
    }
    if (*fixed && (status == CL_SUCCESS || did_not_compile(status))) say(message_text(advice, "if_rejected"));
    else if (status == CL_SUCCESS) say(message_text(advice, "if_built"));
    if (did_not_compile(status)) say(message_text(advice, "if_failed"));
    if (*fixed) cl->clReleaseProgram(*fixed);
    *fixed = NULL;
    return status;
}

/* The devices that `built` is ready for and that this build leaves alone. */
static size_t other_devices(const struct opencl *cl, cl_program built, const struct build *build,
                            cl_device_id **others) {
    struct info all = program_info(cl, built, CL_PROGRAM_DEVICES);
    cl_device_id *devices = *others = all.data;
    size_t count = 0;
    for (size_t i = 0; build->devices && i < all.size / sizeof *devices; i++) {
        bool listed = false;
        for (cl_uint j = 0; j < build->device_count; j++) listed |= build->devices[j] == devices[i];
        cl_int state = !CL_BUILD_SUCCESS;
        if (!listed)
            cl->clGetProgramBuildInfo(built, devices[i], CL_PROGRAM_BUILD_STATUS, sizeof state, &state, NULL);
        if (state == CL_BUILD_SUCCESS) devices[count++] = devices[i];
    }
    return count;
}

static void repeat_build(const struct opencl *cl, cl_program built, cl_program program, cl_device_id device) {
    struct info options = build_info(cl, built, device, CL_PROGRAM_BUILD_OPTIONS);
    cl->clBuildProgram(program, 1, &device, options.data, NULL, NULL);
    free(options.data);
}

static bool has_source(const struct opencl *cl, cl_program program, const char *source) {
    struct info own = program_info(cl, program, CL_PROGRAM_SOURCE);
    bool same = own.data && !strcmp(own.data, source);
    free(own.data);
    return same;
}

static cl_int replace_build(const struct opencl *cl, cl_program program, cl_program before,
                            const struct build *build) {
    /* Only some drivers refuse to rebuild a program that has kernels, so ask this one. */
    if (has_kernels(program) && run(cl, before, build) == CL_INVALID_OPERATION) return CL_INVALID_OPERATION;

    struct message advice = ask_for_fix(cl, attached_session(), program, build);
    const char *source = message_text(&advice, "source");
    cl_device_id *others;
    size_t other_count = other_devices(cl, before, build, &others);
    cl_program fixed = NULL;
    if (source && !other_count) fixed = sibling(cl, program, source);
    else if (source && has_source(cl, before, source)) cl->clRetainProgram(fixed = before);
    else if (other_count && (source || before != program)) say(message_text(&advice, "if_devices_differ"));

    cl_int status = build_either(cl, program, &fixed, build, &advice);
    if (was_attempted(status)) {
        if (other_count && !fixed && before != program && !build->compile_only) {
            for (size_t i = 0; i < other_count; i++) repeat_build(cl, before, program, others[i]);
            /* PoCL keeps only the devices of the latest build. */
            status = run(cl, program, build);
        }
        set_stand_in(cl, program, fixed, build->compile_only ? message_text(&advice, "if_failed") : NULL);
    }
    free(others);
    message_free(&advice);
    return status;
}

static cl_int build_and_notify(const struct opencl *cl, cl_program program, const struct build *build,
                               program_callback notify, void *data) {
    cl_program before = borrow_built(cl, program);
    cl_int status = replace_build(cl, program, before, build);
    give_back(cl, program, before);
    if (was_attempted(status)) notify_application(notify, program, data);
    return status;
}

/* Also true without a session if an earlier one left a stand-in, which this build must replace. */
static bool intercepts(const struct opencl *cl, cl_program program, program_callback notify, void *data) {
    cl_program built = borrow_built(cl, program);
    give_back(cl, program, built);
    return (notify || !data) && (built != program || (attached_session() && is_tracked(program)));
}

cl_int on_clBuildProgram(const struct opencl *cl, cl_program program, BUILD_PARAMETERS,
                         program_callback notify, void *data) {
    if (!intercepts(cl, program, notify, data))
        return cl->clBuildProgram(program, BUILD_ARGUMENTS, notify, data);
    struct build build = {BUILD_ARGUMENTS, false, 0, NULL, NULL};
    return build_and_notify(cl, program, &build, notify, data);
}

cl_int on_clCompileProgram(const struct opencl *cl, cl_program program, BUILD_PARAMETERS,
                           cl_uint header_count, const cl_program *headers, const char **header_names,
                           program_callback notify, void *data) {
    if (!intercepts(cl, program, notify, data))
        return cl->clCompileProgram(program, BUILD_ARGUMENTS, header_count, headers, header_names, notify,
                                    data);
    struct build build = {BUILD_ARGUMENTS, true, header_count, headers, header_names};
    return build_and_notify(cl, program, &build, notify, data);
}

/* For clfixer.h. Sets `fixed` if that was built in place of `program`. */
EXPORTED cl_int clfixer_bake(struct session *session, cl_program program, BUILD_PARAMETERS,
                             cl_program *fixed) {
    const struct opencl *cl = loaded_opencl();
    if (!cl) return CL_INVALID_OPERATION;
    struct build build = {BUILD_ARGUMENTS, false, 0, NULL, NULL};
    struct message advice = ask_for_fix(cl, session, program, &build);
    const char *source = message_text(&advice, "source");
    *fixed = source ? sibling(cl, program, source) : NULL;
    cl_int status = build_either(cl, program, fixed, &build, &advice);
    message_free(&advice);
    return status;
}
