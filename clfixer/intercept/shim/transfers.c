/* Keeps transfers, maps and images out of a buffer's padding, with OpenCL's errors for an overrun. */
#include <stdlib.h>

#include "buffers.h"
#include "captured.h"
#include "images.h"
#include "notes.h"

static void *refuse(cl_int error, cl_int *status) {
    if (status) *status = error;
    return NULL;
}

/* A pitch of 0 means that there are no gaps. */
static bool box_overruns(cl_mem buffer, const size_t *origin, const size_t *region, size_t row,
                         size_t slice) {
    if (!origin || !region) return false;
    if (!row) row = region[0];
    if (!slice) slice = region[1] * row;
    return overruns(buffer, origin[2] * slice + origin[1] * row + origin[0],
                    (region[2] - 1) * slice + (region[1] - 1) * row + region[0]);
}

static bool pixels_overrun(const struct opencl *cl, cl_mem buffer, size_t offset, cl_mem image,
                           const size_t *region) {
    size_t pixel;
    if (!region || cl->clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, NULL)) return false;
    return overruns(buffer, offset, pixel * region[0] * region[1] * region[2]);
}

cl_int on_clEnqueueReadBuffer(const struct opencl *cl, TRANSFER_PARAMETERS) {
    return overruns(buffer, offset, size) ? CL_INVALID_VALUE : cl->clEnqueueReadBuffer(TRANSFER_ARGUMENTS);
}

cl_int on_clEnqueueWriteBuffer(const struct opencl *cl, TRANSFER_PARAMETERS) {
    return overruns(buffer, offset, size) ? CL_INVALID_VALUE : cl->clEnqueueWriteBuffer(TRANSFER_ARGUMENTS);
}

cl_int on_clEnqueueReadBufferRect(const struct opencl *cl, RECT_PARAMETERS) {
    if (box_overruns(buffer, origin, region, row, slice)) return CL_INVALID_VALUE;
    return cl->clEnqueueReadBufferRect(RECT_ARGUMENTS);
}

cl_int on_clEnqueueWriteBufferRect(const struct opencl *cl, RECT_PARAMETERS) {
    if (box_overruns(buffer, origin, region, row, slice)) return CL_INVALID_VALUE;
    return cl->clEnqueueWriteBufferRect(RECT_ARGUMENTS);
}

cl_int on_clEnqueueCopyBuffer(const struct opencl *cl, cl_command_queue queue, cl_mem from, cl_mem to,
                              size_t from_offset, size_t to_offset, size_t size, EVENT_PARAMETERS) {
    if (overruns(from, from_offset, size) || overruns(to, to_offset, size)) return CL_INVALID_VALUE;
    return cl->clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, EVENT_ARGUMENTS);
}

cl_int on_clEnqueueCopyBufferRect(const struct opencl *cl, cl_command_queue queue, cl_mem from, cl_mem to,
                                  BOX_PARAMETERS, EVENT_PARAMETERS) {
    if (box_overruns(from, origin, region, row, slice) ||
        box_overruns(to, other_origin, region, other_row, other_slice))
        return CL_INVALID_VALUE;
    return cl->clEnqueueCopyBufferRect(queue, from, to, BOX_ARGUMENTS, EVENT_ARGUMENTS);
}

cl_int on_clEnqueueFillBuffer(const struct opencl *cl, cl_command_queue queue, cl_mem buffer,
                              const void *pattern, size_t pattern_size, size_t offset, size_t size,
                              EVENT_PARAMETERS) {
    if (overruns(buffer, offset, size)) return CL_INVALID_VALUE;
    return cl->clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, EVENT_ARGUMENTS);
}

cl_int on_clEnqueueCopyImageToBuffer(const struct opencl *cl, cl_command_queue queue, cl_mem image,
                                     cl_mem buffer, const size_t *origin, const size_t *region, size_t offset,
                                     EVENT_PARAMETERS) {
    if (pixels_overrun(cl, buffer, offset, image, region)) return CL_INVALID_VALUE;
    return cl->clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, offset, EVENT_ARGUMENTS);
}

