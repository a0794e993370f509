/* The entry point for programs that link hiprtc or NVRTC. Both have the same calls under two prefixes.

   Options arrive only with the compile call, so a fixed source is built as a second program, and the calls
   that read results are led to that one. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "entry_points.h"
#include "lock.h"
#include "session.h"

#define INTERNAL_ERROR 11

typedef const char *const *texts;

struct program {
    struct program *next;
    void *handle, *fixed;
    struct message facts; /* Its source, headers and name expressions, as the start of a request. */
};

static struct program *programs;

static int missing(void) { return INTERNAL_ERROR; }

static void *underlying(const char *prefix, const char *call) {
    char name[64], sign[64];
    snprintf(name, sizeof name, "%s%s", prefix, call);
    snprintf(sign, sizeof sign, "%sGetErrorString", prefix);
    void *function = real_dlsym(RTLD_NEXT, name), *library = function ? NULL : open_library_with(sign);
    if (library) function = real_dlsym(library, name);
    dlerror(); /* Our failed look-ups are not the application's. */
    return function ? function : (void *)missing;
}

#define REAL(call, ...) ((int (*)(__VA_ARGS__))underlying(prefix, call))
#define REAL_CREATE REAL("CreateProgram", void **, const char *, const char *, int, texts, texts)

static struct program *find(void *handle, bool forget) {
    lock();
    struct program **link = &programs;
    while (*link && (*link)->handle != handle) link = &(*link)->next;
    struct program *found = *link;
    if (found && forget) *link = found->next;
    unlock();
    return found;
}

static void *built(void *handle) {
    struct program *program = find(handle, false);
    return program && program->fixed ? program->fixed : handle;
}

static int create(const char *prefix, void **handle, const char *source, const char *name, int count,
                  texts headers, texts names) {
    int status = REAL_CREATE(handle, source, name, count, headers, names);
    struct program *program = !status && attached_session() ? calloc(1, sizeof *program) : NULL;
    if (!program) return status;
    program->handle = *handle;
    message_add_text(&program->facts, "request", "rtc");
    message_add_text(&program->facts, "library", prefix);
    message_add_text(&program->facts, "source", source);
    if (name) message_add_text(&program->facts, "name", name);
    for (int i = 0; i < count; i++) {
        message_add_text(&program->facts, "header-name", names[i]);
        message_add_text(&program->facts, "header", headers[i]);
    }
    lock();
    program->next = programs;
    programs = program;
    unlock();
    return status;
}

static int add_name(const char *prefix, void *handle, const char *expression) {
    int status = REAL("AddNameExpression", void *, const char *)(handle, expression);
    struct program *program = status ? NULL : find(handle, false);
    if (program) message_add_text(&program->facts, "expression", expression);
    return status;
}

/* A program like the application's with another source, or NULL. */
static void *sibling(const char *prefix, const struct message *facts, const char *source) {
    int count = 0;
    for (struct field each = {0}; message_next(facts, "header", &each);) count++;
    const char **headers = calloc(2 * count + 1, sizeof *headers);
    if (!headers) return NULL;
    struct field header = {0}, name = {0};
    for (int i = 0; i < count; i++) {
        message_next(facts, "header", &header);
        message_next(facts, "header-name", &name);
        headers[i] = header.value;
        headers[count + i] = name.value;
    }
    void *handle = NULL;
    int status = REAL_CREATE(&handle, source, message_text(facts, "name"), count, headers, headers + count);
    free(headers);
    for (struct field each = {0}; !status && message_next(facts, "expression", &each);)
        REAL("AddNameExpression", void *, const char *)(handle, each.value);
    return status ? NULL : handle;
}

static void drop_fixed(const char *prefix, struct program *program) {
    if (program->fixed) REAL("DestroyProgram", void **)(&program->fixed);
    program->fixed = NULL;
}

static struct message ask(const struct message *facts, int count, texts options) {
    struct message request = {.bytes = malloc(facts->size), .size = facts->size}, reply = {0};
    if (request.bytes && !facts->incomplete) {
        memcpy(request.bytes, facts->bytes, facts->size);
        message_add_folder(&request);
        for (int i = 0; options && i < count; i++) message_add_text(&request, "option", options[i]);
        reply = session_ask(attached_session(), &request);
    }
    message_free(&request);
    return reply;
}

