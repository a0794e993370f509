/* --record: carries launches, with their arguments and buffers, to the Python side. */
#pragma once

#include <stdbool.h>

#include "opencl.h"

bool is_recording(void);

/* A new kernel has the arguments of the one that it is a clone of, or with NULL none. */
void inherit_arguments(const struct opencl *cl, cl_kernel kernel, cl_kernel original);
