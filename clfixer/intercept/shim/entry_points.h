/* What the shim's entry points share: the preloaded functions, the layer, dlsym, and rebinding. */
#pragma once

#include <stdbool.h>

#include "opencl.h"

/* The functions underneath the entry point that this thread is in, or NULL. One call can pass several entry
   points, and only the first handles it. */
extern _Thread_local const struct opencl *handled_for;

/* The OpenCL library of this process, or NULL if it has loaded none. */
const struct opencl *loaded_opencl(void);

/* The C library's, which finds no function of ours in another library's place. */
void *real_dlsym(void *library, const char *name);

/* The preloaded function of that name, or NULL. */
void *preloaded_function(const char *name);
void *preloaded_rtc_function(const char *name);

/* What the application gets for `real`, which is the function of that name in `library`. */
void *opencl_wrapper(void *library, const char *name, void *real);
void *rtc_wrapper(const char *name, void *real);

/* A dispatch table of wrappers that call into `underneath`, or NULL if there are too many of these. */
void *const *wrappers_for(const struct opencl *underneath);

/* A loaded library that has this symbol, or NULL. */
void *open_library_with(const char *symbol);

/* Under clfixer.hook(), points the libraries that were loaded since the last time at our functions. */
void rebind_new_libraries(void);

/* Runs the application's callback, whose OpenCL calls are new ones. */
void notify_application(program_callback notify, cl_program program, void *data);
