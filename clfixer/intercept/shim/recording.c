/* --record: remembers each kernel's arguments, and sends the server a launch before it runs. */
#include "recording.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "buffers.h"
#include "notes.h"
#include "objects.h"
#include "request.h"

/* The number of the note that marks a kernel as recorded often enough. Other numbers are its arguments. */
#define ENOUGH ((cl_uint) - 2)
#define MOST_WAIT_MILLISECONDS 10000

/* An argument is one of these letters, then its bytes: a value, a size, or a `struct region`. */
enum { VALUE = 'v', LOCAL = 'l', BUFFER = 'b' };

struct region {
    uint64_t handle, parent, offset, size;
};

bool is_recording(void) {
    static _Thread_local struct session *asked;
    static _Thread_local bool answer;
    struct session *session = attached_session();
    if (session != asked) answer = message_text(session_settings(asked = session), "record");
    return answer;
}

static cl_uint argument_count(const struct opencl *cl, cl_kernel kernel) {
    cl_uint count = 0;
    cl->clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    return count;
}

void inherit_arguments(const struct opencl *cl, cl_kernel kernel, cl_kernel original) {
    if (!kernel || !is_recording()) return;
    forget(kernel, ENOUGH);
    for (cl_uint i = argument_count(cl, kernel); i--;) {
        struct info argument = recall(original, i);
        if (argument.data) note(kernel, i, argument.data, argument.size);
        else forget(kernel, i);
        free(argument.data);
    }
}

static void note_tagged(cl_kernel kernel, cl_uint index, char tag, const void *value, size_t size) {
    char tagged[1 + size];
    tagged[0] = tag;
    memcpy(tagged + 1, value, size);
    note(kernel, index, tagged, sizeof tagged);
}

void record_argument(const struct opencl *cl, cl_kernel kernel, cl_uint index, size_t size,
                     const void *value) {
    cl_mem buffer = NULL, parent = NULL;
    if (value && size == sizeof buffer) memcpy(&buffer, value, size);
    size_t buffer_size = as_asked(buffer).size, offset = 0;
    if (buffer_size) {
        cl->clGetMemObjectInfo(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL);
        cl->clGetMemObjectInfo(buffer, CL_MEM_OFFSET, sizeof offset, &offset, NULL);
        struct region region = {(uintptr_t)buffer, (uintptr_t)(parent ? parent : buffer), offset,
                                buffer_size};
        note_tagged(kernel, index, BUFFER, &region, sizeof region);
    } else if (value) {
        note_tagged(kernel, index, VALUE, value, size);
    } else {
        note_tagged(kernel, index, LOCAL, &(uint64_t){size}, sizeof(uint64_t));
    }
}

/* Waits for the commands before a launch, but not for ever: they may need an event that this thread sets. */
static bool await_inputs(const struct opencl *cl, cl_command_queue queue, cl_uint count,
                         const cl_event *events) {
    cl_event marker;
    if (cl->clEnqueueMarkerWithWaitList(queue, count, events, &marker) != CL_SUCCESS) return false;
    cl->clFlush(queue);
    cl_int state = !CL_COMPLETE;
    for (int waited = 0; state > CL_COMPLETE && waited < MOST_WAIT_MILLISECONDS; waited++) {
        if (waited) usleep(1000);
        cl->clGetEventInfo(marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    }
    cl->clReleaseEvent(marker);
    return state == CL_COMPLETE;
}

/* Reads a copy, since the buffer's flags may forbid the host to read it. */
static void add_contents(const struct opencl *cl, struct message *request, cl_command_queue queue,
                         struct region region) {
    cl_mem buffer = (cl_mem)(uintptr_t)region.handle;
    cl_context context = NULL;
    cl_event copied = NULL;
    if (as_asked(buffer).size) cl->clGetMemObjectInfo(buffer, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    cl_mem copy = context ? cl->clCreateBuffer(context, 0, region.size, NULL, NULL) : NULL;
    void *data = malloc(region.size);
    if (copy && data && !cl->clEnqueueCopyBuffer(queue, buffer, copy, 0, 0, region.size, 0, NULL, &copied) &&
        !cl->clEnqueueReadBuffer(queue, copy, true, 0, region.size, data, 1, &copied, NULL))
        message_add(request, "contents", data, region.size);
    if (copied) cl->clReleaseEvent(copied);
    if (copy) cl->clReleaseMemObject(copy);
    free(data);
}

static void describe(const struct opencl *cl, struct message *request, cl_program program, cl_kernel kernel) {
    char *options = given_options(program);
    message_add_text(request, "request", "launch");
    message_add_folder(request);
    add_info(request, "source", program_info(cl, program, CL_PROGRAM_SOURCE));
    message_add_text(request, "options", options);
    add_info(request, "kernel", kernel_info(cl, kernel, CL_KERNEL_FUNCTION_NAME));
    for (cl_uint i = 0, count = argument_count(cl, kernel); i < count; i++)
        add_info(request, "argument", recall(kernel, i));
    free(options);
}

void record_launch(const struct opencl *cl, LAUNCH_PARAMETERS) {
    static atomic_bool explained;
    (void)event;
    bool of_stand_in;
    cl_program program = program_of(kernel, &of_stand_in);
    if (!is_from_source(program)) program = NULL;
    if (!program && !atomic_exchange(&explained, true))
        say("clfixer: launches of linked or precompiled programs are not recorded\n");
    struct info enough = recall(kernel, ENOUGH);
    bool is_done = enough.data;
    free(enough.data);
    if (is_done || !program || !global || dimensions < 1 || dimensions > 3) return;

    struct message request = {0};
    describe(cl, &request, program, kernel);
    message_add(&request, "global-size", global, dimensions * sizeof *global);
    message_add(&request, "local-size", local, local ? dimensions * sizeof *local : 0);
    message_add(&request, "global-offset", offset, offset ? dimensions * sizeof *offset : 0);
    struct message reply = session_ask(attached_session(), &request);
    if (message_text(&reply, "wanted")) {
        bool is_ready = await_inputs(cl, queue, event_count, events);
        message_add_text(&request, is_ready ? "ready" : "not-ready", "");
        /* The reply repeats each buffer's `struct region`. */
        for (struct field field = {0}; is_ready && message_next(&reply, "read", &field);) {
            struct region region;
            memcpy(&region, field.value, sizeof region);
            add_contents(cl, &request, queue, region);
        }
        message_free(&reply);
        reply = session_ask(attached_session(), &request);
    }
    if (message_text(&reply, "enough")) note(kernel, ENOUGH, "", 0);
    say(message_text(&reply, "remark"));
    message_free(&reply);
    message_free(&request);
}
