/* What the shim's entry points share: the preloaded functions, the layer, and rebinding. */
#pragma once

#include <stdbool.h>

#include "opencl.h"

/* True while this thread is inside a preloaded function, so that the layer lets the same call pass. */
extern _Thread_local bool handled_by_preload;

/* The OpenCL library of this process, or NULL if it has loaded none. */
const struct opencl *loaded_opencl(void);

/* The preloaded function of that name, or NULL. */
void *preloaded_function(const char *name);
void *preloaded_rtc_function(const char *name);

/* A loaded library that has this symbol, or NULL. */
void *open_library_with(const char *symbol);

/* Runs the application's callback, whose OpenCL calls are new ones. */
void notify_application(program_callback notify, cl_program program, void *data);
