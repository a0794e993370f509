/* --record: carries launches, with their arguments and buffers, to the Python side. */
#pragma once

#include <stdbool.h>

#include "opencl.h"

bool is_recording(void);

/* Gives a new kernel the recorded arguments of `original`, which is NULL unless it is a clone. */
void inherit_arguments(const struct opencl *cl, cl_kernel kernel, cl_kernel original);
