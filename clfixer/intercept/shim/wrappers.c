/* Sets of wrappers, one for each OpenCL library that the layer or dlsym meets. A process can hold several, as
   pyopencl's wheel brings its own loader, and a call does not say which one it is meant for. */
#include <string.h>

#include "entry_points.h"
#include "lock.h"
#include "session.h"

#define SETS(X, ...)                                                                                         \
    X(0, __VA_ARGS__) X(1, __VA_ARGS__) X(2, __VA_ARGS__) X(3, __VA_ARGS__) X(4, __VA_ARGS__) X(5, __VA_ARGS__)
enum { SET_COUNT = 6 };
static struct opencl libraries[SET_COUNT];

/* A call that comes back to the same set is a new one, from a callback of the application's. */
#define WRAPPER(set, place, result, name, parameters, arguments)                                             \
    static result wrapper_##set##_##name parameters {                                                        \
        const struct opencl *cl = &libraries[set], *outer = handled_for;                                     \
        if (outer && outer != cl) return cl->name arguments;                                                 \
        handled_for = cl;                                                                                    \
        result outcome = on_##name(cl, UNWRAP arguments);                                                    \
        handled_for = outer;                                                                                 \
        return outcome;                                                                                      \
    }
#define WRAPPERS(...) SETS(WRAPPER, __VA_ARGS__)
CALLS(WRAPPERS)

#define ENTRY(set, place, result, name, parameters, arguments) [set][place] = wrapper_##set##_##name,
#define ENTRIES(...) SETS(ENTRY, __VA_ARGS__)
static void *const tables[SET_COUNT][DISPATCH_ENTRIES] = {CALLS(ENTRIES)};

void *const *wrappers_for(const struct opencl *underneath) {
    static int used;
    static bool warned;
    lock();
    int set = 0;
    while (set < used && memcmp(&libraries[set], underneath, sizeof *underneath)) set++;
    if (set == used && used < SET_COUNT) libraries[used++] = *underneath;
    bool warns = set == SET_COUNT && !warned;
    warned |= warns;
    unlock();
    if (warns) say("clfixer: too many OpenCL libraries in one process; builds through this one are not fixed\n");
    return set < SET_COUNT ? tables[set] : NULL;
}
