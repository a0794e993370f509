/* Launches a kernel that takes images as buffers: fills those, runs it, and copies them back. */
#pragma once

#include "signatures.h"

/* With `is_task`, the sizes are unused. */
cl_int launch_with_images(const struct opencl *cl, struct signature *signature, bool is_task,
                          LAUNCH_PARAMETERS);
