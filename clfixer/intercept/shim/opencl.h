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
typedef struct _cl_mem *cl_mem;
typedef struct _cl_command_queue *cl_command_queue;
typedef struct _cl_event *cl_event;
typedef struct _cl_sampler *cl_sampler;
typedef uint64_t cl_mem_flags;
struct image_description {
    cl_uint type;
    size_t width, height, depth, array_size, row_pitch, slice_pitch;
    cl_uint mip_levels, samples;
    cl_mem buffer;
};
typedef void (*program_callback)(cl_program, void *);
typedef void (*event_callback)(cl_event, cl_int, void *);
typedef void (*context_callback)(const char *, const void *, size_t, void *);

enum {
    CL_SUCCESS = 0,
    CL_DEVICE_NOT_FOUND = -1,
    CL_MEM_OBJECT_ALLOCATION_FAILURE = -4,
    CL_OUT_OF_RESOURCES = -5,
    CL_OUT_OF_HOST_MEMORY = -6,
    CL_IMAGE_FORMAT_NOT_SUPPORTED = -10,
    CL_BUILD_PROGRAM_FAILURE = -11,
    CL_COMPILE_PROGRAM_FAILURE = -15,
    CL_LINK_PROGRAM_FAILURE = -17,
    CL_INVALID_VALUE = -30,
    CL_INVALID_MEM_OBJECT = -38,
    CL_INVALID_IMAGE_SIZE = -40,
    CL_INVALID_BINARY = -42,
    CL_INVALID_BUILD_OPTIONS = -43,
    CL_INVALID_ARG_INDEX = -49,
    CL_INVALID_ARG_VALUE = -50,
    CL_INVALID_ARG_SIZE = -51,
    CL_INVALID_KERNEL_ARGS = -52,
    CL_INVALID_EVENT_WAIT_LIST = -57,
    CL_INVALID_OPERATION = -59,
    CL_INVALID_COMPILER_OPTIONS = -66,

    CL_BUILD_SUCCESS = 0,
    CL_COMPLETE = 0,
    CL_QUEUED = 3,
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE = 1 << 0,
    CL_MEM_READ_ONLY = 1 << 2,
    CL_MEM_USE_HOST_PTR = 1 << 3,
    CL_MEM_COPY_HOST_PTR = 1 << 5,
    CL_MAP_READ = 1 << 0,
    CL_MAP_WRITE_INVALIDATE_REGION = 1 << 2,

