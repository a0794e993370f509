/* --record and --compare: carries launches, with their arguments and memories, to the Python side. */
#pragma once

#include <stdbool.h>

#include "opencl.h"

/* True for either option. */
bool is_recording(void);

/* Gives a new kernel the recorded arguments of `original`, which is NULL unless it is a clone. */
void inherit_arguments(const struct opencl *cl, cl_kernel kernel, cl_kernel original);

/* Put these around a launch, if `is_recording`. The second takes what the first gave, which may be NULL. */
struct capture *before_launch(const struct opencl *cl, LAUNCH_PARAMETERS);
void after_launch(const struct opencl *cl, struct capture *capture, cl_command_queue queue, cl_kernel kernel,
                  cl_int status);
