/* Padding buffers and local arguments to whole words, which lowered kernels read and write. */
#pragma once

#include <stdbool.h>

#include "opencl.h"

struct buffer {
    /* What the application asked for. 0 unless the buffer is padded, has a view, or may be recorded. */
    size_t size;
    /* A CL_MEM_USE_HOST_PTR buffer that cannot be padded in place gets new memory, and is mapped through this
       second buffer, made as the application asked. Otherwise NULL. */
    cl_mem view;
};

static inline size_t whole_words(size_t size) { return size + -size % 4; }

/* Whether the version string of each of the context's devices contains one of the values of `setting`. */
bool holds_for(const struct opencl *cl, cl_context context, const char *setting);

struct buffer as_asked(cl_mem buffer);

/* Whether these bytes go past the size that the application asked for. The driver judges all else. */
bool overruns(cl_mem buffer, size_t offset, size_t size);

size_t padded_local_size(const struct opencl *cl, cl_kernel kernel, size_t size);
