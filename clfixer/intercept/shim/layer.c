/* The entry point for programs that dlopen the loader: an OpenCL layer (cl_loader_layers). */
#include <stdatomic.h>

#include "entry_points.h"
#include "info.h"
#include "session.h"

/* Every loader in the process initialises this one library: pyopencl's wheel brings its own. A call
   does not say which loader it came through, so each gets its own set of functions. */
enum { MOST_LOADERS = 4 };
static struct opencl underneath[MOST_LOADERS];

#define WRAPPER(loader, result, name, parameters, arguments)                                                 \
    static result layer_##loader##_##name parameters {                                                       \
        const struct opencl *cl = &underneath[loader];                                                       \
        return handled_by_preload ? cl->name arguments : on_##name(cl, UNWRAP arguments);                    \
    }
#define WRAPPERS(place, ...)                                                                                 \
    WRAPPER(0, __VA_ARGS__) WRAPPER(1, __VA_ARGS__) WRAPPER(2, __VA_ARGS__) WRAPPER(3, __VA_ARGS__)
CALLS(WRAPPERS)

#define ENTRY(loader, place, name) [loader][place] = layer_##loader##_##name,
#define ENTRIES(place, result, name, parameters, arguments)                                                  \
    ENTRY(0, place, name) ENTRY(1, place, name) ENTRY(2, place, name) ENTRY(3, place, name)
static void *const tables[MOST_LOADERS][DISPATCH_ENTRIES] = {CALLS(ENTRIES)};

EXPORTED cl_int clGetLayerInfo(INFO_PARAMETERS) {
    static const cl_uint version = 100;
    if (name == CL_LAYER_API_VERSION) return give_info(&version, sizeof version, room, value, size);
    if (name == CL_LAYER_NAME) return give_info("clfixer", sizeof "clfixer", room, value, size);
    return CL_INVALID_VALUE;
}

EXPORTED cl_int clInitLayer(cl_uint entries, void *const *dispatch, cl_uint *our_entries,
                            void *const **our_dispatch) {
    static atomic_uint loaders;
    if (entries < DISPATCH_ENTRIES || !dispatch || !our_entries || !our_dispatch) return CL_INVALID_VALUE;
    unsigned loader = loaders++;
    if (loader >= MOST_LOADERS) {
        say("clfixer: too many OpenCL loaders in one process; builds through this one are not fixed\n");
        return CL_INVALID_OPERATION;
    }
#define COPY(place, result, name, parameters, arguments) underneath[loader].name = dispatch[place];
    CALLS(COPY)
    USED_CALLS(COPY)
    *our_entries = DISPATCH_ENTRIES;
    *our_dispatch = tables[loader];
    return CL_SUCCESS;
}

/* Recent Khronos loaders skip a layer that lacks this. */
EXPORTED cl_int clInitLayerWithProperties(cl_uint entries, void *const *dispatch, cl_uint *our_entries,
                                          void *const **our_dispatch, const void *properties) {
    (void)properties;
    return clInitLayer(entries, dispatch, our_entries, our_dispatch);
}
