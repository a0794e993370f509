/* Pads buffers to whole words as they are made, and hides the padding from the application. */
#include "buffers.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "notes.h"
#include "recording.h"
#include "session.h"

bool holds_for(const struct opencl *cl, cl_context context, const char *setting) {
    const struct message *settings = session_settings(attached_session());
    if (!message_text(settings, setting)) return false;
    struct info devices = context_info(cl, context, CL_CONTEXT_DEVICES);
    bool holds = devices.size;
    for (size_t i = 0; holds && i < devices.size / sizeof(cl_device_id); i++) {
        struct info version = device_info(cl, ((cl_device_id *)devices.data)[i], CL_DEVICE_VERSION);
        holds = false;
        for (struct field part = {0}; version.data && message_next(settings, setting, &part);)
            holds |= strstr(version.data, part.value) != NULL;
        free(version.data);
    }
    free(devices.data);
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

struct buffer as_asked(cl_mem buffer) {
    struct info noted = recall(buffer, AS_ASKED);
    struct buffer asked = noted.data ? *(struct buffer *)noted.data : (struct buffer){0};
    free(noted.data);
    return asked;
}

bool overruns(cl_mem buffer, size_t offset, size_t size) {
    size_t room = as_asked(buffer).size;
    return room && (offset > room || size > room - offset);
}

/* The driver calls this before it can give the handle to another buffer. */
static void forget_buffer(cl_mem buffer, void *cl) {
    cl_mem view = as_asked(buffer).view;
    forget(buffer, AS_ASKED);
    if (view) ((const struct opencl *)cl)->clReleaseMemObject(view);
}

/* `padded` is NULL where the buffer was made as asked. */
static cl_mem track(const struct opencl *cl, cl_mem buffer, struct buffer asked, bool needed, cl_mem padded) {
    static atomic_bool warned;
    if (buffer && needed && !padded && !atomic_exchange(&warned, true))
        say("clfixer: a buffer could not be padded to a multiple of 4 bytes, "
            "so a fixed kernel may get its last bytes wrong\n");
    if (buffer && (padded || asked.view || is_recording()) &&
        cl->clSetMemObjectDestructorCallback(buffer, forget_buffer, (void *)cl) == CL_SUCCESS)
        note(buffer, AS_ASKED, &asked, sizeof asked);
    else if (asked.view) cl->clReleaseMemObject(asked.view);
    return buffer;
}

static cl_mem make(const struct opencl *cl, cl_context context, const uint64_t *properties,
                   BUFFER_PARAMETERS) {
    if (properties) return cl->clCreateBufferWithProperties(context, properties, BUFFER_ARGUMENTS);
    return cl->clCreateBuffer(context, BUFFER_ARGUMENTS);
}

/* Whether the bytes after the application's memory can serve as padding. They keep their values, since
   kernels store to part of a word with atomics, and no transfer reaches them. But they must be mapped. */
static bool can_pad_in_place(const struct opencl *cl, cl_context context, size_t size, const void *host) {
    uintptr_t page = sysconf(_SC_PAGESIZE), last = (uintptr_t)host + size - 1;
    return last / page == (last + -size % 4) / page && holds_for(cl, context, "pad-in-place");
}

static cl_mem make_padded_copy(const struct opencl *cl, cl_context context, const uint64_t *properties,
                               cl_mem_flags flags, size_t size, const void *host) {
    void *copy = calloc(1, whole_words(size));
    if (!copy) return NULL;
    flags = (flags & ~(cl_mem_flags)CL_MEM_USE_HOST_PTR) | CL_MEM_COPY_HOST_PTR;
    cl_mem buffer = make(cl, context, properties, flags, whole_words(size), memcpy(copy, host, size), NULL);
    free(copy);
    return buffer;
}

/* Kernels reach shared virtual memory by its address too, so it cannot move. */
static bool is_shared_memory(const struct opencl *cl, cl_mem buffer) {
    cl_uint is_shared = false;
    cl->clGetMemObjectInfo(buffer, CL_MEM_USES_SVM_POINTER, sizeof is_shared, &is_shared, NULL);
    return is_shared;
}

static cl_mem create(const struct opencl *cl, cl_context context, const uint64_t *properties,
                     BUFFER_PARAMETERS) {
    bool needed = needs_padding(cl, context, size), uses_host = flags & CL_MEM_USE_HOST_PTR;
    struct buffer asked = {size, NULL};
    if (needed && (!host || (uses_host && can_pad_in_place(cl, context, size, host)))) {
        cl_mem padded = make(cl, context, properties, flags, whole_words(size), host, status);
        if (padded) return track(cl, padded, asked, needed, padded);
    }
    /* Only once the driver has accepted the request is it known that `host` has that many bytes. */
    cl_mem exact = make(cl, context, properties, BUFFER_ARGUMENTS);
    if (!needed || !host || !exact || is_shared_memory(cl, exact))
        return track(cl, exact, asked, needed, NULL);
    /* Released first, as the device may have no room for both. */
    if (!uses_host) cl->clReleaseMemObject(exact), exact = NULL;
    cl_mem padded = make_padded_copy(cl, context, properties, flags, size, host);
    if (padded) return track(cl, padded, (struct buffer){size, exact}, needed, padded);
    return track(cl, exact ? exact : make(cl, context, properties, BUFFER_ARGUMENTS), asked, needed, NULL);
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
    const size_t *region = description, origin = region[0], size = region[1];
    if (size && overruns(parent, origin, size)) {
        if (status) *status = CL_INVALID_VALUE;
        return NULL;
    }
    cl_mem view = as_asked(parent).view;
    if (view && !(view = cl->clCreateSubBuffer(view, flags, kind, region, status))) return NULL;
    cl_context context = NULL;
    if (size % 4) cl->clGetMemObjectInfo(parent, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    bool needed = needs_padding(cl, context, size);
    size_t larger[] = {origin, whole_words(size)};
    cl_mem padded = needed ? cl->clCreateSubBuffer(parent, flags, kind, larger, status) : NULL;
    cl_mem buffer = padded ? padded : cl->clCreateSubBuffer(parent, flags, kind, region, status);
    return track(cl, buffer, (struct buffer){size, view}, needed, padded);
}

cl_int on_clGetMemObjectInfo(const struct opencl *cl, cl_mem buffer, INFO_PARAMETERS) {
    struct buffer asked = as_asked(buffer);
    if (asked.size && name == CL_MEM_SIZE)
        return give_info(&asked.size, sizeof asked.size, room, value, size);
    if (asked.view && (name == CL_MEM_FLAGS || name == CL_MEM_HOST_PTR || name == CL_MEM_MAP_COUNT))
        buffer = asked.view;
    return cl->clGetMemObjectInfo(buffer, INFO_ARGUMENTS);
}
