/* The programs and kernels that the application holds.

   Build options arrive after a program was made from its source, so the fixed source goes into a second
   program, the stand-in. The application only ever sees the original's handle. */
#pragma once

#include <stdbool.h>

#include "message.h"
#include "opencl.h"

void track_program(cl_program program);
void track_compiled(cl_program program); /* One made from binaries, or by the driver's linker. */
bool is_from_source(cl_program program);
bool has_kernels(cl_program program);

/* Takes over the reference to `stand_in`, which may be NULL. `findings` is kept for a link that fails. */
void set_stand_in(const struct opencl *cl, cl_program program, cl_program stand_in, const char *options,
                  const char *findings);
/* Copies of the options that go with its source, and of those that the application gave; or NULL if it is not
   built. They differ for a joined program, for which the application gave the linker's. */
char *source_options(cl_program program);
char *given_options(cl_program program);
void set_link_options(cl_program program, const char *options);
void say_findings(cl_program program);

/* The server's reply by which the program's code was made, or NULL if there is none. `advice_of` gives a copy. */
void keep_advice(cl_program program, const struct message *advice);
struct message advice_of(cl_program program);

/* The server's names for the units in a compiled object or a library, parted by blanks; or NULL.
   `units_of` gives a copy. */
void set_units(cl_program program, const char *units);
char *units_of(cl_program program);

/* The program that the driver built for this one: its stand-in, or itself. Pair with `give_back`. */
cl_program borrow_built(const struct opencl *cl, cl_program program);
void give_back(const struct opencl *cl, cl_program program, cl_program built);

/* With `of_stand_in` it retains `program`, since the driver only keeps the stand-in alive for the kernel. */
void track_kernel(const struct opencl *cl, cl_kernel kernel, cl_program program, bool of_stand_in);

/* The application's handle for a kernel's program, or NULL. */
cl_program program_of(cl_kernel kernel, bool *of_stand_in);
