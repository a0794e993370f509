/* --record: carries launches, with their arguments and buffers, to the Python side. */
#pragma once

#include <stdbool.h>

#include "opencl.h"

bool is_recording(void);

/* Gives a new kernel the recorded arguments of `original`, which is NULL unless it is a clone. */
void inherit_arguments(const struct opencl *cl, cl_kernel kernel, cl_kernel original);

/* Both see the application's own arguments, and are called only if `is_recording`. */
void record_argument(const struct opencl *cl, cl_kernel kernel, cl_uint index, size_t size, const void *value);
void record_launch(const struct opencl *cl, LAUNCH_PARAMETERS);
