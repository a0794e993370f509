/* One launch becomes a chain of commands, which shows as one event. */
#include "image_launch.h"

#include "buffers.h"
#include "events.h"
#include "info.h"
#include "shadows.h"

/* An image that the launch writes. */
struct output {
    cl_mem image, backing; /* The second is the buffer under an `image1d_buffer_t`, or NULL. */
    size_t region[3], pixel, size; /* The sizes are in bytes. */
    /* Pixels of 1 or 2 bytes have a word each, and a copy needs them packed. That makes this many words,
       which start at this byte of the shadow. For larger pixels both are 0. */
    size_t packed_words, packed_at;
    cl_uint shape[4];
    struct image *record;
    struct shadow *shadow;
};

static const size_t ORIGIN[3];
/* So that the driver can choose a large work-group for `clfixer_repack`. */
enum { WORDS_AT_ONCE = 256 };

/* The shape is as `ImageShape` in core/signatures.py packs it. */
static void measure(const struct opencl *cl, struct output *output) {
    cl_mem image = output->image;
    struct image_extent extent = extent_of(cl, image);
    size_t *region = output->region, pixel = extent.pixel;
    for (int i = 0; i < 3; i++) output->shape[i] = region[i] = extent.region[i];
    output->shape[3] = pixel << 16 | (extent.format[0] & 0xFF) << 8 | (extent.format[1] & 0xFF);
    output->pixel = pixel;
    output->size = pixel * region[0] * region[1] * region[2];
    if (pixel <= 2) {
        size_t words = whole_words(output->size) / 4;
        output->packed_words = words + -words % WORDS_AT_ONCE;
        output->packed_at = 4 * output->packed_words * (4 / pixel);
    }
    if (extent.type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        cl->clGetImageInfo(image, CL_IMAGE_BUFFER, sizeof output->backing, &output->backing, NULL);
}

static cl_int copy(struct chain *chain, const struct output *output, bool is_back) {
    const struct opencl *cl = chain->cl;
    cl_command_queue queue = chain->queue;
    cl_mem shadow = output->shadow->buffer, image = output->image, backing = output->backing;
    size_t at = output->packed_at;
    cl_event done;
    cl_int status;
    /* PoCL 3.1 crashes on a copy from the image itself. */
    if (backing)
        status =
            cl->clEnqueueCopyBuffer(queue, is_back ? shadow : backing, is_back ? backing : shadow,
                                    is_back ? at : 0, is_back ? 0 : at, output->size, NEXT_IN(chain, done));
    else if (is_back)
        status = cl->clEnqueueCopyBufferToImage(queue, shadow, image, at, ORIGIN, output->region,
                                                NEXT_IN(chain, done));
    else
        status = cl->clEnqueueCopyImageToBuffer(queue, image, shadow, ORIGIN, output->region, at,
                                                NEXT_IN(chain, done));
    if (!status) extend(chain, done);
    return status;
}

static cl_int repack(struct chain *chain, struct signature *signature, const struct output *output,
                     cl_uint is_packing) {
    const struct opencl *cl = chain->cl;
    cl_int status = CL_SUCCESS;
    if (!output->packed_words) return status;
    if (!signature->repack) {
        cl_program built = NULL;
        cl->clGetKernelInfo((cl_kernel)signature->entry.handle, CL_KERNEL_PROGRAM, sizeof built, &built,
                            NULL);
        signature->repack = cl->clCreateKernel(built, "clfixer_repack", &status);
    }
    cl_kernel kernel = signature->repack;
    cl_uint size = output->pixel;
    cl_event done;
    if (!status) status = cl->clSetKernelArg(kernel, 0, sizeof(cl_mem), &output->shadow->buffer);
    if (!status) status = cl->clSetKernelArg(kernel, 1, sizeof size, &size);
    if (!status) status = cl->clSetKernelArg(kernel, 2, sizeof is_packing, &is_packing);
    if (status) return status;
    status = cl->clEnqueueNDRangeKernel(chain->queue, kernel, 1, NULL, &output->packed_words, NULL,
                                        NEXT_IN(chain, done));
    if (!status) extend(chain, done);
    return status;
}

/* Gives each distinct image a shadow, and the kernel its buffers and shapes. */
static cl_int set_outputs(struct chain *chain, cl_kernel kernel, const struct signature *signature,
                          struct output *outputs, unsigned *count) {
    const struct opencl *cl = chain->cl;
    for (cl_uint i = 0; i < signature->count; i++) {
        const struct argument *argument = &signature->arguments[i];
        if (argument->is.role != SHADOWED_IMAGE) continue;
        if (!argument->image) return CL_INVALID_KERNEL_ARGS;
        struct output *output = outputs;
        while (output < outputs + *count && output->image != argument->image) output++;
        if (output == outputs + *count) {
            *output = (struct output){.image = argument->image, .record = record_of(cl, argument->image)};
            if (!output->record) return CL_OUT_OF_HOST_MEMORY;
            measure(cl, output);
            if (output->pixel > 2 && output->pixel % 4) return CL_IMAGE_FORMAT_NOT_SUPPORTED;
            size_t size = output->packed_at ? output->packed_at + 4 * output->packed_words : output->size;
            output->shadow = take_shadow(cl, output->image, size, chain->gates);
            if (!output->shadow) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
            ++*count;
            follow(chain, output->record->use);
            follow(chain, output->shadow->use);
        }
        cl_int status = cl->clSetKernelArg(kernel, i, sizeof(cl_mem), &output->shadow->buffer);
        if (!status)
            status = cl->clSetKernelArg(kernel, argument->is.added, sizeof output->shape, output->shape);
        if (status) return status;
    }
    return CL_SUCCESS;
}

/* A launch that is held back may run after writes that are yet to be enqueued. */
static bool needs_filling(const struct chain *chain, const struct output *output) {
    uint64_t version = output->record->version;
    return chain->gates || output->record->has_unseen_writes ||
           (version && version != output->shadow->version);
}

static void keep_outputs(const struct chain *chain, struct output *outputs, unsigned count, bool has_run) {
    for (struct output *output = outputs; output < outputs + count; output++) {
        if (chain->last) {
            set_use(chain, &output->record->use);
            set_use(chain, &output->shadow->use);
            output->record->version++;
            output->shadow->version = has_run && !chain->gates ? output->record->version : 0;
        }
        keep_shadow(output->shadow);
    }
    trim_shadows(count);
}

cl_int launch_with_images(const struct opencl *cl, struct signature *signature, bool is_task,
                          LAUNCH_PARAMETERS) {
    struct output outputs[signature->count];
    struct chain chain;
    unsigned count = 0;
    cl_event done = NULL;
    cl_uint type = 0;

    begin_enqueueing();
    /* Each image may need a copy and a repacking, both ways. */
    cl_int status = start_chain(&chain, cl, queue, 4 * signature->count + 1, event_count, events);
    if (!status) status = set_outputs(&chain, kernel, signature, outputs, &count);
    for (unsigned i = 0; !status && i < count; i++) {
        if (!needs_filling(&chain, &outputs[i])) continue;
        status = copy(&chain, &outputs[i], false);
        if (!status) status = repack(&chain, signature, &outputs[i], false);
    }
    if (!status) {
        status = is_task ? cl->clEnqueueTask(queue, kernel, NEXT_IN(&chain, done))
                         : cl->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                      NEXT_IN(&chain, done));
        if (!status) extend(&chain, done);
    }
    if (!status) cl->clGetEventInfo(done, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
    for (unsigned i = 0; !status && i < count; i++) {
        status = repack(&chain, signature, &outputs[i], true);
        if (!status) status = copy(&chain, &outputs[i], true);
    }
    keep_outputs(&chain, outputs, count, !status);
    end_enqueueing();

    if (!status && event) {
        cl->clRetainEvent(*event = chain.last);
        show_as_one(cl, chain.commands, chain.length, type);
    }
    end_chain(&chain);
    return status;
}
