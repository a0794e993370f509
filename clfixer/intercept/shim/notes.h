/* What the shim has noted about a buffer or a kernel: byte strings by handle and number. Thread-safe. */
#pragma once

#include "info.h"

/* A kernel's notes have the numbers of its arguments. No two kinds share a number, since an object may get
   the address of a released one of another kind. */
#define AS_ASKED ((cl_uint) - 1)      /* A buffer as the application asked for it. */
#define ENOUGH ((cl_uint) - 2)        /* Marks a kernel whose launches were taken often enough. */
#define IS_IMAGE ((cl_uint) - 3)      /* Marks an image, while recording. */
#define SAMPLER_MODES ((cl_uint) - 4) /* A sampler's, while recording. */
#define IS_OPEN ((cl_uint) - 5)       /* Marks a user event that is not set yet. */

void note(const void *handle, uintptr_t number, const void *data, size_t size);
void forget(const void *handle, uintptr_t number);

/* A copy for the caller to free. `data` is NULL if there is no such note. */
struct info recall(const void *handle, uintptr_t number);
