/* Describes a build to the server, and builds the probe kernels that it asks for. */
#include "request.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "info.h"

cl_context context_of(const struct opencl *cl, cl_program program) {
    cl_context context = NULL;
    cl->clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL);
    return context;
}

cl_program sibling(const struct opencl *cl, cl_program program, const char *source) {
    return cl->clCreateProgramWithSource(context_of(cl, program), 1, &source, NULL, NULL);
}

void add_info(struct message *request, const char *name, struct info info) {
    message_add(request, name, info.data, info.size);
    free(info.data);
}

/* clvk compiles the size of the context's printf buffer into each module. Ask no other driver:
   PoCL crashes on this query if the context has no properties. */
static void add_printf_size(const struct opencl *cl, struct message *request, cl_context context) {
    struct info info = context_info(cl, context, CL_CONTEXT_PROPERTIES);
    const intptr_t *properties = info.data;
    for (size_t i = 0; i + 1 < info.size / sizeof *properties; i += 2) {
        if (properties[i] != CL_PRINTF_BUFFERSIZE_ARM) continue;
        char setting[64];
        snprintf(setting, sizeof setting, "CL_PRINTF_BUFFERSIZE_ARM=%zu", (size_t)properties[i + 1]);
        message_add_text(request, "driver-variable", setting);
    }
    free(info.data);
}

/* See drivers.py. */
static void add_driver(const struct opencl *cl, struct message *request, cl_program program,
                       cl_device_id device, const struct message *settings) {
    struct info version = device_info(cl, device, CL_DEVICE_VERSION);
    bool is_known = false;
    for (struct field part = {0}; version.data && message_next(settings, "identify-driver", &part);)
        is_known |= strstr(version.data, part.value) != NULL;
    const char *part = message_text(settings, "report-printf-size");
    if (is_known && part && strstr(version.data, part)) add_printf_size(cl, request, context_of(cl, program));
    free(version.data);
    /* An object of these drivers begins with a pointer to the dispatch table, which lies in their library. */
    Dl_info library;
    if (!is_known || !dladdr(*(void **)device, &library)) return;
    message_add_text(request, "driver-library", library.dli_fname);
    for (struct field start = {0}; message_next(settings, "driver-variable", &start);)
        for (char **entry = environ; entry && *entry; entry++)
            if (!strncmp(*entry, start.value, start.size)) message_add_text(request, "driver-variable", *entry);
}

void add_device(const struct opencl *cl, struct message *request, cl_device_id device,
                const struct message *settings) {
    for (struct field query = {0}; message_next(settings, "device-query", &query);) {
        cl_uint name;
        memcpy(&name, query.value, sizeof name);
        add_info(request, "device-info", device_info(cl, device, name));
    }
}

/* All of the program's devices, not only this build's: they have to share one fixed source. */
static void add_devices(const struct opencl *cl, struct message *request, cl_program program,
                        const struct message *settings) {
    struct info devices = program_info(cl, program, CL_PROGRAM_DEVICES);
    for (size_t i = 0; i < devices.size / sizeof(cl_device_id); i++)
        add_device(cl, request, ((cl_device_id *)devices.data)[i], settings);
    if (devices.size) add_driver(cl, request, program, *(cl_device_id *)devices.data, settings);
    free(devices.data);
}

/* Empty if `source` does not build. */
static struct info probe_binary(const struct opencl *cl, cl_program program, const char *source) {
    struct info binary = {0};
    cl_program probe = sibling(cl, program, source);
    if (!probe) return binary;
    if (cl->clBuildProgram(probe, 0, NULL, "", NULL, NULL) == CL_SUCCESS) binary = binary_info(cl, probe);
    cl->clReleaseProgram(probe);
    return binary;
}

/* Threads that are asked at the same time share one set of probes, since each costs a run of clspv. */
static void add_probes(const struct opencl *cl, struct message *request, cl_program program,
                       const struct message *reply) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static struct message binaries;
    static cl_device_id probed;
    struct info devices = program_info(cl, program, CL_PROGRAM_DEVICES);
    cl_device_id device = devices.size ? *(cl_device_id *)devices.data : NULL;
    free(devices.data);
    pthread_mutex_lock(&mutex);
    if (!binaries.size || device != probed) {
        message_free(&binaries);
        for (struct field probe = {0}; message_next(reply, "probe", &probe);)
            add_info(&binaries, "probe-binary", probe_binary(cl, program, probe.value));
        probed = device;
    }
    for (struct field binary = {0}; message_next(&binaries, "probe-binary", &binary);)
        message_add(request, "probe-binary", binary.value, binary.size);
    pthread_mutex_unlock(&mutex);
}

struct message describe_build(const struct opencl *cl, struct session *session, cl_program program,
                              const struct build *build) {
    struct message request = {0};
    message_add_text(&request, "request", "build");
    message_add_folder(&request);
    /* The driver has joined the strings, by its own reading of their lengths. */
    add_info(&request, "source", program_info(cl, program, CL_PROGRAM_SOURCE));
    message_add_text(&request, "options", build->options);
    message_add_text(&request, "clspv-options", getenv("CLVK_CLSPV_OPTIONS"));
    if (build->compile_only) message_add_text(&request, "compile-only", "");
    /* Only the attached session pads buffers. That of clfixer.h sees nothing but builds. */
    if (session == attached_session()) message_add_text(&request, "attached", "");
    for (cl_uint i = 0; build->headers && build->header_names && i < build->header_count; i++) {
        message_add_text(&request, "header-name", build->header_names[i]);
        add_info(&request, "header", program_info(cl, build->headers[i], CL_PROGRAM_SOURCE));
    }
    add_devices(cl, &request, program, session_settings(session));
    return request;
}

struct message ask_for_form(const struct opencl *cl, struct session *session, cl_program program,
                            struct message *request) {
    struct message reply = session_ask(session, request);
    if (message_text(&reply, "probe")) {
        add_probes(cl, request, program, &reply);
        message_free(&reply);
        reply = session_ask(session, request);
    }
    return reply;
}
