/* Asking the Python side what to build. */
#pragma once

#include "info.h"
#include "session.h"

/* The arguments of clBuildProgram or clCompileProgram. */
struct build {
    cl_uint device_count;
    const cl_device_id *devices;
    const char *options;
    bool compile_only;
    cl_uint header_count;
    const cl_program *headers;
    const char **header_names;
};

struct message describe_build(const struct opencl *cl, struct session *session, cl_program program,
                              const struct build *build);

/* The reply's fields are those of `Advice` in advice.py. Probes that it needs are added to `request`. */
struct message ask_for_form(const struct opencl *cl, struct session *session, cl_program program,
                            struct message *request);

/* The answers that `read_devices` in devices.py reads. */
void add_device(const struct opencl *cl, struct message *request, cl_device_id device,
                const struct message *settings);

/* Frees `info`. */
void add_info(struct message *request, const char *name, struct info info);

cl_context context_of(const struct opencl *cl, cl_program program);

/* A new program from `source` in the context of `program`, or NULL. */
cl_program sibling(const struct opencl *cl, cl_program program, const char *source);