    CL_DEVICE_TYPE = 0x1000,
    CL_DEVICE_MAX_WORK_GROUP_SIZE = 0x1004,
    CL_DEVICE_VERSION = 0x102F,
    CL_CONTEXT_DEVICES = 0x1081,
    CL_CONTEXT_PROPERTIES = 0x1082,
    CL_PRINTF_BUFFERSIZE_ARM = 0x40B1,
    CL_QUEUE_CONTEXT = 0x1090,
    CL_QUEUE_DEVICE = 0x1091,
    CL_QUEUE_PROPERTIES = 0x1093,
    CL_MEM_OBJECT_IMAGE2D = 0x10F1,
    CL_MEM_OBJECT_IMAGE3D = 0x10F2,
    CL_MEM_OBJECT_IMAGE2D_ARRAY = 0x10F3,
    CL_MEM_OBJECT_IMAGE1D_ARRAY = 0x10F5,
    CL_MEM_OBJECT_IMAGE1D_BUFFER = 0x10F6,
    CL_MEM_TYPE = 0x1100,
    CL_MEM_FLAGS = 0x1101,
    CL_MEM_SIZE = 0x1102,
    CL_MEM_HOST_PTR = 0x1103,
    CL_MEM_MAP_COUNT = 0x1104,
    CL_MEM_CONTEXT = 0x1106,
    CL_MEM_ASSOCIATED_MEMOBJECT = 0x1107,
    CL_MEM_OFFSET = 0x1108,
    CL_MEM_USES_SVM_POINTER = 0x1109,
    CL_IMAGE_FORMAT = 0x1110,
    CL_IMAGE_ELEMENT_SIZE = 0x1111,
    CL_IMAGE_WIDTH = 0x1114,
    CL_IMAGE_HEIGHT = 0x1115,
    CL_IMAGE_DEPTH = 0x1116,
    CL_IMAGE_ARRAY_SIZE = 0x1117,
    CL_IMAGE_BUFFER = 0x1118,
    CL_SAMPLER_NORMALIZED_COORDS = 0x1152,
    CL_PROGRAM_REFERENCE_COUNT = 0x1160,
    CL_PROGRAM_CONTEXT = 0x1161,
    CL_PROGRAM_DEVICES = 0x1163,
    CL_PROGRAM_SOURCE = 0x1164,
    CL_PROGRAM_BINARY_SIZES = 0x1165,
    CL_PROGRAM_BINARIES = 0x1166,
    CL_PROGRAM_NUM_KERNELS = 0x1167,
    CL_PROGRAM_KERNEL_NAMES = 0x1168,
    CL_PROGRAM_BUILD_STATUS = 0x1181,
    CL_PROGRAM_BUILD_OPTIONS = 0x1182,
    CL_PROGRAM_BUILD_LOG = 0x1183,
    CL_KERNEL_FUNCTION_NAME = 0x1190,
    CL_KERNEL_NUM_ARGS = 0x1191,
    CL_KERNEL_CONTEXT = 0x1193,
    CL_KERNEL_PROGRAM = 0x1194,
    CL_KERNEL_ATTRIBUTES = 0x1195,
    CL_KERNEL_ARG_ADDRESS_QUALIFIER = 0x1196,
    CL_KERNEL_ARG_ACCESS_QUALIFIER = 0x1197,
    CL_KERNEL_ARG_TYPE_NAME = 0x1198,
    CL_KERNEL_ARG_TYPE_QUALIFIER = 0x1199,
    CL_KERNEL_ARG_NAME = 0x119A,
    CL_KERNEL_ARG_ADDRESS_LOCAL = 0x119C,
    CL_KERNEL_ARG_ACCESS_READ_ONLY = 0x11A0,
    CL_KERNEL_WORK_GROUP_SIZE = 0x11B0,
    CL_EVENT_COMMAND_QUEUE = 0x11D0,
    CL_EVENT_COMMAND_TYPE = 0x11D1,
    CL_EVENT_REFERENCE_COUNT = 0x11D2,
    CL_EVENT_COMMAND_EXECUTION_STATUS = 0x11D3,
    CL_EVENT_CONTEXT = 0x11D4,
    CL_BUFFER_CREATE_TYPE_REGION = 0x1220,
    CL_PROFILING_COMMAND_END = 0x1283,
    CL_LAYER_API_VERSION = 0x4240,
    CL_LAYER_NAME = 0x4241,
};
#define CL_DEVICE_TYPE_ALL 0xFFFFFFFF

#define INFO_PARAMETERS cl_uint name, size_t room, void *value, size_t *size
#define INFO_ARGUMENTS name, room, value, size
#define BUILD_PARAMETERS cl_uint device_count, const cl_device_id *devices, const char *options
#define BUILD_ARGUMENTS device_count, devices, options
#define BUFFER_PARAMETERS cl_mem_flags flags, size_t size, void *host, cl_int *status
#define BUFFER_ARGUMENTS flags, size, host, status
#define IMAGE_PARAMETERS                                                                                     \
    cl_mem_flags flags, const void *format, const struct image_description *shape, void *host, cl_int *status
#define IMAGE_ARGUMENTS flags, format, shape, host, status
#define EVENT_PARAMETERS cl_uint event_count, const cl_event *events, cl_event *event
#define EVENT_ARGUMENTS event_count, events, event
#define LAUNCH_PARAMETERS                                                                                    \
    cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,                      \
        const size_t *global, const size_t *local, EVENT_PARAMETERS
#define LAUNCH_ARGUMENTS queue, kernel, dimensions, offset, global, local, EVENT_ARGUMENTS
#define MAP_PARAMETERS                                                                                       \
    cl_uint blocks, uint64_t flags, size_t offset, size_t size, EVENT_PARAMETERS, cl_int *status
#define MAP_ARGUMENTS blocks, flags, offset, size, EVENT_ARGUMENTS, status

/* Reads and writes have the same parameters. */
#define TRANSFER_PARAMETERS                                                                                  \
    cl_command_queue queue, cl_mem buffer, cl_uint blocks, size_t offset, size_t size, void *host,           \
        EVENT_PARAMETERS
#define TRANSFER_ARGUMENTS queue, buffer, blocks, offset, size, host, EVENT_ARGUMENTS
#define BOX_PARAMETERS                                                                                       \
    const size_t *origin, const size_t *other_origin, const size_t *region, size_t row, size_t slice,        \
        size_t other_row, size_t other_slice
