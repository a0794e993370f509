/* Keeps the shim's own data about OpenCL objects, which have no room for any. */
#include "notes.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "lock.h"

struct note {
    uintptr_t key[2];
    size_t size;
    char data[];
};

static void *notes;

static int by_key(const void *left, const void *right) { return memcmp(left, right, sizeof(uintptr_t[2])); }

static struct note *find(const void *handle, uintptr_t number) {
    struct note **node = tfind((uintptr_t[]){(uintptr_t)handle, number}, &notes, by_key);
    return node ? *node : NULL;
}

void forget(const void *handle, uintptr_t number) {
    lock();
    struct note *found = find(handle, number);
    if (found) tdelete(found, &notes, by_key);
    unlock();
    free(found);
}

void note(const void *handle, uintptr_t number, const void *data, size_t size) {
    forget(handle, number);
    struct note *added = malloc(sizeof *added + size);
    if (!added) return;
    *added = (struct note){{(uintptr_t)handle, number}, size};
    memcpy(added->data, data, size);
    lock();
    struct note **node = tsearch(added, &notes, by_key);
    if (!node || *node != added) free(added);
    unlock();
}

struct info recall(const void *handle, uintptr_t number) {
    struct info copy = {0};
    lock();
    struct note *found = find(handle, number);
    if (found && (copy.data = calloc(1, found->size + 1)))
        memcpy(copy.data, found->data, copy.size = found->size);
    unlock();
    return copy;
}
