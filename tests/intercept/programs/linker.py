"""Compiles the units of a scene one by one, links them, runs `k` on bytes and prints what it leaves."""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

TYPES = "typedef struct { uchar gain; long bias; } Tone;\n"
KERNEL = """#include "tone.h"
long apply(Tone tone, global uchar *at);
extern constant short STEPS[4];
static int own(void) { return SHIFT; }
kernel void k(global void *data) {
    global uchar *p = (global uchar *)data + get_global_id(0);
    Tone tone = {3, (long)STEPS[*p & 3] << 33};
    *p = apply(tone, p) >> own();
}"""
HELPER = """#include "tone.h"
constant short STEPS[4] = {1, -2, 300, 4};
static int own(void) { return SHIFT; }
long apply(Tone tone, global uchar *at) { return ((long)*at * tone.gain << own()) + tone.bias + EXTRA; }"""

# Each unit has overloads, a constant and a view of `Row` that the other must not see.
APART = [
    """struct Row;
int first(global struct Row *row);
extern constant int LATE, OTHER;
static __attribute__((overloadable)) int own(float x) { return x * 2; }
static __attribute__((overloadable)) int own(uint x) { return x + 1; }
kernel void k(global uchar *p) {
    p += get_global_id(0);
    *p = own((uint)*p) + own(1.5f) + first((global struct Row *)p) + LATE + OTHER;
}
constant int LATE = 5;""",
    """struct Row { uchar bytes[1]; };
extern constant int OTHER = 9;
static __attribute__((overloadable)) int own(float x) { return x * 3; }
int first(global struct Row *row) { return own((uint)row->bytes[0]); }""",
]

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)


def compiled(source, options, extra=0):
    Path("tone.h").write_text(f"{TYPES}#define EXTRA {extra}l\n")
    program = cl._cl._Program(context, source)
    program.compile(f"-w -cl-fast-relaxed-math -I{Path.cwd()} {options}".encode(), None, [])
    return program


def linked(units, options=""):
    return cl._cl._Program.link(context, units, options.encode(), None)


scene = sys.argv[1]
# The header changes after the helper is compiled, and each unit has a SHIFT of its own.
helper = compiled(HELPER, "-DSHIFT=30", extra=1 << 34)
if scene == "library":
    helper = linked([helper], "-create-library")
if scene == "binary":
    helper = cl._cl._Program(context, context.devices, helper.get_info(cl.program_info.BINARIES))
units = [compiled(KERNEL, "-DSHIFT=29"), *([] if scene == "undefined" else [helper])]
if scene == "apart":
    units = [compiled(each, "") for each in APART]
data = np.arange(0, 252, 7, dtype=np.uint8)[:35]
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)
program = linked(units)
assert not program.get_build_info(context.devices[0], cl.program_build_info.OPTIONS)
kernel = cl._cl.Kernel(program, "k")
kernel.set_arg(0, buffer)
cl.enqueue_nd_range_kernel(queue, kernel, data.shape, None)
cl.enqueue_copy(queue, data, buffer)
print(data.tolist())