#define BOX_ARGUMENTS origin, other_origin, region, row, slice, other_row, other_slice
#define RECT_PARAMETERS                                                                                      \
    cl_command_queue queue, cl_mem buffer, cl_uint blocks, BOX_PARAMETERS, void *host, EVENT_PARAMETERS
#define RECT_ARGUMENTS queue, buffer, blocks, BOX_ARGUMENTS, host, EVENT_ARGUMENTS

/* The part of PRELOADED_CALLS that could reach a buffer's padding. */
#define TRANSFERS(X)                                                                                         \
    X(48, cl_int, clEnqueueReadBuffer, (TRANSFER_PARAMETERS), (TRANSFER_ARGUMENTS))                          \
    X(49, cl_int, clEnqueueWriteBuffer, (TRANSFER_PARAMETERS), (TRANSFER_ARGUMENTS))                         \
    X(50, cl_int, clEnqueueCopyBuffer,                                                                       \
      (cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size,    \
       EVENT_PARAMETERS),                                                                                    \
      (queue, from, to, from_offset, to_offset, size, EVENT_ARGUMENTS))                                      \
    X(54, cl_int, clEnqueueCopyImageToBuffer,                                                                \
      (cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t *origin, const size_t *region,      \
       size_t offset, EVENT_PARAMETERS),                                                                     \
      (queue, image, buffer, origin, region, offset, EVENT_ARGUMENTS))                                       \
    X(55, cl_int, clEnqueueCopyBufferToImage,                                                                \
      (cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset, const size_t *origin,             \
       const size_t *region, EVENT_PARAMETERS),                                                              \
      (queue, buffer, image, offset, origin, region, EVENT_ARGUMENTS))                                       \
    X(56, void *, clEnqueueMapBuffer, (cl_command_queue queue, cl_mem buffer, MAP_PARAMETERS),               \
      (queue, buffer, MAP_ARGUMENTS))                                                                        \
    X(58, cl_int, clEnqueueUnmapMemObject,                                                                   \
      (cl_command_queue queue, cl_mem buffer, void *mapped, EVENT_PARAMETERS),                               \
      (queue, buffer, mapped, EVENT_ARGUMENTS))                                                              \
    X(86, cl_int, clEnqueueReadBufferRect, (RECT_PARAMETERS), (RECT_ARGUMENTS))                              \
    X(87, cl_int, clEnqueueWriteBufferRect, (RECT_PARAMETERS), (RECT_ARGUMENTS))                             \
    X(88, cl_int, clEnqueueCopyBufferRect,                                                                   \
      (cl_command_queue queue, cl_mem from, cl_mem to, BOX_PARAMETERS, EVENT_PARAMETERS),                    \
      (queue, from, to, BOX_ARGUMENTS, EVENT_ARGUMENTS))                                                     \
    X(102, cl_int, clEnqueueFillBuffer,                                                                      \
      (cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size, size_t offset,       \
       size_t size, EVENT_PARAMETERS),                                                                       \
      (queue, buffer, pattern, pattern_size, offset, size, EVENT_ARGUMENTS))

#define PIXELS_PARAMETERS const size_t *origin, const size_t *region, size_t row, size_t slice, const void *host
#define PIXELS_ARGUMENTS origin, region, row, slice, host

/* The part of PRELOADED_CALLS that matters only where a kernel takes an image as a buffer. */
#define IMAGE_CALLS(X)                                                                                       \
    X(42, cl_int, clGetEventInfo, (cl_event event, INFO_PARAMETERS), (event, INFO_ARGUMENTS))                \
    X(43, cl_int, clRetainEvent, (cl_event event), (event))                                                  \
    X(44, cl_int, clReleaseEvent, (cl_event event), (event))                                                 \
    X(45, cl_int, clGetEventProfilingInfo, (cl_event event, INFO_PARAMETERS), (event, INFO_ARGUMENTS))       \
    X(52, cl_int, clEnqueueWriteImage,                                                                       \
      (cl_command_queue queue, cl_mem image, cl_uint blocks, PIXELS_PARAMETERS, EVENT_PARAMETERS),           \
      (queue, image, blocks, PIXELS_ARGUMENTS, EVENT_ARGUMENTS))                                             \
    X(53, cl_int, clEnqueueCopyImage,                                                                        \
      (cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin, const size_t *to_origin,   \
       const size_t *region, EVENT_PARAMETERS),                                                              \
      (queue, from, to, from_origin, to_origin, region, EVENT_ARGUMENTS))                                    \
    X(81, cl_int, clSetEventCallback, (cl_event event, cl_int state, event_callback notify, void *data),     \
      (event, state, notify, data))                                                                          \
    X(84, cl_event, clCreateUserEvent, (cl_context context, cl_int *status), (context, status))              \
    X(85, cl_int, clSetUserEventStatus, (cl_event event, cl_int state), (event, state))                      \
    X(103, cl_int, clEnqueueFillImage,                                                                       \
      (cl_command_queue queue, cl_mem image, const void *colour, const size_t *origin, const size_t *region, \
       EVENT_PARAMETERS),                                                                                    \
      (queue, image, colour, origin, region, EVENT_ARGUMENTS))                                               \
    X(107, void *, clGetExtensionFunctionAddressForPlatform, (cl_platform_id platform, const char *name),    \
      (platform, name))

