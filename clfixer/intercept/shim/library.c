/* Finds the OpenCL library underneath the preloaded functions, or behind a handle from dlopen. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "entry_points.h"

struct nth_object {
    int left;
    char path[PATH_MAX];
};

static int copy_path(struct dl_phdr_info *object, size_t size, void *data) {
    (void)size;
    struct nth_object *wanted = data;
    if (wanted->left--) return 0;
    snprintf(wanted->path, sizeof wanted->path, "%s", object->dlpi_name);
    return 1;
}

void *open_library_with(const char *symbol) {
    /* dlopen inside the callback could deadlock. Object 0 is the program itself. */
    for (int index = 1;; index++) {
        struct nth_object object = {.left = index};
        if (!dl_iterate_phdr(copy_path, &object)) return NULL;
        void *handle = dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD);
        if (handle && real_dlsym(handle, symbol)) return handle;
        if (handle) dlclose(handle);
    }
}

const struct opencl *loaded_opencl(void) {
    static struct opencl *_Atomic found;
    if (found) return found;
    /* RTLD_NEXT misses a library that a plug-in loaded with RTLD_LOCAL. The handle keeps it loaded. */
    void *library = open_library_with("clGetPlatformIDs");
    struct opencl *cl = library ? calloc(1, sizeof *cl) : NULL, *expected = NULL;
    if (!cl) return NULL;
#define RESOLVE(place, result, name, parameters, arguments)                                                  \
    if (!(cl->name = real_dlsym(RTLD_NEXT, #name))) cl->name = real_dlsym(library, #name);
    PRELOADED_CALLS(RESOLVE)
    USED_CALLS(RESOLVE)
    dlerror(); /* Our failed look-ups are not the application's. */
    if (!atomic_compare_exchange_strong(&found, &expected, cl)) free(cl);
    return found;
}

static int dispatch_place(const char *wanted) {
#define PLACE(place, result, name, parameters, arguments)                                                    \
    if (!strcmp(wanted, #name)) return place;
    CALLS(PLACE)
    return -1;
}

/* Stands in for a function that an older library lacks and that the shim would call. */
static cl_int unavailable(void) { return CL_INVALID_OPERATION; }
static void *no_object(void) { return NULL; }

void *opencl_wrapper(void *library, const char *name, void *real) {
    int place = dispatch_place(name);
    Dl_info owner;
    if (place < 0 || !dladdr(real, &owner)) return real;
    struct opencl underneath;
#define LOOK_UP(place, result, name, parameters, arguments)                                                  \
    if (!(underneath.name = real_dlsym(library, #name)))                                                     \
        underneath.name = _Generic((result)0, cl_int: (void *)unavailable, default: (void *)no_object);
    CALLS(LOOK_UP)
    USED_CALLS(LOOK_UP)
    /* The program's own handle leads to the preloaded functions. */
    if ((void *)underneath.clBuildProgram == preloaded_function("clBuildProgram")) return real;
    /* Never closed: the wrappers and the objects that they track outlive the application's handle. */
    dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    void *const *wrappers = wrappers_for(&underneath);
    return wrappers ? wrappers[place] : real;
}
