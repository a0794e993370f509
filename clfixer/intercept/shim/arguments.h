/* Passes the application's arguments on to a printed kernel, as its signature says. */
#pragma once

#include "opencl.h"

cl_int set_argument(const struct opencl *cl, cl_kernel kernel, cl_uint index, size_t size, const void *value);