/* The part of PRELOADED_CALLS that matters only to --record and --compare. */
#define RECORDING_CALLS(X)                                                                                   \
    X(9, cl_command_queue, clCreateCommandQueue,                                                             \
      (cl_context context, cl_device_id device, uint64_t properties, cl_int *status),                        \
      (context, device, properties, status))                                                                 \
    X(15, cl_mem, clCreateImage2D,                                                                           \
      (cl_context context, cl_mem_flags flags, const void *format, size_t width, size_t height, size_t row,  \
       void *host, cl_int *status),                                                                          \
      (context, flags, format, width, height, row, host, status))                                            \
    X(16, cl_mem, clCreateImage3D,                                                                           \
      (cl_context context, cl_mem_flags flags, const void *format, size_t width, size_t height,              \
       size_t depth, size_t row, size_t slice, void *host, cl_int *status),                                  \
      (context, flags, format, width, height, depth, row, slice, host, status))                              \
    X(22, cl_sampler, clCreateSampler,                                                                       \
      (cl_context context, cl_uint normalized, cl_uint addressing, cl_uint filter, cl_int *status),          \
      (context, normalized, addressing, filter, status))                                                     \
    X(123, cl_command_queue, clCreateCommandQueueWithProperties,                                             \
      (cl_context context, cl_device_id device, const uint64_t *properties, cl_int *status),                 \
      (context, device, properties, status))                                                                 \
    X(133, cl_sampler, clCreateSamplerWithProperties,                                                        \
      (cl_context context, const uint64_t *properties, cl_int *status), (context, properties, status))

/* X(place in the ICD dispatch table, result, name, parameters, arguments).
   To intercept another call, add it here and define `on_NAME`. */
