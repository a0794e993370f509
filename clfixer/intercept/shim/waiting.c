/* clvk's events do not keep their queue alive, and its clWaitForEvents flushes that queue. So it crashes on a
   finished event whose queue was released, which pyopencl's arrays wait for as they are freed. */
#include <stdlib.h>

#include "buffers.h"

static bool is_needless(const struct opencl *cl, cl_event event) {
    cl_int state = !CL_COMPLETE;
    cl_context context = NULL;
    cl->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (state == CL_COMPLETE) cl->clGetEventInfo(event, CL_EVENT_CONTEXT, sizeof context, &context, NULL);
    return context && holds_for(cl, context, "skip-finished-events");
}

cl_int on_clWaitForEvents(const struct opencl *cl, cl_uint count, const cl_event *events) {
    cl_event *pending = count && events ? malloc(count * sizeof *pending) : NULL;
    if (!pending) return cl->clWaitForEvents(count, events);
    cl_uint left = 0;
    for (cl_uint i = 0; i < count; i++)
        if (!is_needless(cl, events[i])) pending[left++] = events[i];
    cl_int status = left ? cl->clWaitForEvents(left, pending) : CL_SUCCESS;
    free(pending);
    return status;
}
