/* The application's calls that build a program. */
#include <stdlib.h>

#include "entry_points.h"
#include "forms.h"
#include "objects.h"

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

static cl_int replace_build(const struct opencl *cl, cl_program program, cl_program before,
                            const struct build *build) {
    /* Only some drivers refuse to rebuild a program that has kernels, so ask this one. */
    if (has_kernels(program) && run_build(cl, before, build) == CL_INVALID_OPERATION)
        return CL_INVALID_OPERATION;

    cl_device_id *others;
    size_t other_count = other_devices(cl, before, build, &others);
    struct outcome built = build_a_form(cl, attached_session(), program, build, other_count ? before : NULL);
    cl_int status = built.status;
    if (was_attempted(status)) {
        if (other_count && !built.stand_in && before != program && !build->compile_only) {
            for (size_t i = 0; i < other_count; i++) repeat_build(cl, before, program, others[i]);
            /* PoCL keeps only the devices of the latest build. */
            status = run_build(cl, program, build);
        }
        bool may_be_linked = build->compile_only && status == CL_SUCCESS;
        /* If the fixed objects do not link, the compiled originals are tried. */
        if (may_be_linked && built.stand_in) run_build(cl, program, build);
        const char *findings = may_be_linked ? message_text(&built.advice, "if_failed") : NULL;
        set_stand_in(cl, program, built.stand_in, build->options, findings);
        bool is_as_advised = status == CL_SUCCESS && (built.stand_in || !other_count);
        keep_advice(program, is_as_advised ? &built.advice : NULL);
        set_units(program, may_be_linked ? message_text(&built.advice, "unit") : NULL);
    } else if (built.stand_in) {
        cl->clReleaseProgram(built.stand_in);
    }
    free(others);
    message_free(&built.advice);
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
    return (notify || !data) && (built != program || (attached_session() && is_from_source(program)));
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
    struct outcome built = build_a_form(cl, session, program, &build, NULL);
    *fixed = built.stand_in;
    message_free(&built.advice);
    return built.status;
}