#define PRELOADED_CALLS(X)                                                                                   \
    TRANSFERS(X)                                                                                             \
    IMAGE_CALLS(X)                                                                                           \
    RECORDING_CALLS(X)                                                                                       \
    X(3, cl_int, clGetDeviceInfo, (cl_device_id device, INFO_PARAMETERS), (device, INFO_ARGUMENTS))          \
    X(14, cl_mem, clCreateBuffer, (cl_context context, BUFFER_PARAMETERS), (context, BUFFER_ARGUMENTS))      \
    X(20, cl_int, clGetMemObjectInfo, (cl_mem buffer, INFO_PARAMETERS), (buffer, INFO_ARGUMENTS))            \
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
    X(38, cl_int, clSetKernelArg, (cl_kernel kernel, cl_uint index, size_t size, const void *value),         \
      (kernel, index, size, value))                                                                          \
    X(39, cl_int, clGetKernelInfo, (cl_kernel kernel, INFO_PARAMETERS), (kernel, INFO_ARGUMENTS))            \
    X(40, cl_int, clGetKernelWorkGroupInfo, (cl_kernel kernel, cl_device_id device, INFO_PARAMETERS),        \
      (kernel, device, INFO_ARGUMENTS))                                                                      \
    X(41, cl_int, clWaitForEvents, (cl_uint count, const cl_event *events), (count, events))                 \
    X(59, cl_int, clEnqueueNDRangeKernel, (LAUNCH_PARAMETERS), (LAUNCH_ARGUMENTS))                           \
    X(60, cl_int, clEnqueueTask, (cl_command_queue queue, cl_kernel kernel, EVENT_PARAMETERS),               \
      (queue, kernel, EVENT_ARGUMENTS))                                                                      \
    X(82, cl_mem, clCreateSubBuffer,                                                                         \
      (cl_mem parent, cl_mem_flags flags, cl_uint kind, const void *description, cl_int *status),            \
      (parent, flags, kind, description, status))                                                            \
    X(96, cl_mem, clCreateImage, (cl_context context, IMAGE_PARAMETERS), (context, IMAGE_ARGUMENTS))         \
    X(98, cl_int, clCompileProgram,                                                                          \
      (cl_program program, BUILD_PARAMETERS, cl_uint header_count, const cl_program *headers,                \
       const char **header_names, program_callback notify, void *data),                                      \
      (program, BUILD_ARGUMENTS, header_count, headers, header_names, notify, data))                         \
    X(99, cl_program, clLinkProgram,                                                                         \
      (cl_context context, BUILD_PARAMETERS, cl_uint count, const cl_program *inputs,                        \
       program_callback notify, void *data, cl_int *status),                                                 \
      (context, BUILD_ARGUMENTS, count, inputs, notify, data, status))                                       \
    X(101, cl_int, clGetKernelArgInfo, (cl_kernel kernel, cl_uint index, INFO_PARAMETERS),                   \
      (kernel, index, INFO_ARGUMENTS))                                                                       \
    X(134, cl_int, clSetKernelArgSVMPointer, (cl_kernel kernel, cl_uint index, const void *value),           \
      (kernel, index, value))                                                                                \
    X(137, cl_kernel, clCloneKernel, (cl_kernel kernel, cl_int *status), (kernel, status))                   \
    X(146, cl_mem, clCreateBufferWithProperties,                                                             \
      (cl_context context, const uint64_t *properties, BUFFER_PARAMETERS),                                   \
      (context, properties, BUFFER_ARGUMENTS))                                                               \
    X(147, cl_mem, clCreateImageWithProperties,                                                              \
      (cl_context context, const uint64_t *properties, IMAGE_PARAMETERS),                                    \
      (context, properties, IMAGE_ARGUMENTS))

/* These depend on a loader's own list of platforms. A process can hold two loaders, and only a layer
   knows which one was called. */
#define LAYER_ONLY_CALLS(X)                                                                                  \
    X(2, cl_int, clGetDeviceIDs,                                                                             \
      (cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id *devices, cl_uint *count),   \
      (platform, type, room, devices, count))                                                                \
    X(5, cl_context, clCreateContextFromType,                                                                \
      (const intptr_t *properties, cl_device_type type, context_callback notify, void *data, cl_int *status),\
      (properties, type, notify, data, status))

/* The shim makes these calls, and does not intercept them. */
#define USED_CALLS(X)                                                                                        \
    X(8, cl_int, clGetContextInfo, (cl_context, INFO_PARAMETERS), )                                          \
    X(11, cl_int, clReleaseCommandQueue, (cl_command_queue), )                                               \
    X(12, cl_int, clGetCommandQueueInfo, (cl_command_queue, INFO_PARAMETERS), )                              \
    X(17, cl_int, clRetainMemObject, (cl_mem), )                                                             \
    X(18, cl_int, clReleaseMemObject, (cl_mem), )                                                            \
    X(21, cl_int, clGetImageInfo, (cl_mem, INFO_PARAMETERS), )                                               \
    X(25, cl_int, clGetSamplerInfo, (cl_sampler, INFO_PARAMETERS), )                                         \
    X(46, cl_int, clFlush, (cl_command_queue), )                                                             \
    X(83, cl_int, clSetMemObjectDestructorCallback, (cl_mem, void (*)(cl_mem, void *), void *), )            \
    X(105, cl_int, clEnqueueMarkerWithWaitList, (cl_command_queue, EVENT_PARAMETERS), )

#define CALLS(X) PRELOADED_CALLS(X) LAYER_ONLY_CALLS(X)
#define DISPATCH_ENTRIES 148
#define UNWRAP(...) __VA_ARGS__

/* The functions underneath the shim. */
struct opencl {
#define MEMBER(place, result, name, parameters, arguments) result(*name) parameters;
    CALLS(MEMBER)
    USED_CALLS(MEMBER)
#undef MEMBER
};

#define HANDLER(place, result, name, parameters, arguments)                                                  \
    result on_##name(const struct opencl *cl, UNWRAP parameters);
CALLS(HANDLER)
#undef HANDLER
