/* Null buffers, the flags that stand for them, and images that a kernel takes as buffers. */
#include "arguments.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "buffers.h"
#include "captured.h"
#include "images.h"
#include "recording.h"
#include "signatures.h"

/* No kernel reads it, but a driver wants room for one element. */
enum { PLACEHOLDER_SIZE = 128 };

/* Lowering may round the size of a value up to whole words. The driver's refusal tells that it has. */
static cl_int set_value(const struct opencl *cl, cl_kernel kernel, cl_uint index, size_t size,
                        const void *value) {
    cl_int status = cl->clSetKernelArg(kernel, index, size, value);
    const struct signature *signature =
        status == CL_INVALID_ARG_SIZE && size % 4 ? signature_of(kernel) : NULL;
    if (!signature || index >= signature->count || size != signature->arguments[index].is.size) return status;
    void *copy = calloc(1, whole_words(size));
    if (copy) status = cl->clSetKernelArg(kernel, index, whole_words(size), memcpy(copy, value, size));
    free(copy);
    return status;
}

static cl_int set_flag(const struct opencl *cl, cl_kernel kernel, const struct argument *buffer,
                       cl_uint flag) {
    return buffer->is.added ? cl->clSetKernelArg(kernel, buffer->is.added, sizeof flag, &flag) : CL_SUCCESS;
}

static void check_padding(const struct opencl *cl, cl_kernel kernel, const struct argument *argument,
                          size_t size) {
    static atomic_bool warned;
    if (size % 4 == 0 || atomic_exchange(&warned, true)) return;
    struct info name = kernel_info(cl, kernel, CL_KERNEL_FUNCTION_NAME);
    dprintf(
        STDERR_FILENO,
        "clfixer: the argument `%s` of `%s` is a buffer of %zu bytes that was made outside the hook and is "
        "not padded, so the kernel may get its last bytes wrong; make it while the hook is active\n",
        argument->name, name.data ? (char *)name.data : "a kernel", size);
    free(name.data);
}

static cl_int set_buffer(const struct opencl *cl, cl_kernel kernel, struct signature *signature,
                         cl_uint index, cl_mem buffer) {
    const struct argument *argument = &signature->arguments[index];
    if (!buffer && !signature->placeholder) {
        cl_context context = NULL;
        cl->clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof context, &context, NULL);
        signature->placeholder = cl->clCreateBuffer(context, 0, PLACEHOLDER_SIZE, NULL, NULL);
        if (!signature->placeholder) return CL_OUT_OF_RESOURCES;
    }
    cl_int status =
        cl->clSetKernelArg(kernel, index, sizeof buffer, buffer ? &buffer : &signature->placeholder);
    if (status != CL_SUCCESS) return status;
    size_t size;
    if (buffer && signature->checks_padding &&
        cl->clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL) == CL_SUCCESS)
        check_padding(cl, kernel, argument, size);
    return set_flag(cl, kernel, argument, buffer != NULL);
}

/* The driver sees no image here, so the specification's checks are made for it. The buffer is set at launch.
 */
static cl_int set_image(const struct opencl *cl, struct argument *argument, size_t size, const void *value) {
    cl_mem image;
    cl_mem_flags flags = 0;
    cl_uint type = 0;
    if (!value) return CL_INVALID_ARG_VALUE;
    if (size != sizeof image) return CL_INVALID_ARG_SIZE;
    memcpy(&image, value, size);
    if (image) cl->clGetMemObjectInfo(image, CL_MEM_TYPE, sizeof type, &type, NULL);
    if (type < CL_MEM_OBJECT_IMAGE2D || type > CL_MEM_OBJECT_IMAGE1D_BUFFER) return CL_INVALID_MEM_OBJECT;
    cl->clGetMemObjectInfo(image, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    if (flags & CL_MEM_READ_ONLY) return CL_INVALID_ARG_VALUE;
    argument->image = image;
    return CL_SUCCESS;
}

cl_int set_argument(const struct opencl *cl, cl_kernel kernel, cl_uint index, size_t size,
                    const void *value) {
    cl_mem memory = NULL;
    if (value && size == sizeof memory) memcpy(&memory, value, size);
    bool may_matter = !value || (size == sizeof memory && (!memory || may_hold(&known_images, memory)));
    if (!may_matter && !may_hold(&changed_kernels, kernel)) return set_value(cl, kernel, index, size, value);

    struct signature *signature = signature_of(kernel);
    if (signature && index >= signature->count) return CL_INVALID_ARG_INDEX;
    struct argument *argument = signature ? &signature->arguments[index] : &(struct argument){0};
    if (argument->is.role == SHADOWED_IMAGE) return set_image(cl, argument, size, value);
    if (argument->is.role == BUFFER && size == sizeof memory)
        return set_buffer(cl, kernel, signature, index, memory);
    if (memory && argument->is.access != CL_KERNEL_ARG_ACCESS_READ_ONLY) expect_unseen_writes(memory);
    if (value) return set_value(cl, kernel, index, size, value);
    /* The hook may have ended since the kernel was built. */
    bool needs_words = argument->is.space == CL_KERNEL_ARG_ADDRESS_LOCAL && signature->checks_padding;
    return cl->clSetKernelArg(kernel, index,
                              needs_words ? whole_words(size) : padded_local_size(cl, kernel, size), NULL);
}

cl_int on_clSetKernelArgSVMPointer(const struct opencl *cl, cl_kernel kernel, cl_uint index,
                                   const void *value) {
    if (is_recording()) forget_argument(kernel, index);
    struct signature *signature = may_hold(&changed_kernels, kernel) ? signature_of(kernel) : NULL;
    if (!signature) return cl->clSetKernelArgSVMPointer(kernel, index, value);
    if (index >= signature->count) return CL_INVALID_ARG_INDEX;
    const struct argument *argument = &signature->arguments[index];
    if (argument->is.role == SHADOWED_IMAGE) return CL_INVALID_ARG_VALUE;
    cl_int status = cl->clSetKernelArgSVMPointer(kernel, index, value);
    return status == CL_SUCCESS ? set_flag(cl, kernel, argument, value != NULL) : status;
}
