/* The shim's side of the cache of binaries. See binaries.py. */
#pragma once

#include "forms.h"

/* Whether a program made from a binary can stand in for this one, and behave like it. */
bool takes_binary(const struct opencl *cl, struct session *session, cl_program program,
                  const struct build *build);

/* Builds the binary in the outcome's advice as its stand-in. False if the driver refuses it. */
bool build_binary(const struct opencl *cl, cl_program program, struct build build, struct outcome *outcome);

/* Sends the binary of a form that was built from source, if its advice asks for that. Adds to `request`. */
void keep_binary(const struct opencl *cl, struct session *session, struct message *request, cl_program built,
                 const struct message *advice);
