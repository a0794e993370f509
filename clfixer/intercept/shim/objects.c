/* Mirrors the reference counts of programs and kernels, so that a stand-in dies with its original. */
#include "objects.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "lock.h"
#include "session.h"
#include "signatures.h"

struct object {
    void *handle;
    unsigned references; /* Those of the application, plus one for each kernel of a program. */
};

struct program {
    struct object object;
    unsigned kernels;
    cl_program stand_in;
    bool lacks_source;
    struct message advice;
    char *options, *link_options, *findings, *units;
};

struct kernel {
    struct object object;
    struct program *program;
    bool of_stand_in;
};

static void *programs, *kernels;

static int by_handle(const void *left, const void *right) {
    uintptr_t a = (uintptr_t)((const struct object *)left)->handle;
    uintptr_t b = (uintptr_t)((const struct object *)right)->handle;
    return (a > b) - (a < b);
}

/* The caller of find, insert and drop holds the lock. */

static void *find(void **tree, void *handle) {
    void **node = tfind(&(struct object){handle, 0}, tree, by_handle);
    return node ? *node : NULL;
}

static void *insert(void **tree, void *handle, size_t size) {
    struct object *object = calloc(1, size);
    if (!object) return NULL;
    *object = (struct object){handle, 1};
    void **node = tsearch(object, tree, by_handle);
    /* This replaces the record of an earlier object that was released behind our back. */
    if (node) return *node = object;
    free(object);
    return NULL;
}

/* Whether that was the last reference. The record goes first: the driver may reuse the handle at once. */
static bool drop(void **tree, struct object *object) {
    if (!object || --object->references) return false;
    if (find(tree, object->handle) == object) tdelete(object, tree, by_handle);
    return true;
}

static cl_int count_retain(void **tree, void *handle, cl_int status) {
    lock();
    struct object *object = find(tree, handle);
    if (object && status == CL_SUCCESS) object->references++;
    unlock();
    return status;
}

static void destroy_program(const struct opencl *cl, struct program *record) {
    if (record->stand_in) cl->clReleaseProgram(record->stand_in);
    message_free(&record->advice);
    free(record->options);
    free(record->link_options);
    free(record->findings);
    free(record->units);
    free(record);
}

void track_program(cl_program program) {
    lock();
    insert(&programs, program, sizeof(struct program));
    unlock();
}

void track_compiled(cl_program program) {
    lock();
    struct program *record = insert(&programs, program, sizeof *record);
    if (record) record->lacks_source = true;
    unlock();
}

bool is_from_source(cl_program program) {
    lock();
    struct program *record = find(&programs, program);
    bool has_source = record && !record->lacks_source;
    unlock();
    return has_source;
}

void keep_advice(cl_program program, const struct message *advice) {
    static const char *const bulky[] = {"source", "binary", "known-rejected", NULL};
    lock();
    struct program *record = find(&programs, program);
    if (record) {
        message_free(&record->advice);
        if (advice) record->advice = message_without(advice, bulky);
    }
    unlock();
}

struct message advice_of(cl_program program) {
    lock();
    struct program *record = find(&programs, program);
    struct message copy = record ? message_without(&record->advice, (const char *[]){NULL}) : (struct message){0};
    unlock();
    return copy;
}

bool has_kernels(cl_program program) {
    lock();
    struct program *record = find(&programs, program);
    bool attached = record && record->kernels;
    unlock();
    return attached;
}

static void replace(char **text, const char *other) {
    free(*text);
    *text = other ? strdup(other) : NULL;
}

void set_stand_in(const struct opencl *cl, cl_program program, cl_program stand_in, const char *options,
                  const char *findings) {
    cl_program unused = stand_in;
    lock();
    struct program *record = find(&programs, program);
    if (record) {
        unused = record->stand_in;
        record->stand_in = stand_in;
        replace(&record->options, options ? options : "");
        replace(&record->link_options, NULL);
        replace(&record->findings, findings);
    }
    unlock();
    if (unused) cl->clReleaseProgram(unused);
}

void set_link_options(cl_program program, const char *options) {
    lock();
    struct program *record = find(&programs, program);
    if (record) replace(&record->link_options, options ? options : "");
    unlock();
}

/* A copy of one of the texts in a program's record, or NULL. */
#define TEXT_OF(handle, member) text_at(handle, offsetof(struct program, member))
static char *text_at(cl_program program, size_t offset) {
    lock();
    char *record = find(&programs, program);
    const char *text = record ? *(char **)(record + offset) : NULL;
    char *copy = text ? strdup(text) : NULL;
    unlock();
    return copy;
}

char *source_options(cl_program program) { return TEXT_OF(program, options); }

char *given_options(cl_program program) {
    char *options = TEXT_OF(program, link_options);
    return options ? options : source_options(program);
}

void set_units(cl_program program, const char *units) {
    lock();
    struct program *record = find(&programs, program);
    if (record) replace(&record->units, units);
    unlock();
}

char *units_of(cl_program program) { return TEXT_OF(program, units); }

void say_findings(cl_program program) {
    char *findings = TEXT_OF(program, findings);
    say(findings);
    free(findings);
}

cl_program borrow_built(const struct opencl *cl, cl_program program) {
    lock();
    struct program *record = find(&programs, program);
    cl_program built = record && record->stand_in ? record->stand_in : program;
    if (built != program) cl->clRetainProgram(built);
    unlock();
    return built;
}

void give_back(const struct opencl *cl, cl_program program, cl_program built) {
    if (built != program) cl->clReleaseProgram(built);
}

void track_kernel(const struct opencl *cl, cl_kernel kernel, cl_program program, bool of_stand_in) {
    lock();
    struct program *owner = find(&programs, program);
    struct kernel *record = owner && kernel ? insert(&kernels, kernel, sizeof *record) : NULL;
    if (record) {
        record->program = owner;
        record->of_stand_in = of_stand_in;
        owner->object.references++;
        owner->kernels++;
    }
    unlock();
    if (record && of_stand_in) cl->clRetainProgram(program);
}

cl_program program_of(cl_kernel kernel, bool *of_stand_in) {
    lock();
    struct kernel *record = find(&kernels, kernel);
    cl_program program = record ? record->program->object.handle : NULL;
    *of_stand_in = record && record->of_stand_in;
    unlock();
    return program;
}

cl_int on_clRetainProgram(const struct opencl *cl, cl_program program) {
    return count_retain(&programs, program, cl->clRetainProgram(program));
}

cl_int on_clRetainKernel(const struct opencl *cl, cl_kernel kernel) {
    return count_retain(&kernels, kernel, cl->clRetainKernel(kernel));
}

cl_int on_clReleaseProgram(const struct opencl *cl, cl_program program) {
    lock();
    struct program *record = find(&programs, program);
    bool last = drop(&programs, (struct object *)record);
    unlock();
    if (last) destroy_program(cl, record);
    return cl->clReleaseProgram(program);
}

cl_int on_clReleaseKernel(const struct opencl *cl, cl_kernel kernel) {
    lock();
    struct kernel *record = find(&kernels, kernel);
    struct program *owner = drop(&kernels, (struct object *)record) ? record->program : NULL;
    cl_program held = owner && record->of_stand_in ? owner->object.handle : NULL;
    if (owner) {
        owner->kernels--;
        free(record);
    }
    bool owner_is_gone = drop(&programs, (struct object *)owner);
    unlock();

    if (owner) detach_signature(cl, kernel);
    cl_int status = cl->clReleaseKernel(kernel);
    if (owner_is_gone) destroy_program(cl, owner);
    if (held) cl->clReleaseProgram(held);
    return status;
}
