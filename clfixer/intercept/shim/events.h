/* Lets a chain of commands show as one event, and knows when user events may hold commands back. */
#pragma once

#include <stdbool.h>

#include "opencl.h"

/* From now on the last of these events has this command type, and starts when the first does. */
void show_as_one(const struct opencl *cl, const cl_event *events, cl_uint count, cl_uint type);

/* If not, a command that is enqueued now cannot be made to wait for one that is enqueued later. */
bool may_be_held_back(void);

bool has_unset_user_events(void);
