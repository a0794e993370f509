/* Pads buffers to whole words as they are made, and hides the padding from the application. */
#include "buffers.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "notes.h"
#include "recording.h"
#include "session.h"

/* The number of a buffer's note. No argument has it: a buffer may get a released kernel's address. */
#define ASKED_SIZE ((cl_uint) - 1)

static size_t whole_words(size_t size) { return size + -size % 4; }

/* Whether the version string of the context's device contains one of the values of `setting`. */
static bool holds_for(const struct opencl *cl, cl_context context, const char *setting) {
    const struct message *settings = session_settings(attached_session());
    if (!message_text(settings, setting)) return false;
    struct info devices = context_info(cl, context, CL_CONTEXT_DEVICES), version = {0};
    if (devices.size) version = device_info(cl, *(cl_device_id *)devices.data, CL_DEVICE_VERSION);
    bool holds = false;
    for (struct field part = {0}; version.data && message_next(settings, setting, &part);)
        holds |= strstr(version.data, part.value) != NULL;
    free(devices.data);
    free(version.data);
    return holds;
}

static bool needs_padding(const struct opencl *cl, cl_context context, size_t size) {
    return whole_words(size) > size && holds_for(cl, context, "pad");
}

size_t padded_local_size(const struct opencl *cl, cl_kernel kernel, size_t size) {
    cl_context context = NULL;
    if (size % 4) cl->clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof context, &context, NULL);
    return needs_padding(cl, context, size) ? whole_words(size) : size;
}

size_t asked_size(cl_mem buffer) {
    struct info noted = recall(buffer, ASKED_SIZE);
    size_t size = noted.data ? *(size_t *)noted.data : 0;
    free(noted.data);
    return size;
}

static void forget_buffer(cl_mem buffer, void *unused) {
    (void)unused;
    forget(buffer, ASKED_SIZE);
}

/* `padded` is NULL where the buffer was made as asked. */
static cl_mem track(const struct opencl *cl, cl_mem buffer, size_t size, bool needed, cl_mem padded) {
    static atomic_bool warned;
    if (buffer && needed && !padded && !atomic_exchange(&warned, true))
        say("clfixer: a buffer could not be padded to a multiple of 4 bytes, "
            "so a fixed kernel may get its last bytes wrong\n");
    if (buffer && (padded || is_recording()) &&
        cl->clSetMemObjectDestructorCallback(buffer, forget_buffer, NULL) == CL_SUCCESS)
        note(buffer, ASKED_SIZE, &size, sizeof size);
    return buffer;
}

static cl_mem make(const struct opencl *cl, cl_context context, const uint64_t *properties,
                   BUFFER_PARAMETERS) {
    if (properties) return cl->clCreateBufferWithProperties(context, properties, BUFFER_ARGUMENTS);
    return cl->clCreateBuffer(context, BUFFER_ARGUMENTS);
}

static cl_mem make_padded(const struct opencl *cl, cl_context context, const uint64_t *properties,
                          BUFFER_PARAMETERS) {
    size_t padded = whole_words(size);
    if (host && flags & CL_MEM_USE_HOST_PTR) {
        /* The padding is the application's memory. It must be readable, and the driver must not write it. */
        uintptr_t page = sysconf(_SC_PAGESIZE), last = (uintptr_t)host + size - 1;
        bool is_readable = last / page == (last + padded - size) / page;
        if (!is_readable || !holds_for(cl, context, "pad-host-memory")) return NULL;
    } else if (host && flags & CL_MEM_COPY_HOST_PTR) {
        void *copy = calloc(1, padded);
        cl_mem buffer =
            copy ? make(cl, context, properties, flags, padded, memcpy(copy, host, size), status) : NULL;
        free(copy);
        return buffer;
    }
    return make(cl, context, properties, flags, padded, host, status);
}

static cl_mem create(const struct opencl *cl, cl_context context, const uint64_t *properties,
                     BUFFER_PARAMETERS) {
    bool needed = needs_padding(cl, context, size);
    cl_mem padded = needed ? make_padded(cl, context, properties, BUFFER_ARGUMENTS) : NULL;
    return track(cl, padded ? padded : make(cl, context, properties, BUFFER_ARGUMENTS), size, needed, padded);
}

cl_mem on_clCreateBuffer(const struct opencl *cl, cl_context context, BUFFER_PARAMETERS) {
    return create(cl, context, NULL, BUFFER_ARGUMENTS);
}

cl_mem on_clCreateBufferWithProperties(const struct opencl *cl, cl_context context,
                                       const uint64_t *properties, BUFFER_PARAMETERS) {
    return create(cl, context, properties, BUFFER_ARGUMENTS);
}

/* Sub-buffers start on whole words, so the padding of one lies in its parent's and in no neighbour. */
cl_mem on_clCreateSubBuffer(const struct opencl *cl, cl_mem parent, cl_mem_flags flags, cl_uint kind,
                            const void *description, cl_int *status) {
    if (kind != CL_BUFFER_CREATE_TYPE_REGION || !description)
        return cl->clCreateSubBuffer(parent, flags, kind, description, status);
    const size_t *region = description, origin = region[0], size = region[1], room = asked_size(parent);
    if (room && origin + size > room) {
        if (status) *status = CL_INVALID_VALUE;
        return NULL;
    }
    cl_context context = NULL;
    if (size % 4) cl->clGetMemObjectInfo(parent, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    bool needed = needs_padding(cl, context, size);
    size_t larger[] = {origin, whole_words(size)};
    cl_mem padded = needed ? cl->clCreateSubBuffer(parent, flags, kind, larger, status) : NULL;
    cl_mem buffer = padded ? padded : cl->clCreateSubBuffer(parent, flags, kind, region, status);
    return track(cl, buffer, size, needed, padded);
}

cl_int on_clGetMemObjectInfo(const struct opencl *cl, cl_mem buffer, INFO_PARAMETERS) {
    size_t asked = name == CL_MEM_SIZE ? asked_size(buffer) : 0;
    if (asked) return give_info(&asked, sizeof asked, room, value, size);
    return cl->clGetMemObjectInfo(buffer, INFO_ARGUMENTS);
}
