/* Follows images from their creation to their end, through every command that writes to them. */
#include "images.h"

#include <stdlib.h>

#include "buffers.h"
#include "entry_points.h"
#include "lock.h"
#include "recording.h"
#include "shadows.h"

struct table known_images;

/* Recursive, since a driver may run the application's callbacks inside a call. Destructors never take it. */
static pthread_mutex_t enqueueing = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void begin_enqueueing(void) { pthread_mutex_lock(&enqueueing); }
void end_enqueueing(void) { pthread_mutex_unlock(&enqueueing); }

static struct image *find(cl_mem image) {
    if (!may_hold(&known_images, image)) return NULL;
    lock();
    struct image *record = table_find(&known_images, image);
    unlock();
    return record;
}

static void forget_image(cl_mem image, void *functions) {
    const struct opencl *cl = functions, *outer = handled_for;
    /* Otherwise a layer would count these releases as the application's. */
    handled_for = cl;
    drop_shadows_of(image);
    lock();
    struct image *record = table_take(&known_images, image);
    unlock();
    if (record && record->use.event) cl->clReleaseEvent(record->use.event);
    free(record);
    handled_for = outer;
}

static struct image *add(const struct opencl *cl, cl_mem image, bool has_unseen_writes, uint64_t version) {
    struct image *record = malloc(sizeof *record);
    if (!record || cl->clSetMemObjectDestructorCallback(image, forget_image, (void *)cl) != CL_SUCCESS)
        return free(record), NULL;
    *record = (struct image){{image, NULL}, has_unseen_writes, version, {0}};
    lock();
    table_add(&known_images, &record->entry);
    unlock();
    return record;
}

void follow_image(const struct opencl *cl, cl_context context, cl_mem image, cl_mem_flags flags,
                  const struct image_description *shape, bool has_properties) {
    if (!image || !holds_for(cl, context, "follow-images")) return;
    /* PoCL 3.1 calls no destructor for an image over a buffer, whose handle this one may have got. */
    forget_image(image, (void *)cl);
    /* `buffer` can also be an image whose pixels this one shares. Properties can name external memory. */
    cl_mem parent = shape ? shape->buffer : NULL;
    if (parent) expect_unseen_writes(parent);
    if (flags & CL_MEM_READ_ONLY) return;
    bool is_shared = parent || has_properties || (flags & CL_MEM_USE_HOST_PTR);
    /* A recording reads even undefined pixels, and a comparison expects them to stay. */
    add(cl, image, is_shared, (flags & CL_MEM_COPY_HOST_PTR) || is_recording());
}

struct image *record_of(const struct opencl *cl, cl_mem image) {
    struct image *record = find(image);
    return record ? record : add(cl, image, true, 1);
}

void expect_unseen_writes(cl_mem image) {
    /* All under the lock: the value may be a number that only happens to equal a handle. */
    lock();
    struct image *record = table_find(&known_images, image);
    if (record) record->has_unseen_writes = true;
    unlock();
}

void keep_undefined_pixels(cl_mem image) {
    struct image *record = find(image);
    if (!record) return;
    begin_enqueueing();
    if (!record->version) record->version++;
    end_enqueueing();
}

void count_write(cl_mem image) {
    struct image *record = find(image);
    if (!record) return;
    begin_enqueueing();
    record->version++;
    end_enqueueing();
}

bool begin_transfer(struct transfer *transfer, const struct opencl *cl, cl_command_queue queue, cl_mem image,
                    cl_uint event_count, const cl_event *events) {
    if (!(transfer->record = find(image))) return false;
    begin_enqueueing();
    cl_int status = start_chain(&transfer->chain, cl, queue, 1, event_count, events);
    transfer->record->version++;
    if (status) end_transfer(transfer, status, NULL);
    else follow(&transfer->chain, transfer->record->use);
    return !status;
}

cl_int end_transfer(struct transfer *transfer, cl_int status, cl_event *event) {
    struct chain *chain = &transfer->chain;
    if (!status) {
        extend(chain, transfer->done);
        set_use(chain, &transfer->record->use);
        if (event) chain->cl->clRetainEvent(*event = transfer->done);
    }
    end_enqueueing();
    end_chain(chain);
    return status;
}

cl_int on_clEnqueueWriteImage(const struct opencl *cl, cl_command_queue queue, cl_mem image, cl_uint blocks,
                              PIXELS_PARAMETERS, EVENT_PARAMETERS) {
    struct transfer write;
    if (!begin_transfer(&write, cl, queue, image, event_count, events))
        return cl->clEnqueueWriteImage(queue, image, blocks, PIXELS_ARGUMENTS, EVENT_ARGUMENTS);
    cl_event written;
    cl_int status =
        cl->clEnqueueWriteImage(queue, image, false, PIXELS_ARGUMENTS, NEXT_IN(&write.chain, write.done));
    if (end_transfer(&write, status, &written) != CL_SUCCESS) return status;
    if (blocks) status = cl->clWaitForEvents(1, &written);
    if (event && status == CL_SUCCESS) *event = written;
    else cl->clReleaseEvent(written);
    return status;
}

cl_int on_clEnqueueCopyImage(const struct opencl *cl, cl_command_queue queue, cl_mem from, cl_mem to,
                             const size_t *from_origin, const size_t *to_origin, const size_t *region,
                             EVENT_PARAMETERS) {
    struct transfer copy;
    if (!begin_transfer(&copy, cl, queue, to, event_count, events))
        return cl->clEnqueueCopyImage(queue, from, to, from_origin, to_origin, region, EVENT_ARGUMENTS);
    cl_int status = cl->clEnqueueCopyImage(queue, from, to, from_origin, to_origin, region,
                                           NEXT_IN(&copy.chain, copy.done));
    return end_transfer(&copy, status, event);
}

cl_int on_clEnqueueFillImage(const struct opencl *cl, cl_command_queue queue, cl_mem image,
                             const void *colour, const size_t *origin, const size_t *region,
                             EVENT_PARAMETERS) {
    struct transfer fill;
    if (!begin_transfer(&fill, cl, queue, image, event_count, events))
        return cl->clEnqueueFillImage(queue, image, colour, origin, region, EVENT_ARGUMENTS);
    cl_int status =
        cl->clEnqueueFillImage(queue, image, colour, origin, region, NEXT_IN(&fill.chain, fill.done));
    return end_transfer(&fill, status, event);
}
