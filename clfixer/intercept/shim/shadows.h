/* The buffers in which kernels write the pixels of images. They are kept for later launches, up to a limit.
 */
#pragma once

#include "images.h"

struct shadow {
    struct shadow *older;
    const struct opencl *cl;
    cl_context context;
    cl_mem buffer, image;
    size_t size;
    uint64_t version; /* That of the image's contents which it holds. 0 if it holds none. */
    struct use use;
};

/* One whose `use` the caller may follow, or NULL if there is no memory. It is the caller's until it is kept.
 */
struct shadow *take_shadow(const struct opencl *cl, cl_mem image, size_t size, uint64_t gates);
void keep_shadow(struct shadow *shadow);

/* Releases the oldest until the rest fit the limit, but never the `spared` newest. */
void trim_shadows(unsigned spared);
void drop_shadows_of(cl_mem image);
