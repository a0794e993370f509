/* The entry point for programs that link an OpenCL library: functions of the same names, found first. */
#include <string.h>

#include "entry_points.h"
#include "session.h"

_Thread_local bool handled_by_preload;

void notify_application(program_callback notify, cl_program program, void *data) {
    bool outer = handled_by_preload;
    handled_by_preload = false;
    if (notify) notify(program, data);
    handled_by_preload = outer;
}

#define FAILURE(result) _Generic((result)0, cl_int: CL_INVALID_OPERATION, default: NULL)

#define WRAPPER(place, result, name, parameters, arguments)                                                  \
    static result preloaded_##name parameters {                                                              \
        const struct opencl *cl = loaded_opencl();                                                           \
        if (!cl || !cl->name) return FAILURE(result);                                                        \
        bool outer = handled_by_preload;                                                                     \
        handled_by_preload = true;                                                                           \
        result outcome = on_##name(cl, UNWRAP arguments);                                                    \
        handled_by_preload = outer;                                                                          \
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
