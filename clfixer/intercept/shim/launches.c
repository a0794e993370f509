/* The application's calls that set a kernel's arguments and launch it. */
#include <stdlib.h>
#include <string.h>

#include "buffers.h"
#include "recording.h"

/* Lowering may round the size of a value up to whole words. The driver's refusal tells that it has. */
static cl_int set_padded_value(const struct opencl *cl, cl_kernel kernel, cl_uint index, size_t size,
                               const void *value) {
    size_t padded = padded_local_size(cl, kernel, size);
    void *copy = padded > size ? calloc(1, padded) : NULL;
    if (!copy) return CL_INVALID_ARG_SIZE;
    cl_int status = cl->clSetKernelArg(kernel, index, padded, memcpy(copy, value, size));
    free(copy);
    return status;
}

cl_int on_clSetKernelArg(const struct opencl *cl, cl_kernel kernel, cl_uint index, size_t size,
                         const void *value) {
    cl_int status =
        cl->clSetKernelArg(kernel, index, value ? size : padded_local_size(cl, kernel, size), value);
    if (status == CL_INVALID_ARG_SIZE && value) status = set_padded_value(cl, kernel, index, size, value);
    if (status == CL_SUCCESS && is_recording()) record_argument(cl, kernel, index, size, value);
    return status;
}

cl_int on_clEnqueueNDRangeKernel(const struct opencl *cl, LAUNCH_PARAMETERS) {
    if (is_recording()) record_launch(cl, LAUNCH_ARGUMENTS);
    return cl->clEnqueueNDRangeKernel(LAUNCH_ARGUMENTS);
}

cl_int on_clEnqueueTask(const struct opencl *cl, cl_command_queue queue, cl_kernel kernel, EVENT_PARAMETERS) {
    const size_t one = 1;
    if (is_recording()) record_launch(cl, queue, kernel, 1, NULL, &one, &one, EVENT_ARGUMENTS);
    return cl->clEnqueueTask(queue, kernel, EVENT_ARGUMENTS);
}
