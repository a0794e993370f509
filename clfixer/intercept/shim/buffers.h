/* Padding buffers and local arguments to whole words, which lowered kernels read and write. */
#pragma once

#include "opencl.h"

/* What the application asked for. 0 unless the buffer was padded or launches are being recorded. */
size_t asked_size(cl_mem buffer);

size_t padded_local_size(const struct opencl *cl, cl_kernel kernel, size_t size);
