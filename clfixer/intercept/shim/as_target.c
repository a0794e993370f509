/* --as-target: device queries get the answers that the Python side supplied. */
#include <string.h>

#include "info.h"
#include "session.h"

/* Each "device-answer" is a query's number, then its value. */
static bool find_answer(cl_uint name, struct field *answer) {
    const struct message *settings = session_settings(attached_session());
    for (struct field field = {0}; message_next(settings, "device-answer", &field);) {
        if (memcmp(field.value, &name, sizeof name)) continue;
        *answer = (struct field){field.value + sizeof name, field.size - sizeof name};
        return true;
    }
    return false;
}

static bool read_answer(cl_uint name, void *value, size_t room) {
    struct field answer;
    return find_answer(name, &answer) &&
           give_info(answer.value, answer.size, room, value, NULL) == CL_SUCCESS;
}

static bool poses_as(cl_device_type type) {
    cl_device_type shown = 0;
    return read_answer(CL_DEVICE_TYPE, &shown, sizeof shown) && (type & shown);
}

cl_int on_clGetDeviceInfo(const struct opencl *cl, cl_device_id device, INFO_PARAMETERS) {
    struct field answer;
    size_t real_size;
    if (find_answer(name, &answer) && cl->clGetDeviceInfo(device, name, 0, NULL, &real_size) == CL_SUCCESS)
        return give_info(answer.value, answer.size, room, value, size);
    return cl->clGetDeviceInfo(device, INFO_ARGUMENTS);
}

cl_int on_clGetKernelWorkGroupInfo(const struct opencl *cl, cl_kernel kernel, cl_device_id device,
                                   INFO_PARAMETERS) {
    cl_int status = cl->clGetKernelWorkGroupInfo(kernel, device, INFO_ARGUMENTS);
    size_t limit = 0, *group = value;
    if (status == CL_SUCCESS && group && name == CL_KERNEL_WORK_GROUP_SIZE &&
        read_answer(CL_DEVICE_MAX_WORK_GROUP_SIZE, &limit, sizeof limit) && limit < *group)
        *group = limit;
    return status;
}

cl_int on_clGetDeviceIDs(const struct opencl *cl, cl_platform_id platform, cl_device_type type, cl_uint room,
                         cl_device_id *devices, cl_uint *count) {
    cl_int status = cl->clGetDeviceIDs(platform, type, room, devices, count);
    if (status != CL_DEVICE_NOT_FOUND || !poses_as(type)) return status;
    return cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, room, devices, count);
}

cl_context on_clCreateContextFromType(const struct opencl *cl, const intptr_t *properties,
                                      cl_device_type type, context_callback notify, void *data,
                                      cl_int *status) {
    cl_int result = CL_SUCCESS;
    cl_context context = cl->clCreateContextFromType(properties, type, notify, data, &result);
    if (result == CL_DEVICE_NOT_FOUND && poses_as(type))
        context = cl->clCreateContextFromType(properties, CL_DEVICE_TYPE_ALL, notify, data, &result);
    if (status) *status = result;
    return context;
}
