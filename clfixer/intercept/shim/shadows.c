/* A list of shadows, newest first. No call into the driver is made under its lock, which destructors take. */
#include "shadows.h"

#include <stdlib.h>

#include "lock.h"

enum { MOST_KEPT_BYTES = 64 << 20 };

static struct shadow *newest;

static struct shadow *unlink_at(struct shadow **link) {
    struct shadow *shadow = *link;
    *link = shadow->older;
    return shadow;
}

/* The image's own, or else at the limit the oldest that fits. To release that one and make another would
   bound nothing, since a buffer lives until the commands that use it have run. */
static struct shadow *reuse(cl_context context, cl_mem image, size_t size, uint64_t gates) {
    struct shadow **own = NULL, **spare = NULL;
    size_t total = size;
    lock();
    for (struct shadow **link = &newest; *link && !own; link = &(*link)->older) {
        total += (*link)->size;
        if ((*link)->context != context || (*link)->size < size || !may_follow((*link)->use, gates)) continue;
        if ((*link)->image == image) own = link;
        else spare = link;
    }
    struct shadow *shadow = own ? unlink_at(own) : spare && total > MOST_KEPT_BYTES ? unlink_at(spare) : NULL;
    unlock();
    return shadow;
}

struct shadow *take_shadow(const struct opencl *cl, cl_mem image, size_t size, uint64_t gates) {
    cl_context context = NULL;
    cl->clGetMemObjectInfo(image, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    struct shadow *shadow = reuse(context, image, size, gates);
    if (shadow) {
        if (shadow->image != image) shadow->image = image, shadow->version = 0;
        return shadow;
    }
    if (!(shadow = malloc(sizeof *shadow))) return NULL;
    cl_mem buffer = cl->clCreateBuffer(context, 0, size, NULL, NULL);
    *shadow = (struct shadow){.cl = cl, .context = context, .buffer = buffer, .image = image, .size = size};
    return buffer ? shadow : (free(shadow), NULL);
}

void keep_shadow(struct shadow *shadow) {
    lock();
    shadow->older = newest;
    newest = shadow;
    unlock();
}

static void release_all(struct shadow *list) {
    while (list) {
        struct shadow *shadow = unlink_at(&list);
        if (shadow->use.event) shadow->cl->clReleaseEvent(shadow->use.event);
        shadow->cl->clReleaseMemObject(shadow->buffer);
        free(shadow);
    }
}

void trim_shadows(unsigned spared) {
    size_t total = 0;
    lock();
    struct shadow **link = &newest;
    for (unsigned count = 0; *link && ((total += (*link)->size) <= MOST_KEPT_BYTES || count < spared);
         count++)
        link = &(*link)->older;
    struct shadow *surplus = *link;
    *link = NULL;
    unlock();
    release_all(surplus);
}

void drop_shadows_of(cl_mem image) {
    struct shadow *dropped = NULL;
    lock();
    for (struct shadow **link = &newest; *link;) {
        if ((*link)->image != image) {
            link = &(*link)->older;
            continue;
        }
        struct shadow *shadow = unlink_at(link);
        shadow->older = dropped;
        dropped = shadow;
    }
    unlock();
    release_all(dropped);
}
