/* The entry point for programs that dlopen the loader: an OpenCL layer (cl_loader_layers). */
#include "entry_points.h"
#include "info.h"
#include "session.h"

EXPORTED cl_int clGetLayerInfo(INFO_PARAMETERS) {
    static const cl_uint version = 100;
    if (name == CL_LAYER_API_VERSION) return give_info(&version, sizeof version, room, value, size);
    if (name == CL_LAYER_NAME) return give_info("clfixer", sizeof "clfixer", room, value, size);
    return CL_INVALID_VALUE;
}

EXPORTED cl_int clInitLayer(cl_uint entries, void *const *dispatch, cl_uint *our_entries,
                            void *const **our_dispatch) {
    if (entries < DISPATCH_ENTRIES || !dispatch || !our_entries || !our_dispatch) return CL_INVALID_VALUE;
    struct opencl underneath;
#define COPY(place, result, name, parameters, arguments) underneath.name = dispatch[place];
    CALLS(COPY)
    USED_CALLS(COPY)
    *our_entries = DISPATCH_ENTRIES;
    *our_dispatch = wrappers_for(&underneath);
    return *our_dispatch ? CL_SUCCESS : CL_INVALID_OPERATION;
}

/* Recent Khronos loaders skip a layer that lacks this. */
EXPORTED cl_int clInitLayerWithProperties(cl_uint entries, void *const *dispatch, cl_uint *our_entries,
                                          void *const **our_dispatch, const void *properties) {
    (void)properties;
    return clInitLayer(entries, dispatch, our_entries, our_dispatch);
}
