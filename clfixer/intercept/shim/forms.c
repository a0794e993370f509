/* The loop that asks for a form, builds it, and reports the driver's refusal. */
#include "forms.h"

#include <stdlib.h>
#include <string.h>

#include "binaries.h"

cl_int run_build(const struct opencl *cl, cl_program program, const struct build *build) {
    if (build->compile_only)
        return cl->clCompileProgram(program, build->device_count, build->devices, build->options,
                                    build->header_count, build->headers, build->header_names, NULL, NULL);
    return cl->clBuildProgram(program, build->device_count, build->devices, build->options, NULL, NULL);
}

bool was_attempted(cl_int status) {
    return status == CL_SUCCESS || status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE ||
           status == CL_INVALID_BUILD_OPTIONS || status == CL_INVALID_COMPILER_OPTIONS;
}

static bool has_source(const struct opencl *cl, cl_program program, const char *source) {
    struct info own = program_info(cl, program, CL_PROGRAM_SOURCE);
    bool same = own.data && !strcmp(own.data, source);
    free(own.data);
    return same;
}

/* See `RejectedBinaries` in rejections.py. */
static bool was_rejected_before(const struct opencl *cl, cl_program built, const struct message *advice) {
    if (!message_text(advice, "known-rejected")) return false;
    struct info binary = binary_info(cl, built);
    bool found = false;
    for (struct field known = {0}; !found && message_next(advice, "known-rejected", &known);)
        found = known.size == binary.size && !memcmp(known.value, binary.data, known.size);
    free(binary.data);
    return found;
}

static void try_form(const struct opencl *cl, cl_program program, struct build build, cl_program shared,
                     struct outcome *outcome) {
    const struct message *advice = &outcome->advice;
    const char *source = message_text(advice, "source");
    say(message_text(advice, "remark"));
    if (source && !shared) outcome->stand_in = sibling(cl, program, source);
    else if (source && has_source(cl, shared, source)) cl->clRetainProgram(outcome->stand_in = shared);
    else if (shared && (source || shared != program)) say(message_text(advice, "if_devices_differ"));

    cl_program built = outcome->stand_in ? outcome->stand_in : program;
    if (outcome->stand_in) build.options = message_text(advice, "options");
    outcome->status = run_build(cl, built, &build);
    if (outcome->status == CL_SUCCESS && was_rejected_before(cl, built, advice))
        outcome->status = CL_BUILD_PROGRAM_FAILURE;
}

static void add_rejection(const struct opencl *cl, struct message *request, cl_program built,
                          const struct build *build, const char *form) {
    struct info all = program_info(cl, built, CL_PROGRAM_DEVICES);
    const cl_device_id *devices = build->devices ? build->devices : all.data;
    message_add_text(request, "rejected", form);
    add_info(request, "rejected-log", build_info(cl, built, devices ? *devices : NULL, CL_PROGRAM_BUILD_LOG));
    add_info(request, "rejected-binary", binary_info(cl, built));
    free(all.data);
}

static void discard(const struct opencl *cl, struct outcome *outcome) {
    if (outcome->stand_in) cl->clReleaseProgram(outcome->stand_in);
    message_free(&outcome->advice);
}

struct outcome build_a_form(const struct opencl *cl, struct session *session, cl_program program,
                            const struct build *build, cl_program shared) {
    struct message request = describe_build(cl, session, program, build);
    if (takes_binary(cl, session, program, build) && !shared) message_add_text(&request, "takes-binary", "");
    struct outcome first = {.advice = ask_for_form(cl, session, program, &request)}, later = {0};
    bool is_cached = message_text(&first.advice, "binary");
    if (is_cached && !(is_cached = build_binary(cl, program, *build, &first))) {
        message_free(&first.advice);
        message_add_text(&request, "refused-binary", "");
        first.advice = ask_for_form(cl, session, program, &request);
    }
    struct outcome *latest = &first;
    while (!is_cached) {
        try_form(cl, program, *build, shared, latest);
        const char *form = message_text(&latest->advice, "form");
        if (latest->status == CL_SUCCESS || !was_attempted(latest->status) || !form) break;
        add_rejection(cl, &request, latest->stand_in ? latest->stand_in : program, build, form);
        struct message next = session_ask(session, &request);
        const char *failure = message_text(&next, "failure");
        if (failure) {
            say(failure);
            /* The application reads its own program's log if that was built, and else the best form's. */
            if (latest->stand_in) latest = &first;
            message_free(&next);
            break;
        }
        discard(cl, &later);
        later = (struct outcome){.advice = next};
        latest = &later;
    }
    if (latest->status == CL_SUCCESS)
        keep_binary(cl, session, &request, latest->stand_in ? latest->stand_in : program, &latest->advice);
    message_free(&request);
    discard(cl, latest == &first ? &later : &first);
    if (latest->status == CL_SUCCESS) say(message_text(&latest->advice, "if_built"));
    return *latest;
}
