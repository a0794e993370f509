/* Reads a launch's buffers and images behind the application's back. */
#pragma once

#include "captured.h"

/* Waits for `events`, or without any for all commands in the queue. False if one failed, or time ran out:
   they may need an event that this very thread is to set. */
bool await_inputs(const struct opencl *cl, cl_command_queue queue, cl_uint count, const cl_event *events);

/* The same with more time, for commands that nothing holds back. */
bool await_work(const struct opencl *cl, cl_command_queue queue);

cl_device_id device_of(const struct opencl *cl, cl_command_queue queue);

/* A new queue on the same device, or NULL. No command of the application's can hold up a read there. */
cl_command_queue own_queue(const struct opencl *cl, cl_command_queue queue);

/* The contents, for the caller to free; or NULL. An image's pixels have no gaps between them. */
void *read_memory(const struct opencl *cl, cl_command_queue queue, const struct memory *memory);
