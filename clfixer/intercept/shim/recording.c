/* Sends the server a launch with its inputs and, for --compare, with its results. The application's thread
   waits for both, so that nothing which depends on the launch can be enqueued in between. */
#include "recording.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "captured.h"
#include "events.h"
#include "notes.h"
#include "objects.h"
#include "readback.h"
#include "request.h"
#include "table.h"

struct capture {
    struct message request;
    struct message wishes; /* The server's first reply, which repeats each `struct memory` to read. */
};

static atomic_uint queues_made;

static bool is_comparing(void) { return message_text(session_settings(attached_session()), "compare"); }

bool is_recording(void) {
    static _Thread_local struct session *asked;
    static _Thread_local bool answer;
    struct session *session = attached_session();
    if (session != asked) answer = message_text(session_settings(asked = session), "record");
    return answer;
}

cl_command_queue on_clCreateCommandQueue(const struct opencl *cl, cl_context context, cl_device_id device,
                                         uint64_t properties, cl_int *status) {
    queues_made++;
    return cl->clCreateCommandQueue(context, device, properties, status);
}

cl_command_queue on_clCreateCommandQueueWithProperties(const struct opencl *cl, cl_context context,
                                                       cl_device_id device, const uint64_t *properties,
                                                       cl_int *status) {
    queues_made++;
    return cl->clCreateCommandQueueWithProperties(context, device, properties, status);
}

void inherit_arguments(const struct opencl *cl, cl_kernel kernel, cl_kernel original) {
    if (!kernel || !is_recording()) return;
    forget(kernel, ENOUGH);
    for (cl_uint i = argument_count(cl, kernel); i--;) {
        struct info argument = captured_argument(original, i);
        if (argument.data) note(kernel, i, argument.data, argument.size);
        else forget_argument(kernel, i);
        free(argument.data);
    }
}

/* Adds `step` to a count of launches for each of the kernel's memories, and notes the counts in `capture`.
   If one moves during a capture, another thread has probably used that memory. */
static void count_uses(const struct opencl *cl, struct capture *capture, cl_kernel kernel, unsigned step) {
    enum { BITS = 12 };
    static atomic_uint counts[1 << BITS];
    cl_uint count = argument_count(cl, kernel);
    unsigned uses[count + 1];
    for (cl_uint i = 0; i < count; i++) {
        struct info argument = captured_argument(kernel, i);
        uses[i] = 0;
        if (argument.data && *(char *)argument.data == CAPTURED_MEMORY) {
            struct memory memory;
            memcpy(&memory, (char *)argument.data + 1, sizeof memory);
            uses[i] = atomic_fetch_add(&counts[scrambled(memory.parent) >> (64 - BITS)], step);
        }
        free(argument.data);
    }
    if (capture) message_add(&capture->request, "uses", uses, count * sizeof *uses);
}

static void describe(const struct opencl *cl, struct message *request, cl_kernel kernel) {
    bool of_stand_in;
    cl_program program = program_of(kernel, &of_stand_in);
    bool has_source = is_from_source(program);
    char *options = has_source ? source_options(program) : NULL;
    message_add_text(request, "request", "launch");
    message_add_folder(request);
    add_info(request, "source", has_source ? program_info(cl, program, CL_PROGRAM_SOURCE) : (struct info){0});
    message_add_text(request, "options", options);
    add_info(request, "kernel", kernel_info(cl, kernel, CL_KERNEL_FUNCTION_NAME));
    for (cl_uint i = 0, count = argument_count(cl, kernel); i < count; i++)
        add_info(request, "argument", captured_argument(kernel, i));
    free(options);
}

static void add_memories(const struct opencl *cl, struct capture *capture, cl_command_queue queue,
                         const char *name) {
    cl_command_queue own = own_queue(cl, queue);
    for (struct field field = {0}; own && message_next(&capture->wishes, "read", &field);) {
        struct memory memory;
        memcpy(&memory, field.value, sizeof memory);
        void *data = read_memory(cl, own, &memory);
        if (data) message_add(&capture->request, name, data, memory.size);
        free(data);
    }
    if (own) cl->clReleaseCommandQueue(own);
}

static void discard(struct capture *capture) {
    message_free(&capture->request);
    message_free(&capture->wishes);
    free(capture);
}

static void hand_over(struct capture *capture) {
    message_add_text(&capture->request, "captured", "");
    struct message reply = session_ask(attached_session(), &capture->request);
    say(message_text(&reply, "remark"));
    message_free(&reply);
    discard(capture);
}

struct capture *before_launch(const struct opencl *cl, LAUNCH_PARAMETERS) {
    (void)event;
    struct info enough = recall(kernel, ENOUGH);
    bool is_done = enough.data;
    free(enough.data);
    if (is_done || !queue || !kernel || !global || dimensions < 1 || dimensions > 3) return NULL;
    struct capture *capture = calloc(1, sizeof *capture);
    if (!capture) return NULL;

    struct message *request = &capture->request;
    describe(cl, request, kernel);
    message_add(request, "global-size", global, dimensions * sizeof *global);
    message_add(request, "local-size", local, local ? dimensions * sizeof *local : 0);
    message_add(request, "global-offset", offset, offset ? dimensions * sizeof *offset : 0);
    capture->wishes = session_ask(attached_session(), request);
    if (message_text(&capture->wishes, "enough")) note(kernel, ENOUGH, "", 0);
    say(message_text(&capture->wishes, "remark"));
    if (!message_text(&capture->wishes, "wanted")) return discard(capture), NULL;

    bool compares = is_comparing();
    count_uses(cl, capture, kernel, 0);
    bool is_ready = await_inputs(cl, queue, event_count, events);
    /* In a queue that is out of order, other commands could still write to the same buffers. */
    if (is_ready && compares && event_count) is_ready = await_inputs(cl, queue, 0, NULL);
    if (is_ready) add_memories(cl, capture, queue, "contents");
    else message_add_text(request, "not-ready", has_unset_user_events() ? "gated" : "late");
    return is_ready && compares ? capture : (hand_over(capture), NULL);
}

void after_launch(const struct opencl *cl, struct capture *capture, cl_command_queue queue, cl_kernel kernel,
                  cl_int status) {
    if (capture) count_uses(cl, capture, kernel, 0);
    if (status == CL_SUCCESS && is_comparing()) count_uses(cl, NULL, kernel, 1);
    if (!capture) return;

    struct message *request = &capture->request;
    count_uses(cl, capture, kernel, 0);
    if (status != CL_SUCCESS) message_add_text(request, "refused", "");
    else if (await_work(cl, queue)) add_memories(cl, capture, queue, "results");
    count_uses(cl, capture, kernel, 0);
    if (queues_made > 1) message_add_text(request, "other-queues", "");
    add_device(cl, request, device_of(cl, queue), session_settings(attached_session()));
    hand_over(capture);
}
