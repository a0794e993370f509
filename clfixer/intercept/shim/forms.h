/* Offers the driver one form of a program after another, as the server hands them out. */
#pragma once

#include "request.h"

struct outcome {
    cl_int status;
    cl_program stand_in;   /* The caller's to release. NULL if the application's own program was built last. */
    struct message advice; /* For that form. The caller frees it. */
};

/* `shared` is NULL, or what was built for the program's other devices, whose source this build must share. */
struct outcome build_a_form(const struct opencl *cl, struct session *session, cl_program program,
                            const struct build *build, cl_program shared);

/* Without a callback, so that it blocks: the status decides what to build next. */
cl_int run_build(const struct opencl *cl, cl_program program, const struct build *build);

/* Other errors refuse the call and leave the program as it was. */
bool was_attempted(cl_int status);
