/* Links units. Where the server joins them into one source, that is built like any other program. Otherwise
   the driver links their stand-ins, or failing that the originals. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "entry_points.h"
#include "info.h"
#include "objects.h"
#include "session.h"

#define LINK_PARAMETERS cl_context context, BUILD_PARAMETERS, cl_uint count, const cl_program *inputs
#define LINK_ARGUMENTS context, BUILD_ARGUMENTS, count, inputs

/* So that its binary counts as fixed. */
static void inherit_advice(cl_program linked, cl_uint count, const cl_program *inputs) {
    bool all_fixed = true;
    for (cl_uint i = 0; all_fixed && i < count; i++) {
        struct message advice = advice_of(inputs[i]);
        all_fixed = message_text(&advice, "fixed-for");
        keep_advice(linked, all_fixed ? &advice : NULL);
        message_free(&advice);
    }
}

static cl_program link_objects(const struct opencl *cl, LINK_PARAMETERS, cl_int *status) {
    cl_program built[count];
    memset(built, 0, sizeof built);
    bool any_fixed = false;
    for (cl_uint i = 0; i < count; i++) any_fixed |= (built[i] = borrow_built(cl, inputs[i])) != inputs[i];
    cl_program linked = cl->clLinkProgram(context, BUILD_ARGUMENTS, count, built, NULL, NULL, status);
    for (cl_uint i = 0; i < count; i++) give_back(cl, inputs[i], built[i]);

    if (linked) track_compiled(linked);
    if (*status == CL_SUCCESS) inherit_advice(linked, count, inputs);
    if (*status != CL_SUCCESS && any_fixed) {
        cl_int second_status = CL_SUCCESS;
        cl_program second = cl->clLinkProgram(LINK_ARGUMENTS, NULL, NULL, &second_status);
        if (second_status == CL_SUCCESS && linked && is_rejected_binary(cl, linked, second)) {
            cl->clReleaseProgram(second);
        } else {
            if (linked) on_clReleaseProgram(cl, linked);
            if ((linked = second)) track_compiled(linked);
            *status = second_status;
            say("clfixer: the fixed sources did not link; the driver gets the originals\n");
        }
    }
    for (cl_uint i = 0; *status != CL_SUCCESS && i < count; i++) say_findings(inputs[i]);
    return linked;
}

/* The names of all the inputs' units, with FOREIGN for an input that has none; or NULL if none has any. */
#define FOREIGN "foreign"
static char *gather_units(cl_uint count, const cl_program *inputs) {
    char *all = NULL;
    size_t size;
    bool any = false;
    FILE *text = open_memstream(&all, &size);
    for (cl_uint i = 0; text && i < count; i++) {
        char *units = units_of(inputs[i]);
        any |= units != NULL;
        fprintf(text, "%s ", units ? units : FOREIGN);
        free(units);
    }
    if (text) fclose(text);
    if (any) return all;
    free(all);
    return NULL;
}

static cl_program build_joined(const struct opencl *cl, cl_context context, BUILD_PARAMETERS,
                               const struct message *reply, cl_int *status) {
    const char *source = message_text(reply, "source"), *unit_options = message_text(reply, "options");
    cl_program joined = on_clCreateProgramWithSource(cl, context, 1, &source, NULL, status);
    if (joined) *status = on_clBuildProgram(cl, joined, device_count, devices, unit_options, NULL, NULL);
    set_link_options(joined, options);
    if (*status == CL_BUILD_PROGRAM_FAILURE) *status = CL_LINK_PROGRAM_FAILURE;
    if (!joined || *status == CL_SUCCESS || *status == CL_LINK_PROGRAM_FAILURE) return joined;
    on_clReleaseProgram(cl, joined);
    return NULL;
}

static cl_program link_executable(const struct opencl *cl, LINK_PARAMETERS, const char *units,
                                  cl_int *status) {
    struct message request = {0};
    message_add_text(&request, "request", "link");
    message_add_text(&request, "units", units);
    struct message reply = session_ask(attached_session(), &request);
    const char *failure = message_text(&reply, "failure");
    cl_program linked = NULL;
    if (failure) *status = CL_LINK_PROGRAM_FAILURE;
    else if (message_text(&reply, "source")) linked = build_joined(cl, context, BUILD_ARGUMENTS, &reply, status);
    else linked = link_objects(cl, LINK_ARGUMENTS, status);
    if (*status == CL_SUCCESS || *status == CL_LINK_PROGRAM_FAILURE) say(failure ? failure : message_text(&reply, "remark"));
    message_free(&request);
    message_free(&reply);
    return linked;
}

cl_program on_clLinkProgram(const struct opencl *cl, LINK_PARAMETERS, program_callback notify, void *data,
                            cl_int *status) {
    if (!count || !inputs || (data && !notify)) return cl->clLinkProgram(LINK_ARGUMENTS, notify, data, status);

    cl_int result = CL_SUCCESS;
    char *units = gather_units(count, inputs);
    bool is_library = options && strstr(options, "-create-library");
    cl_program linked = units && !is_library ? link_executable(cl, LINK_ARGUMENTS, units, &result)
                                             : link_objects(cl, LINK_ARGUMENTS, &result);
    if (units && is_library && result == CL_SUCCESS) set_units(linked, units);
    free(units);
    if (linked || result == CL_LINK_PROGRAM_FAILURE) notify_application(notify, linked, data);
    if (status) *status = result;
    return linked;
}
