/* What the shim knows of each image: whether anything has written to it since its shadow was filled. */
#pragma once

#include "chains.h"
#include "table.h"

/* It lives as long as its image. Hold `begin_enqueueing` for `version` and `use`. */
struct image {
    struct table_entry entry;
    atomic_bool has_unseen_writes;
    uint64_t version; /* Counts the writes that were enqueued. 0 while the contents are undefined. */
    struct use use;
};

/* Use only `may_hold` on it. */
extern struct table known_images;

/* Call it for each image that the application makes. `shape` is NULL for the calls of OpenCL 1.1. */
void follow_image(const struct opencl *cl, cl_context context, cl_mem image, cl_mem_flags flags,
                  const struct image_description *shape, bool has_properties);

/* Starts a record for an image that was not followed from its creation. NULL if memory ran out. */
struct image *record_of(const struct opencl *cl, cl_mem image);

/* Any other handle is ignored. */
void expect_unseen_writes(cl_mem image);

/* A launch may change pixels that were never written. After this it does not. */
void keep_undefined_pixels(cl_mem image);

/* Between these, no other thread enqueues a write to a known image, which a copy back would undo. */
void begin_enqueueing(void);
void end_enqueueing(void);

/* A command that writes to an image. */
struct transfer {
    struct image *record;
    struct chain chain;
    cl_event done;
};

/* Put these around a command that does not block, and give it `NEXT_IN(&transfer.chain, transfer.done)`. If
   the first returns false, enqueue the command as the application gave it, and skip the second. */
bool begin_transfer(struct transfer *transfer, const struct opencl *cl, cl_command_queue queue, cl_mem image,
                    cl_uint event_count, const cl_event *events);
cl_int end_transfer(struct transfer *transfer, cl_int status, cl_event *event);

/* For a write that OpenCL makes the application order with launches. Any other handle is ignored. */
void count_write(cl_mem image);
