/* Both ends of a clGet...Info call. */
#pragma once

#include "opencl.h"

/* On the heap, and followed by a NUL. `data` is NULL if the query failed. */
struct info {
    void *data;
    size_t size;
};

struct info device_info(const struct opencl *cl, cl_device_id device, cl_uint name);
struct info program_info(const struct opencl *cl, cl_program program, cl_uint name);
struct info build_info(const struct opencl *cl, cl_program program, cl_device_id device, cl_uint name);

cl_int give_info(const void *answer, size_t answer_size, size_t room, void *value, size_t *size);