cl_int on_clEnqueueCopyBufferToImage(const struct opencl *cl, cl_command_queue queue, cl_mem buffer,
                                     cl_mem image, size_t offset, const size_t *origin, const size_t *region,
                                     EVENT_PARAMETERS) {
    if (pixels_overrun(cl, buffer, offset, image, region)) return CL_INVALID_VALUE;
    struct transfer copy;
    if (!begin_transfer(&copy, cl, queue, image, event_count, events))
        return cl->clEnqueueCopyBufferToImage(queue, buffer, image, offset, origin, region, EVENT_ARGUMENTS);
    cl_int status = cl->clEnqueueCopyBufferToImage(queue, buffer, image, offset, origin, region,
                                                   NEXT_IN(&copy.chain, copy.done));
    return end_transfer(&copy, status, event);
}

static cl_mem checked_image(const struct opencl *cl, cl_mem image, const struct image_description *shape,
                            cl_int *status) {
    size_t pixel;
    if (!image || !shape || cl->clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, NULL))
        return image;
    size_t size = shape->width * pixel;
    if (shape->type == CL_MEM_OBJECT_IMAGE2D)
        size = shape->height * (shape->row_pitch ? shape->row_pitch : size);
    if (!overruns(shape->buffer, 0, size)) return image;
    cl->clReleaseMemObject(image);
    return refuse(CL_INVALID_IMAGE_SIZE, status);
}

cl_mem on_clCreateImage(const struct opencl *cl, cl_context context, IMAGE_PARAMETERS) {
    cl_mem image = checked_image(cl, cl->clCreateImage(context, IMAGE_ARGUMENTS), shape, status);
    follow_image(cl, context, image, flags, shape, false);
    return track_image(cl, image);
}

cl_mem on_clCreateImageWithProperties(const struct opencl *cl, cl_context context, const uint64_t *properties,
                                      IMAGE_PARAMETERS) {
    cl_mem image = cl->clCreateImageWithProperties(context, properties, IMAGE_ARGUMENTS);
    image = checked_image(cl, image, shape, status);
    follow_image(cl, context, image, flags, shape, properties && *properties);
    return track_image(cl, image);
}

/* A view's region that is mapped for writing. It is noted under its pointer: such regions cannot overlap. */
struct mapping {
    size_t offset, size;
};

void *on_clEnqueueMapBuffer(const struct opencl *cl, cl_command_queue queue, cl_mem buffer, MAP_PARAMETERS) {
    if (overruns(buffer, offset, size)) return refuse(CL_INVALID_VALUE, status);
    cl_mem view = as_asked(buffer).view;
    if (!view) return cl->clEnqueueMapBuffer(queue, buffer, MAP_ARGUMENTS);

    cl_event copied = NULL;
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION) {
        cl_int error =
            cl->clEnqueueCopyBuffer(queue, buffer, view, offset, offset, size, event_count, events, &copied);
        if (error) return refuse(error, status);
        event_count = 1, events = &copied;
    }
    void *mapped = cl->clEnqueueMapBuffer(queue, view, MAP_ARGUMENTS);
    if (copied) cl->clReleaseEvent(copied);
    if (mapped && flags == CL_MAP_READ) forget(view, (uintptr_t)mapped);
    else if (mapped) note(view, (uintptr_t)mapped, &(struct mapping){offset, size}, sizeof(struct mapping));
    return mapped;
}

cl_int on_clEnqueueUnmapMemObject(const struct opencl *cl, cl_command_queue queue, cl_mem buffer,
                                  void *mapped, EVENT_PARAMETERS) {
    cl_mem view = as_asked(buffer).view;
    struct mapping *written = view ? recall(view, (uintptr_t)mapped).data : NULL;
    if (!written) {
        /* It may be an image that was mapped for writing. */
        count_write(buffer);
        return cl->clEnqueueUnmapMemObject(queue, view ? view : buffer, mapped, EVENT_ARGUMENTS);
    }

    cl_event unmapped;
    cl_int status = cl->clEnqueueUnmapMemObject(queue, view, mapped, event_count, events, &unmapped);
    if (status == CL_SUCCESS) {
        forget(view, (uintptr_t)mapped);
        status = cl->clEnqueueCopyBuffer(queue, view, buffer, written->offset, written->offset, written->size,
                                         1, &unmapped, event);
        cl->clReleaseEvent(unmapped);
    }
    free(written);
    return status;
}
