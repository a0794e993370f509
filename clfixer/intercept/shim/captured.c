/* Remembers each kernel's arguments, and the images and samplers that may be among them. */
#include "captured.h"

#include <stdlib.h>
#include <string.h>

#include "buffers.h"
#include "images.h"
#include "notes.h"
#include "recording.h"

static void forget_image(cl_mem image, void *unused) {
    (void)unused;
    forget(image, IS_IMAGE);
}

cl_mem track_image(const struct opencl *cl, cl_mem image) {
    if (image && is_recording() &&
        cl->clSetMemObjectDestructorCallback(image, forget_image, NULL) == CL_SUCCESS)
        note(image, IS_IMAGE, "", 0);
    return image;
}

static bool is_image(cl_mem handle) {
    struct info mark = recall(handle, IS_IMAGE);
    bool is_marked = mark.data;
    free(mark.data);
    return is_marked;
}

bool is_alive(const struct memory *memory) {
    cl_mem handle = (cl_mem)(uintptr_t)memory->handle;
    return memory->image_type ? is_image(handle) : as_asked(handle).size != 0;
}

cl_mem on_clCreateImage2D(const struct opencl *cl, cl_context context, cl_mem_flags flags, const void *format,
                          size_t width, size_t height, size_t row, void *host, cl_int *status) {
    cl_mem made = cl->clCreateImage2D(context, flags, format, width, height, row, host, status);
    follow_image(cl, context, made, flags, NULL, false);
    return track_image(cl, made);
}

cl_mem on_clCreateImage3D(const struct opencl *cl, cl_context context, cl_mem_flags flags, const void *format,
                          size_t width, size_t height, size_t depth, size_t row, size_t slice, void *host,
                          cl_int *status) {
    cl_mem made = cl->clCreateImage3D(context, flags, format, width, height, depth, row, slice, host, status);
    follow_image(cl, context, made, flags, NULL, false);
    return track_image(cl, made);
}

/* The note outlives the sampler, which has no destructor to hook. The next one at its address replaces it. */
static cl_sampler track_sampler(const struct opencl *cl, cl_sampler sampler) {
    if (!sampler || !is_recording()) return sampler;
    cl_uint modes[3] = {0};
    for (cl_uint i = 0; i < 3; i++)
        cl->clGetSamplerInfo(sampler, CL_SAMPLER_NORMALIZED_COORDS + i, sizeof *modes, &modes[i], NULL);
    note(sampler, SAMPLER_MODES, modes, sizeof modes);
    return sampler;
}

cl_sampler on_clCreateSampler(const struct opencl *cl, cl_context context, cl_uint normalized,
                              cl_uint addressing, cl_uint filter, cl_int *status) {
    return track_sampler(cl, cl->clCreateSampler(context, normalized, addressing, filter, status));
}

cl_sampler on_clCreateSamplerWithProperties(const struct opencl *cl, cl_context context,
                                            const uint64_t *properties, cl_int *status) {
    return track_sampler(cl, cl->clCreateSamplerWithProperties(context, properties, status));
}

static struct memory describe_buffer(const struct opencl *cl, cl_mem buffer, size_t size) {
    cl_mem parent = NULL;
    size_t offset = 0;
    cl->clGetMemObjectInfo(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL);
    cl->clGetMemObjectInfo(buffer, CL_MEM_OFFSET, sizeof offset, &offset, NULL);
    uintptr_t handle = (uintptr_t)buffer, root = parent ? (uintptr_t)parent : handle;
    return (struct memory){.handle = handle, .parent = root, .offset = offset, .size = size};
}

static struct memory describe_image(const struct opencl *cl, cl_mem image) {
    struct image_extent extent = extent_of(cl, image);
    size_t width = extent.region[0], height = extent.region[1], depth = extent.region[2];
    uint64_t size = width * height * depth * extent.pixel;
    uintptr_t handle = (uintptr_t)image;
    return (struct memory){handle, handle, 0, size, extent.type, extent.format[0], extent.format[1],
                           {width, height, depth}};
}

static void note_tagged(cl_kernel kernel, cl_uint index, char tag, const void *value, size_t size) {
    char tagged[1 + size];
    tagged[0] = tag;
    memcpy(tagged + 1, value, size);
    note(kernel, index, tagged, sizeof tagged);
}

void capture_argument(const struct opencl *cl, cl_kernel kernel, cl_uint index, size_t size,
                      const void *value) {
    cl_mem handle = NULL;
    if (value && size == sizeof handle) memcpy(&handle, value, size);
    size_t buffer_size = as_asked(handle).size;
    struct info modes = recall(handle, SAMPLER_MODES);
    if (buffer_size || is_image(handle)) {
        struct memory memory =
            buffer_size ? describe_buffer(cl, handle, buffer_size) : describe_image(cl, handle);
        note_tagged(kernel, index, CAPTURED_MEMORY, &memory, sizeof memory);
    } else if (modes.data) {
        note_tagged(kernel, index, CAPTURED_SAMPLER, modes.data, modes.size);
    } else if (value) {
        note_tagged(kernel, index, CAPTURED_VALUE, value, size);
    } else {
        note_tagged(kernel, index, CAPTURED_LOCAL, &(uint64_t){size}, sizeof(uint64_t));
    }
    free(modes.data);
}

void forget_argument(cl_kernel kernel, cl_uint index) { forget(kernel, index); }

struct info captured_argument(cl_kernel kernel, cl_uint index) { return recall(kernel, index); }

cl_uint argument_count(const struct opencl *cl, cl_kernel kernel) {
    cl_uint count = 0;
    on_clGetKernelInfo(cl, kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    return count;
}
