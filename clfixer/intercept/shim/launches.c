/* The application's calls that set a kernel's arguments and launch it. */
#include "buffers.h"
#include "recording.h"

cl_int on_clSetKernelArg(const struct opencl *cl, cl_kernel kernel, cl_uint index, size_t size,
                         const void *value) {
    cl_int status =
        cl->clSetKernelArg(kernel, index, value ? size : padded_local_size(cl, kernel, size), value);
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
