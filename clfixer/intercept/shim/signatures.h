/* Each kernel of a printed program as the application knows it, read from what signatures.py packed. */
#pragma once

#include "info.h"
#include "table.h"

enum role { AS_GIVEN, BUFFER, SHADOWED_IMAGE };

struct argument {
    struct {
        uint32_t role;
        /* The position of the argument that has the image's shape, or says that the buffer is not null. 0 if
           there is none. */
        uint32_t added;
        uint32_t size; /* Of a value. */
        uint32_t space, access, qualifiers;
    } is;
    const char *name, *type_name;
    cl_mem image; /* What the application set for a SHADOWED_IMAGE. As in a driver, it is not retained. */
};

/* It lives as long as its kernel. OpenCL leaves it to the application to set arguments one thread at a time.
 */
struct signature {
    struct table_entry entry;
    void *packed; /* Holds the names. */
    bool has_images, checks_padding;
    cl_mem placeholder; /* Takes the place of null buffers, once there was one. */
    cl_kernel repack;   /* The program's `clfixer_repack`, once a launch has needed it. */
    cl_uint count;
    struct argument arguments[];
};

/* The application's kernels, where the driver would list them otherwise. Else `names` is NULL. */
struct kernel_list {
    char *names; /* Parted by semicolons. The caller frees it. */
    size_t count;
};

struct kernel_list kernel_list_of(cl_program program);

/* `original` is NULL unless the kernel is a clone. */
void attach_signature(const struct opencl *cl, cl_kernel kernel, cl_program program, cl_kernel original);
void detach_signature(const struct opencl *cl, cl_kernel kernel);

/* NULL unless the kernel is of a printed program. */
struct signature *signature_of(cl_kernel kernel);

/* The kernels whose arguments need work each time that they are set. Use only `may_hold` on it. */
extern struct table changed_kernels;