static int compile(const char *prefix, void *handle, int count, texts options) {
    int (*real)(void *, int, texts) = REAL("CompileProgram", void *, int, texts);
    struct program *program = find(handle, false);
    if (!program) return real(handle, count, options);
    drop_fixed(prefix, program);
    struct message reply = ask(&program->facts, count, options);
    say(message_text(&reply, "remark"));
    const char *source = message_text(&reply, "source");
    if (source) program->fixed = sibling(prefix, &program->facts, source);
    int status = program->fixed ? real(program->fixed, count, options) : INTERNAL_ERROR;
    if (status) {
        if (source) say(message_text(&reply, "if_rejected"));
        drop_fixed(prefix, program);
        status = real(handle, count, options);
    }
    say(message_text(&reply, status ? "if_failed" : "if_built"));
    message_free(&reply);
    return status;
}

static int destroy(const char *prefix, void **handle) {
    struct program *program = handle ? find(*handle, true) : NULL;
    if (program) {
        drop_fixed(prefix, program);
        message_free(&program->facts);
        free(program);
    }
    return REAL("DestroyProgram", void **)(handle);
}

static int lowered_name(const char *prefix, void *handle, const char *expression, const char **name) {
    return REAL("GetLoweredName", void *, const char *, const char **)(built(handle), expression, name);
}

static int result(const char *prefix, const char *call, void *handle, void *into) {
    return REAL(call, void *, void *)(built(handle), into);
}

#define GETTER(X, prefix, what)                                                                              \
    X(prefix, Get##what, (void *p, void *into), result(#prefix, "Get" #what, p, into))                       \
    X(prefix, Get##what##Size, (void *p, void *into), result(#prefix, "Get" #what "Size", p, into))
#define COMMON_CALLS(X, prefix)                                                                              \
    X(prefix, CreateProgram, (void **p, const char *source, const char *name, int n, texts h, texts names),  \
      create(#prefix, p, source, name, n, h, names))                                                         \
    X(prefix, AddNameExpression, (void *p, const char *text), add_name(#prefix, p, text))                    \
    X(prefix, CompileProgram, (void *p, int n, texts options), compile(#prefix, p, n, options))              \
    X(prefix, DestroyProgram, (void **p), destroy(#prefix, p))                                               \
    X(prefix, GetLoweredName, (void *p, const char *text, const char **name),                                \
      lowered_name(#prefix, p, text, name))                                                                  \
    GETTER(X, prefix, ProgramLog)
#define RTC_CALLS(X)                                                                                         \
    COMMON_CALLS(X, hiprtc) GETTER(X, hiprtc, Code) GETTER(X, hiprtc, Bitcode)                               \
    COMMON_CALLS(X, nvrtc) GETTER(X, nvrtc, PTX) GETTER(X, nvrtc, CUBIN) GETTER(X, nvrtc, LTOIR)             \
    GETTER(X, nvrtc, NVVM) GETTER(X, nvrtc, OptiXIR)

#define WRAPPER(prefix, call, parameters, body)                                                              \
    EXPORTED int prefix##call parameters { return body; }
RTC_CALLS(WRAPPER)

void *preloaded_rtc_function(const char *wanted) {
#define MATCH(prefix, call, parameters, body)                                                                \
    if (!strcmp(wanted, #prefix #call)) return prefix##call;
    RTC_CALLS(MATCH)
    return NULL;
}

/* The wrappers serve one library under each prefix. */
void *rtc_wrapper(const char *name, void *real) {
    static atomic_bool warned;
    void *wrapper = preloaded_rtc_function(name);
    if (!wrapper || wrapper == real) return real;
    const char *prefix = name[0] == 'h' ? "hiprtc" : "nvrtc";
    if (underlying(prefix, name + strlen(prefix)) == real) return wrapper;
    if (!atomic_exchange(&warned, true))
        say("clfixer: the program opens a second hiprtc or NVRTC; builds through that one are not fixed\n");
    return real;
}
