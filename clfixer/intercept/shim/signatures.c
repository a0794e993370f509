/* Reads a kernel's signature when the kernel is made, and keeps it by the kernel's handle. */
#include "signatures.h"

#include <stdlib.h>
#include <string.h>

#include "lock.h"
#include "objects.h"
#include "session.h"

struct table changed_kernels;
static struct table other_kernels;

/* A copy of what the program's signatures hold under that name. `data` may be NULL. */
static struct info signature_field(cl_program program, const char *name) {
    struct message advice = advice_of(program);
    struct field all = {0}, own = {0};
    struct info copy = {0};
    if (message_next(&advice, "signatures", &all) &&
        message_next(&(struct message){(char *)all.value, all.size, false}, name, &own) &&
        (copy.data = calloc(1, own.size + 1)))
        memcpy(copy.data, own.value, copy.size = own.size);
    message_free(&advice);
    return copy;
}

struct kernel_list kernel_list_of(cl_program program) {
    struct kernel_list list = {signature_field(program, "kernel-names").data, 1};
    for (const char *at = list.names; at && *at; at++) list.count += *at == ';';
    return list;
}

/* Takes over `packed`. */
static struct signature *unpack(struct info packed) {
    const struct message message = {packed.data, packed.size, false};
    struct field numbers = {0}, name = {0}, type_name = {0};
    size_t room = 0;
    for (struct field each = {0}; message_next(&message, "argument", &each);) room++;
    struct signature *signature = calloc(1, sizeof *signature + room * sizeof(struct argument));
    if (!signature) return free(packed.data), NULL;
    signature->packed = packed.data;
    signature->checks_padding = message_text(&message, "needs-padding") &&
                                !message_text(session_settings(attached_session()), "pad-all");
    while (message_next(&message, "argument", &numbers) && numbers.size == sizeof signature->arguments->is &&
           message_next(&message, "name", &name) && message_next(&message, "type-name", &type_name)) {
        struct argument *argument = &signature->arguments[signature->count++];
        memcpy(&argument->is, numbers.value, numbers.size);
        argument->name = name.value;
        argument->type_name = type_name.value;
        signature->has_images |= argument->is.role == SHADOWED_IMAGE;
    }
    return signature;
}

static void inherit(const struct opencl *cl, struct signature *clone, const struct signature *original) {
    for (cl_uint i = 0; i < clone->count && i < original->count; i++)
        clone->arguments[i].image = original->arguments[i].image;
    if ((clone->placeholder = original->placeholder)) cl->clRetainMemObject(clone->placeholder);
}

void attach_signature(const struct opencl *cl, cl_kernel kernel, cl_program program, cl_kernel original) {
    if (!kernel) return;
    /* An earlier kernel at this address may have been released behind our back. */
    detach_signature(cl, kernel);
    struct info name = kernel_info(cl, kernel, CL_KERNEL_FUNCTION_NAME);
    struct info packed = name.data ? signature_field(program, name.data) : name;
    free(name.data);
    struct signature *signature = packed.data ? unpack(packed) : NULL, *parent = signature_of(original);
    if (!signature) return;
    signature->entry.handle = kernel;
    if (parent) inherit(cl, signature, parent);
    bool is_changed = signature->checks_padding;
    for (cl_uint i = 0; i < signature->count; i++) is_changed |= signature->arguments[i].is.added != 0;
    lock();
    table_add(is_changed ? &changed_kernels : &other_kernels, &signature->entry);
    unlock();
}

void detach_signature(const struct opencl *cl, cl_kernel kernel) {
    lock();
    struct signature *signature = table_take(&changed_kernels, kernel);
    if (!signature) signature = table_take(&other_kernels, kernel);
    unlock();
    if (!signature) return;
    if (signature->placeholder) cl->clReleaseMemObject(signature->placeholder);
    if (signature->repack) cl->clReleaseKernel(signature->repack);
    free(signature->packed);
    free(signature);
}

struct signature *signature_of(cl_kernel kernel) {
    lock();
    struct signature *signature = table_find(&changed_kernels, kernel);
    if (!signature) signature = table_find(&other_kernels, kernel);
    unlock();
    return signature;
}
