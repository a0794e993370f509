/* Orders all writes to one image. Those that the application left unordered may be to different pixels, and a
   launch copies every pixel back. */
#include "chains.h"

#include <stdlib.h>
#include <string.h>

#include "events.h"
#include "table.h"

/* Equal for two chains of which the later cannot start while the earlier is held back. */
static uint64_t gates_of(const struct opencl *cl, cl_command_queue queue, cl_uint count,
                         const cl_event *events) {
    if (!may_be_held_back()) return 0;
    uint64_t properties = 0, gates = scrambled((uintptr_t)queue);
    cl->clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    for (cl_uint i = 0; i < count && (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); i++)
        gates = scrambled(gates ^ (uintptr_t)events[i]);
    return gates | 1;
}

cl_int start_chain(struct chain *chain, const struct opencl *cl, cl_command_queue queue, size_t room,
                   cl_uint count, const cl_event *events) {
    *chain = (struct chain){.cl = cl, .queue = queue, .count = count};
    if (!count != !events) return CL_INVALID_EVENT_WAIT_LIST;
    if (!(chain->awaited = calloc(count + 2 * room, sizeof *events))) return CL_OUT_OF_HOST_MEMORY;
    chain->commands = chain->awaited + count + room;
    if (events) memcpy(chain->awaited, events, count * sizeof *events);
    chain->gates = gates_of(cl, queue, count, events);
    return CL_SUCCESS;
}

void end_chain(struct chain *chain) {
    for (cl_uint i = 0; i < chain->length; i++) chain->cl->clReleaseEvent(chain->commands[i]);
    free(chain->awaited);
}

void follow(struct chain *chain, struct use use) {
    const struct opencl *cl = chain->cl;
    cl_int state = CL_COMPLETE;
    cl_command_queue queue = chain->queue;
    if (use.event && may_follow(use, chain->gates))
        cl->clGetEventInfo(use.event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (state <= CL_COMPLETE) return;
    for (cl_uint i = 0; i < chain->count; i++)
        if (chain->awaited[i] == use.event) return;
    if (state == CL_QUEUED) cl->clGetEventInfo(use.event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
    if (queue != chain->queue) cl->clFlush(queue);
    chain->awaited[chain->count++] = use.event;
}

void extend(struct chain *chain, cl_event event) {
    chain->awaited[0] = chain->commands[chain->length++] = chain->last = event;
    chain->count = 1;
}

void set_use(const struct chain *chain, struct use *use) {
    cl_event before = use->event;
    chain->cl->clRetainEvent(chain->last);
    *use = (struct use){chain->last, chain->gates};
    if (before) chain->cl->clReleaseEvent(before);
}
