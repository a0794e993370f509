/* The application's calls that set a kernel's arguments and launch it. */
#include "arguments.h"
#include "captured.h"
#include "image_launch.h"
#include "recording.h"

/* NULL unless the kernel takes images as buffers. */
static struct signature *with_images(cl_kernel kernel) {
    struct signature *signature = may_hold(&changed_kernels, kernel) ? signature_of(kernel) : NULL;
    return signature && signature->has_images ? signature : NULL;
}

cl_int on_clSetKernelArg(const struct opencl *cl, cl_kernel kernel, cl_uint index, size_t size,
                         const void *value) {
    cl_int status = set_argument(cl, kernel, index, size, value);
    if (status == CL_SUCCESS && is_recording()) capture_argument(cl, kernel, index, size, value);
    return status;
}

static cl_int launch(const struct opencl *cl, bool is_task, LAUNCH_PARAMETERS) {
    struct signature *signature = with_images(kernel);
    if (signature) return launch_with_images(cl, signature, is_task, LAUNCH_ARGUMENTS);
    if (is_task) return cl->clEnqueueTask(queue, kernel, EVENT_ARGUMENTS);
    return cl->clEnqueueNDRangeKernel(LAUNCH_ARGUMENTS);
}

static cl_int recorded_launch(const struct opencl *cl, bool is_task, LAUNCH_PARAMETERS) {
    if (!is_recording()) return launch(cl, is_task, LAUNCH_ARGUMENTS);
    struct capture *capture = before_launch(cl, LAUNCH_ARGUMENTS);
    cl_int status = launch(cl, is_task, LAUNCH_ARGUMENTS);
    after_launch(cl, capture, queue, kernel, status);
    return status;
}

cl_int on_clEnqueueNDRangeKernel(const struct opencl *cl, LAUNCH_PARAMETERS) {
    return recorded_launch(cl, false, LAUNCH_ARGUMENTS);
}

cl_int on_clEnqueueTask(const struct opencl *cl, cl_command_queue queue, cl_kernel kernel, EVENT_PARAMETERS) {
    const size_t one = 1;
    return recorded_launch(cl, true, queue, kernel, 1, NULL, &one, &one, EVENT_ARGUMENTS);
}
