/* Finds the OpenCL library underneath the preloaded functions. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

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
        if (handle && dlsym(handle, symbol)) return handle;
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
    if (!(cl->name = dlsym(RTLD_NEXT, #name))) cl->name = dlsym(library, #name);
    PRELOADED_CALLS(RESOLVE)
    USED_CALLS(RESOLVE)
    dlerror(); /* Our failed look-ups are not the application's. */
    if (!atomic_compare_exchange_strong(&found, &expected, cl)) free(cl);
    return found;
}
