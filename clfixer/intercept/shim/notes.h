/* What the shim has noted about a buffer or a kernel: byte strings by handle and number. Thread-safe. */
#pragma once

#include "info.h"

void note(const void *handle, uintptr_t number, const void *data, size_t size);
void forget(const void *handle, uintptr_t number);

/* A copy for the caller to free. `data` is NULL if there is no such note. */
struct info recall(const void *handle, uintptr_t number);
