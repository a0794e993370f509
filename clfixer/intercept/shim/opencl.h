/* The part of the OpenCL ABI that the shim touches, so that compiling it needs no OpenCL headers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int32_t cl_int;
typedef uint32_t cl_uint;
typedef uint64_t cl_device_type;
typedef struct _cl_platform_id *cl_platform_id;
typedef struct _cl_device_id *cl_device_id;
typedef struct _cl_context *cl_context;
typedef struct _cl_program *cl_program;
typedef struct _cl_kernel *cl_kernel;
typedef void (*program_callback)(cl_program, void *);
typedef void (*context_callback)(const char *, const void *, size_t, void *);

enum {
    CL_SUCCESS = 0,
    CL_DEVICE_NOT_FOUND = -1,
    CL_BUILD_PROGRAM_FAILURE = -11,
    CL_COMPILE_PROGRAM_FAILURE = -15,
    CL_LINK_PROGRAM_FAILURE = -17,
    CL_INVALID_VALUE = -30,
    CL_INVALID_BUILD_OPTIONS = -43,
    CL_INVALID_OPERATION = -59,
    CL_INVALID_COMPILER_OPTIONS = -66,

    CL_BUILD_SUCCESS = 0,

    CL_DEVICE_TYPE = 0x1000,
    CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004,
    CL_PROGRAM_REFERENCE_COUNT = 0x1160,
    CL_PROGRAM_CONTEXT = 0x1161,
    CL_PROGRAM_DEVICES = 0x1163,
    CL_PROGRAM_SOURCE = 0x1164,
    CL_PROGRAM_BINARY_SIZES = 0x1165,
    CL_PROGRAM_BINARIES = 0x1166,
    CL_PROGRAM_BUILD_STATUS = 0x1181,
    CL_PROGRAM_BUILD_OPTIONS = 0x1182,
    CL_KERNEL_PROGRAM = 0x1194,
    CL_KERNEL_WORK_GROUP_SIZE = 0x11B0,
    CL_LAYER_API_VERSION = 0x4240,
    CL_LAYER_NAME = 0x4241,
};
#define CL_DEVICE_TYPE_ALL 0xFFFFFFFF

#define INFO_PARAMETERS cl_uint name, size_t room, void *value, size_t *size
#define INFO_ARGUMENTS name, room, value, size
#define BUILD_PARAMETERS cl_uint device_count, const cl_device_id *devices, const char *options
#define BUILD_ARGUMENTS device_count, devices, options

/* X(place in the ICD dispatch table, result, name, parameters, arguments).
   To intercept another call, add it here and define `on_NAME`. */
#define PRELOADED_CALLS(X)                                                                                   \
    X(3, cl_int, clGetDeviceInfo, (cl_device_id device, INFO_PARAMETERS), (device, INFO_ARGUMENTS))          \
    X(26, cl_program, clCreateProgramWithSource,                                                             \
      (cl_context context, cl_uint count, const char **strings, const size_t *lengths, cl_int *status),      \
      (context, count, strings, lengths, status))                                                            \
    X(27, cl_program, clCreateProgramWithBinary,                                                             \
      (cl_context context, cl_uint count, const cl_device_id *devices, const size_t *lengths,                \
       const unsigned char **binaries, cl_int *statuses, cl_int *status),                                    \
      (context, count, devices, lengths, binaries, statuses, status))                                        \
    X(28, cl_int, clRetainProgram, (cl_program program), (program))                                          \
    X(29, cl_int, clReleaseProgram, (cl_program program), (program))                                         \
    X(30, cl_int, clBuildProgram,                                                                            \
      (cl_program program, BUILD_PARAMETERS, program_callback notify, void *data),                           \
      (program, BUILD_ARGUMENTS, notify, data))                                                              \
    X(32, cl_int, clGetProgramInfo, (cl_program program, INFO_PARAMETERS), (program, INFO_ARGUMENTS))        \
    X(33, cl_int, clGetProgramBuildInfo, (cl_program program, cl_device_id device, INFO_PARAMETERS),         \
      (program, device, INFO_ARGUMENTS))                                                                     \
    X(34, cl_kernel, clCreateKernel, (cl_program program, const char *name, cl_int *status),                 \
      (program, name, status))                                                                               \
    X(35, cl_int, clCreateKernelsInProgram,                                                                  \
      (cl_program program, cl_uint room, cl_kernel *kernels, cl_uint *count),                                \
      (program, room, kernels, count))                                                                       \
    X(36, cl_int, clRetainKernel, (cl_kernel kernel), (kernel))                                              \
    X(37, cl_int, clReleaseKernel, (cl_kernel kernel), (kernel))                                             \
    X(39, cl_int, clGetKernelInfo, (cl_kernel kernel, INFO_PARAMETERS), (kernel, INFO_ARGUMENTS))            \
    X(40, cl_int, clGetKernelWorkGroupInfo, (cl_kernel kernel, cl_device_id device, INFO_PARAMETERS),        \
      (kernel, device, INFO_ARGUMENTS))                                                                      \
    X(98, cl_int, clCompileProgram,                                                                          \
      (cl_program program, BUILD_PARAMETERS, cl_uint header_count, const cl_program *headers,                \
       const char **header_names, program_callback notify, void *data),                                      \
      (program, BUILD_ARGUMENTS, header_count, headers, header_names, notify, data))                         \
    X(99, cl_program, clLinkProgram,                                                                         \
      (cl_context context, BUILD_PARAMETERS, cl_uint count, const cl_program *inputs,                        \
       program_callback notify, void *data, cl_int *status),                                                 \
      (context, BUILD_ARGUMENTS, count, inputs, notify, data, status))                                       \
    X(137, cl_kernel, clCloneKernel, (cl_kernel kernel, cl_int *status), (kernel, status))

/* These depend on a loader's own list of platforms. A process can hold two loaders, and only a layer
   knows which one was called. */
#define LAYER_ONLY_CALLS(X)                                                                                  \
    X(2, cl_int, clGetDeviceIDs,                                                                             \
      (cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices, cl_uint *count),   \
      (platform, type, room, devices, count))                                                                \
    X(5, cl_context, clCreateContextFromType,                                                                \
      (const intptr_t *properties, cl_device_type type, context_callback notify, void *data, cl_int *status),\
      (properties, type, notify, data, status))

#define CALLS(X) PRELOADED_CALLS(X) LAYER_ONLY_CALLS(X)
#define DISPATCH_ENTRIES 138
#define UNWRAP(...) __VA_ARGS__

/* The functions underneath the shim. */
struct opencl {
#define MEMBER(place, result, name, parameters, arguments) result(*name) parameters;
    CALLS(MEMBER)
#undef MEMBER
};

#define HANDLER(place, result, name, parameters, arguments)                                                  \
    result on_##name(const struct opencl *cl, UNWRAP parameters);
CALLS(HANDLER)
#undef HANDLER
