/* The application gets the event of a chain's last command, so waits and callbacks need no help. */
#include "events.h"

#include <stdlib.h>
#include <string.h>

#include "entry_points.h"
#include "info.h"
#include "lock.h"
#include "notes.h"
#include "table.h"

struct joined {
    struct table_entry entry;
    cl_uint references; /* Those of the application, plus one for each callback that has yet to run. */
    cl_uint type, count;
    /* Retained. PoCL 3.1 crashes if a user event cancels a command whose event nobody holds. */
    cl_event parts[];
};

struct callback {
    const struct opencl *cl;
    event_callback notify;
    void *data;
};

static struct table joined_events;
static atomic_uint obstacles, unset_user_events;

void show_as_one(const struct opencl *cl, const cl_event *events, cl_uint count, cl_uint type) {
    struct joined *joined = malloc(sizeof *joined + count * sizeof *events);
    if (!joined) return;
    *joined = (struct joined){{events[count - 1], NULL}, 1, type, count};
    for (cl_uint i = 0; i < count; i++) cl->clRetainEvent(joined->parts[i] = events[i]);
    lock();
    table_add(&joined_events, &joined->entry);
    unlock();
}

/* The event's record, if it has one, with another reference. */
static struct joined *hold(cl_event event) {
    if (!may_hold(&joined_events, event)) return NULL;
    lock();
    struct joined *joined = table_find(&joined_events, event);
    if (joined) joined->references++;
    unlock();
    return joined;
}

static void let_go(const struct opencl *cl, cl_event event) {
    if (!may_hold(&joined_events, event)) return;
    lock();
    struct joined *joined = table_find(&joined_events, event);
    joined = joined && !--joined->references ? table_take(&joined_events, event) : NULL;
    unlock();
    for (cl_uint i = 0; joined && i < joined->count; i++) cl->clReleaseEvent(joined->parts[i]);
    free(joined);
}

cl_int on_clRetainEvent(const struct opencl *cl, cl_event event) {
    hold(event);
    return cl->clRetainEvent(event);
}

cl_int on_clReleaseEvent(const struct opencl *cl, cl_event event) {
    let_go(cl, event);
    return cl->clReleaseEvent(event);
}

cl_int on_clGetEventInfo(const struct opencl *cl, cl_event event, INFO_PARAMETERS) {
    bool differs = name == CL_EVENT_COMMAND_TYPE || name == CL_EVENT_REFERENCE_COUNT;
    struct joined *joined = differs ? hold(event) : NULL;
    if (!joined) return cl->clGetEventInfo(event, INFO_ARGUMENTS);
    lock();
    cl_uint answer = name == CL_EVENT_COMMAND_TYPE ? joined->type : joined->references - 1;
    unlock();
    cl_int status = give_info(&answer, sizeof answer, room, value, size);
    let_go(cl, event);
    return status;
}

cl_int on_clGetEventProfilingInfo(const struct opencl *cl, cl_event event, INFO_PARAMETERS) {
    /* The last command decides whether there is an answer yet. */
    cl_int status = cl->clGetEventProfilingInfo(event, INFO_ARGUMENTS);
    struct joined *joined = status == CL_SUCCESS && name < CL_PROFILING_COMMAND_END ? hold(event) : NULL;
    if (!joined) return status;
    cl->clGetEventProfilingInfo(joined->parts[0], INFO_ARGUMENTS);
    let_go(cl, event);
    return status;
}

static void call_back(cl_event event, cl_int state, void *data) {
    struct callback *callback = data;
    const struct opencl *outer = handled_for;
    handled_for = NULL;
    callback->notify(event, state, callback->data);
    handled_for = outer;
    let_go(callback->cl, event);
    free(callback);
}

/* A callback may ask about an event that the application has released. */
cl_int on_clSetEventCallback(const struct opencl *cl, cl_event event, cl_int state, event_callback notify,
                             void *data) {
    if (!notify || !hold(event)) return cl->clSetEventCallback(event, state, notify, data);
    struct callback *callback = malloc(sizeof *callback);
    if (callback) *callback = (struct callback){cl, notify, data};
    cl_int status =
        callback ? cl->clSetEventCallback(event, state, call_back, callback) : CL_OUT_OF_HOST_MEMORY;
    if (status != CL_SUCCESS) let_go(cl, event), free(callback);
    return status;
}

bool may_be_held_back(void) { return obstacles; }

bool has_unset_user_events(void) { return unset_user_events; }

cl_event on_clCreateUserEvent(const struct opencl *cl, cl_context context, cl_int *status) {
    cl_event event = cl->clCreateUserEvent(context, status);
    if (!event) return NULL;
    obstacles++;
    unset_user_events++;
    note(event, IS_OPEN, "", 0);
    return event;
}

cl_int on_clSetUserEventStatus(const struct opencl *cl, cl_event event, cl_int state) {
    /* An event that fails stays an obstacle: the commands that it cancels may have been counted on. */
    void *is_open = state <= CL_COMPLETE ? recall(event, IS_OPEN).data : NULL;
    if (state <= CL_COMPLETE) forget(event, IS_OPEN);
    if (is_open) unset_user_events--;
    if (is_open && state == CL_COMPLETE) obstacles--;
    free(is_open);
    return cl->clSetUserEventStatus(event, state);
}

/* Semaphores hold commands back too, and command buffers write to images unseen. */
void *on_clGetExtensionFunctionAddressForPlatform(const struct opencl *cl, cl_platform_id platform,
                                                  const char *name) {
    static atomic_bool is_counted;
    void *function = cl->clGetExtensionFunctionAddressForPlatform(platform, name);
    if (function && (strstr(name, "CommandBuffer") || strstr(name, "Semaphore")) &&
        !atomic_exchange(&is_counted, true))
        obstacles++;
    return function;
}
