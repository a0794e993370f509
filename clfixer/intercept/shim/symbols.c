/* The entry point for programs that open a library themselves: dlsym gives them our wrappers. */
#include <dlfcn.h>

#include "entry_points.h"
#include "session.h"

/* A sanitizer calls dlsym before it is ready, and its instrumentation would prevent the tail call below. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread")))

typedef void *(*look_up)(void *, const char *);

UNCHECKED static look_up next_dlsym(void) {
    /* The first is glibc's since 2.34. The others are the oldest on x86-64, AArch64, ARM and x86. */
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17", "GLIBC_2.4", "GLIBC_2.0"};
    static _Atomic look_up found;
    for (size_t i = 0; !found && i < sizeof versions / sizeof *versions; i++)
        found = (look_up)dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return found;
}

void *real_dlsym(void *library, const char *name) {
    /* Volatile, so that this is no tail call: RTLD_NEXT must count from the shim. */
    void *volatile found = next_dlsym()(library, name);
    return found;
}

__attribute__((noinline)) static void *wrapped(void *library, const char *name) {
    rebind_new_libraries();
    void *real = real_dlsym(library, name);
    if (!real || !attached_session()) return real;
    void *given = rtc_wrapper(name, opencl_wrapper(library, name, real));
    dlerror(); /* Our failed look-ups are not the application's. */
    return given;
}

/* glibc tells from the return address who is asking, which decides what RTLD_NEXT and RTLD_DEFAULT mean. So
   those must reach it by a tail call. They find the preloaded functions by themselves. */
UNCHECKED EXPORTED void *dlsym(void *restrict library, const char *restrict name) {
    if (library == RTLD_NEXT || library == RTLD_DEFAULT) return next_dlsym()(library, name);
    return wrapped(library, name);
}
