/* Making clGet...Info calls, and answering them. */
#pragma once

#include <stdbool.h>

#include "opencl.h"

/* On the heap, and followed by a NUL. `data` is NULL if the query failed. */
struct info {
    void *data;
    size_t size;
};

struct info device_info(const struct opencl *cl, cl_device_id device, cl_uint name);
struct info context_info(const struct opencl *cl, cl_context context, cl_uint name);
struct info kernel_info(const struct opencl *cl, cl_kernel kernel, cl_uint name);
struct info program_info(const struct opencl *cl, cl_program program, cl_uint name);
struct info build_info(const struct opencl *cl, cl_program program, cl_device_id device, cl_uint name);

/* Fails unless the program has one device, as every program of clvk has. */
struct info binary_info(const struct opencl *cl, cl_program program);

/* clvk validates a module only the first time it sees it. So when a second attempt gives the very module
   that was just rejected, its success is false. */
bool is_rejected_binary(const struct opencl *cl, cl_program rejected, cl_program accepted);

cl_int give_info(const void *answer, size_t answer_size, size_t room, void *value, size_t *size);

/* An image's width, height and depth count the layers of an array as its last dimension. */
struct image_extent {
    cl_uint type, format[2];
    size_t region[3], pixel;
};
struct image_extent extent_of(const struct opencl *cl, cl_mem image);
