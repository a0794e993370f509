/* Waits for the application's commands, and copies memories to the host. */
#include "readback.h"

#include <stdlib.h>
#include <unistd.h>

#include "events.h"
#include "images.h"

/* Whoever waits for a user event mostly sets it later in the same thread. */
enum { USER_EVENT_MILLISECONDS = 250 };
enum { INPUT_MILLISECONDS = 10000, WORK_MILLISECONDS = 120000 };

static cl_int state_of(const struct opencl *cl, cl_event event) {
    cl_int state = CL_INVALID_VALUE;
    cl->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state;
}

static bool await_marker(const struct opencl *cl, cl_command_queue queue, cl_uint count,
                         const cl_event *events, int milliseconds, bool may_be_gated) {
    cl_event marker;
    if (cl->clEnqueueMarkerWithWaitList(queue, count, events, &marker) != CL_SUCCESS) return false;
    cl->clFlush(queue);
    for (int waited = 0; state_of(cl, marker) > CL_COMPLETE && waited < milliseconds; waited++) {
        if (waited == USER_EVENT_MILLISECONDS && may_be_gated && has_unset_user_events()) break;
        usleep(1000);
    }
    bool is_complete = state_of(cl, marker) == CL_COMPLETE;
    cl->clReleaseEvent(marker);
    return is_complete;
}

bool await_inputs(const struct opencl *cl, cl_command_queue queue, cl_uint count, const cl_event *events) {
    return await_marker(cl, queue, count, events, INPUT_MILLISECONDS, true);
}

bool await_work(const struct opencl *cl, cl_command_queue queue) {
    return await_marker(cl, queue, 0, NULL, WORK_MILLISECONDS, false);
}

cl_device_id device_of(const struct opencl *cl, cl_command_queue queue) {
    cl_device_id device = NULL;
    cl->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    return device;
}

static cl_context context_of(const struct opencl *cl, cl_command_queue queue) {
    cl_context context = NULL;
    cl->clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    return context;
}

cl_command_queue own_queue(const struct opencl *cl, cl_command_queue queue) {
    return cl->clCreateCommandQueue(context_of(cl, queue), device_of(cl, queue), 0, NULL);
}

static cl_int copy_to(const struct opencl *cl, cl_command_queue queue, const struct memory *memory,
                      cl_mem copy) {
    cl_mem handle = (cl_mem)(uintptr_t)memory->handle;
    if (!memory->image_type)
        return cl->clEnqueueCopyBuffer(queue, handle, copy, 0, 0, memory->size, 0, NULL, NULL);
    keep_undefined_pixels(handle);
    const size_t origin[3] = {0}, region[3] = {memory->region[0], memory->region[1], memory->region[2]};
    return cl->clEnqueueCopyImageToBuffer(queue, handle, copy, origin, region, 0, 0, NULL, NULL);
}

/* Reads a copy, since the memory's flags may forbid the host to read it. */
void *read_memory(const struct opencl *cl, cl_command_queue queue, const struct memory *memory) {
    if (!is_alive(memory)) return NULL;
    cl_mem copy = cl->clCreateBuffer(context_of(cl, queue), 0, memory->size, NULL, NULL);
    void *data = copy ? malloc(memory->size) : NULL;
    if (data && (copy_to(cl, queue, memory, copy) ||
                 cl->clEnqueueReadBuffer(queue, copy, false, 0, memory->size, data, 0, NULL, NULL))) {
        free(data);
        data = NULL;
    }
    /* In a callback, this thread may be the one that would do the read. So `data` cannot be freed. */
    if (data && !await_work(cl, queue)) data = NULL;
    if (copy) cl->clReleaseMemObject(copy);
    return data;
}
