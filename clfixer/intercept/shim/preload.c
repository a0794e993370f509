/* The entry point for programs that link an OpenCL library: functions of the same names, found first. */
#include <string.h>

#include "entry_points.h"
#include "session.h"

_Thread_local const struct opencl *handled_for;

void notify_application(program_callback notify, cl_program program, void *data) {
    const struct opencl *outer = handled_for;
    handled_for = NULL;
    if (notify) notify(program, data);
    handled_for = outer;
}

#define FAILURE(result) _Generic((result)0, cl_int: CL_INVALID_OPERATION, default: NULL)

#define WRAPPER(place, result, name, parameters, arguments)                                                  \
    static result preloaded_##name parameters {                                                              \
        const struct opencl *cl = loaded_opencl();                                                           \
        if (!cl || !cl->name) return FAILURE(result);                                                        \
        const struct opencl *outer = handled_for;                                                            \
        handled_for = cl;                                                                                    \
        result outcome = on_##name(cl, UNWRAP arguments);                                                    \
        handled_for = outer;                                                                                 \
        return outcome;                                                                                      \
    }                                                                                                        \
    EXPORTED result name parameters __attribute__((alias("preloaded_" #name)));
PRELOADED_CALLS(WRAPPER)

void *preloaded_function(const char *wanted) {
#define MATCH(place, result, name, parameters, arguments)                                                    \
    if (!strcmp(wanted, #name)) return preloaded_##name;
    PRELOADED_CALLS(MATCH)
    return preloaded_rtc_function(wanted);
}
