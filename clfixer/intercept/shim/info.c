/* Makes OpenCL queries whose answers have no fixed size, and answers queries in the driver's place. */
#include "info.h"

#include <stdlib.h>
#include <string.h>

#define RETURN_INFO(query, ...)                                                                              \
    struct info info = {0};                                                                                  \
    if (query(__VA_ARGS__, 0, NULL, &info.size) == CL_SUCCESS) info.data = calloc(1, info.size + 1);         \
    if (info.data && query(__VA_ARGS__, info.size, info.data, NULL) == CL_SUCCESS) return info;              \
    free(info.data);                                                                                         \
    return (struct info){0}

struct info device_info(const struct opencl *cl, cl_device_id device, cl_uint name) {
    RETURN_INFO(cl->clGetDeviceInfo, device, name);
}

struct info context_info(const struct opencl *cl, cl_context context, cl_uint name) {
    RETURN_INFO(cl->clGetContextInfo, context, name);
}

struct info kernel_info(const struct opencl *cl, cl_kernel kernel, cl_uint name) {
    RETURN_INFO(cl->clGetKernelInfo, kernel, name);
}

struct info program_info(const struct opencl *cl, cl_program program, cl_uint name) {
    RETURN_INFO(cl->clGetProgramInfo, program, name);
}

struct info build_info(const struct opencl *cl, cl_program program, cl_device_id device, cl_uint name) {
    RETURN_INFO(cl->clGetProgramBuildInfo, program, device, name);
}

struct info binary_info(const struct opencl *cl, cl_program program) {
    struct info sizes = program_info(cl, program, CL_PROGRAM_BINARY_SIZES), binary = {0};
    if (sizes.size == sizeof binary.size) memcpy(&binary.size, sizes.data, sizeof binary.size);
    free(sizes.data);
    if (binary.size) binary.data = calloc(1, binary.size + 1);
    if (binary.data && cl->clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary.data, &binary.data,
                                            NULL) == CL_SUCCESS)
        return binary;
    free(binary.data);
    return (struct info){0};
}

bool is_rejected_binary(const struct opencl *cl, cl_program rejected, cl_program accepted) {
    struct info first = binary_info(cl, rejected);
    struct info second = first.data ? binary_info(cl, accepted) : (struct info){0};
    bool same = second.data && first.size == second.size && !memcmp(first.data, second.data, first.size);
    free(first.data);
    free(second.data);
    return same;
}

cl_int give_info(const void *answer, size_t answer_size, size_t room, void *value, size_t *size) {
    if (value && room < answer_size) return CL_INVALID_VALUE;
    if (value) memcpy(value, answer, answer_size);
    if (size) *size = answer_size;
    return CL_SUCCESS;
}

static size_t image_size(const struct opencl *cl, cl_mem image, cl_uint name) {
    size_t size = 0;
    cl->clGetImageInfo(image, name, sizeof size, &size, NULL);
    return size ? size : 1;
}

struct image_extent extent_of(const struct opencl *cl, cl_mem image) {
    struct image_extent extent = {.region = {image_size(cl, image, CL_IMAGE_WIDTH), 1, 1},
                                  .pixel = image_size(cl, image, CL_IMAGE_ELEMENT_SIZE)};
    cl->clGetMemObjectInfo(image, CL_MEM_TYPE, sizeof extent.type, &extent.type, NULL);
    cl->clGetImageInfo(image, CL_IMAGE_FORMAT, sizeof extent.format, extent.format, NULL);
    cl_uint type = extent.type;
    size_t *region = extent.region;
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) region[1] = image_size(cl, image, CL_IMAGE_ARRAY_SIZE);
    if (type == CL_MEM_OBJECT_IMAGE2D_ARRAY) region[2] = image_size(cl, image, CL_IMAGE_ARRAY_SIZE);
    if (type == CL_MEM_OBJECT_IMAGE3D) region[2] = image_size(cl, image, CL_IMAGE_DEPTH);
    if (type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D)
        region[1] = image_size(cl, image, CL_IMAGE_HEIGHT);
    return extent;
}
