/* A kernel's arguments as the application set them, kept for --record and --compare. */
#pragma once

#include "info.h"

/* An argument is one of these letters, then its bytes: a value, a size, a `struct memory`, or the answers
   to a sampler's three queries. */
enum { CAPTURED_VALUE = 'v', CAPTURED_LOCAL = 'l', CAPTURED_MEMORY = 'm', CAPTURED_SAMPLER = 's' };

/* A buffer, or an image if it has a type. `Memory` in captures.py reads it. */
struct memory {
    uint64_t handle, parent, offset, size, image_type, order, data_type, region[3];
};

/* An argument is told from a number by its handle, so the application's images must pass through here. */
cl_mem track_image(const struct opencl *cl, cl_mem image);

/* False once it is released, although a kernel may still have it as an argument. */
bool is_alive(const struct memory *memory);

cl_uint argument_count(const struct opencl *cl, cl_kernel kernel);

/* A copy for the caller to free. `data` is NULL unless it was set with clSetKernelArg. */
struct info captured_argument(cl_kernel kernel, cl_uint index);

/* Call these only if `is_recording`. */
void capture_argument(const struct opencl *cl, cl_kernel kernel, cl_uint index, size_t size,
                      const void *value);
void forget_argument(cl_kernel kernel, cl_uint index);
