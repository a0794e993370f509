/* Commands that stand for one of the application's. Each waits for the one before, so any queue will do. */
#pragma once

#include <stdbool.h>

#include "opencl.h"

/* The latest chain that wrote to an image or a shadow. */
struct use {
    cl_event event; /* Retained, or NULL. */
    uint64_t gates; /* Identifies what the application made it wait for. 0 if nothing can hold it back. */
};

struct chain {
    const struct opencl *cl;
    cl_command_queue queue;
    uint64_t gates;
    cl_uint count; /* Of `awaited`, which the next command waits for. */
    cl_event *awaited;
    cl_uint length;
    cl_event *commands, last; /* `last` is NULL until there is one. */
};

/* The end of the arguments of each command. */
#define NEXT_IN(chain, event) (chain)->count, (chain)->count ? (chain)->awaited : NULL, &(event)

/* Whether a chain with these gates can wait for that use with no risk of waiting for ever. */
static inline bool may_follow(struct use use, uint64_t gates) {
    return !use.gates || !gates || use.gates == gates;
}

/* With room for that many commands, and as many uses to follow. Call `end_chain` whatever this returns. */
cl_int start_chain(struct chain *chain, const struct opencl *cl, cl_command_queue queue, size_t room,
                   cl_uint count, const cl_event *events);
void end_chain(struct chain *chain);

/* Makes the first command wait for `use`, if it may. */
void follow(struct chain *chain, struct use use);

/* Takes over the event of a command that was enqueued with `NEXT_IN`. */
void extend(struct chain *chain, cl_event event);

void set_use(const struct chain *chain, struct use *use);
