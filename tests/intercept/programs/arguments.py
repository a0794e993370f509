"""Asks kernels about their arguments and sets them, rightly and wrongly: `arguments.py SCENE`."""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
from images import BYTE, WIDTH, buffer, byte_image, context, flags, kernels, queue, read

HEADER = "kernel void from_header(global uchar *bytes) { bytes[0] = 1; }"
DESCRIBED = """
#include "first.h"
typedef long wide;
typedef float real;
typedef global const real *input;
typedef struct { char tag; short part; } pair;
struct named { int value; };
enum { SIDE = 4 };
kernel __attribute__((reqd_work_group_size(SIDE, 1, 1), vec_type_hint(float4)))
void values(global real *out, wide a, const unsigned char b, signed char c, pair d,
            struct named e, ulong2 f) {
    *out = a + b + c + d.part + e.value + f.y;
}
kernel void pointers(input a, global volatile unsigned int *restrict b, constant uchar4 *c, local short *d,
                     global void *e, global const pair f[], global long *optional) {
    *d = f->part;
    *b = *a + c->x + *d + *(global int *)e + (optional ? *optional : 0);
}
kernel void images(read_only image2d_t in, write_only image2d_t out, sampler_t sampler, int y) {
    int2 at = (int2)(get_global_id(0), y);
    write_imageui(out, at, read_imageui(in, sampler, at) + 1);
}
"""
NULL = """
int first_or(global const int *values, int otherwise) { return values ? values[0] : otherwise; }
kernel void optional(global int *out, global const int *direct, global const int *passed,
                     constant short *copied, global const uchar *as_number, global const int *untested,
                     int is_used) {
    constant short *copy = copied;
    out[0] = direct != 0 ? direct[1] : -1;
    out[1] = first_or(passed, -2);
    out[2] = !copy ? -3 : copy[1];
    out[3] = (size_t)as_number ? as_number[0] : -4;
    out[4] = is_used ? untested[0] : -5;
    global const int *either = direct ? direct : passed;
    out[5] = either ? *either : (direct == passed) + 2 * (direct != passed);
}
"""
CROWDED = """
#define AT (get_global_id(0) + get_group_id(1) * get_num_groups(0) * get_global_size(1))
kernel void shapes(write_only image1d_t a, write_only image1d_t b, write_only image1d_t c, int4 v, uchar x) {
    write_imageui(a, AT + v.x, x), write_imageui(b, 0, x), write_imageui(c, 0, x);
}
kernel void flags(global int *a, global int *b, global int *c, global int *d, global int *e, global int *f,
                  int4 v, int2 w, int y, uchar x) {
    a[AT] = !b + !c + !d + !e + !f + v.x + w.x + y + x;
}
"""


def outcome(action, *arguments):
    try:
        return action(*arguments)
    except cl.Error as error:
        return cl.status_code.to_string(error.code)


def described(options):
    Path("first.h").write_text(HEADER)
    return cl.Program(context, DESCRIBED).build(["-I", str(Path.cwd()), *options])


def queries():
    info = cl.kernel_arg_info
    names = info.NAME, info.TYPE_NAME, info.ADDRESS_QUALIFIER, info.ACCESS_QUALIFIER, info.TYPE_QUALIFIER
    for options in ["-cl-kernel-arg-info"], []:
        program = described(options)
        print(program.kernel_names, program.num_kernels)
        for kernel in [*program.all_kernels(), cl.Kernel(program, "images").clone()]:
            print(kernel.function_name, kernel.num_args, kernel.attributes)
            for index in range(kernel.num_args + 1):
                print(*(outcome(kernel.get_arg_info, index, name) for name in names))


def errors():
    program, data = described(["-cl-kernel-arg-info"]), buffer(np.zeros(4, np.int32))
    images, pointers = cl.Kernel(program, "images"), cl.Kernel(program, "pointers")
    for kernel, index, value in [
        (images, 1, np.int32(0)),
        (images, 1, cl.LocalMemory(8)),
        (images, 4, np.zeros(4, np.uint32)),
        (images, 3, np.int16(0)),
        (pointers, 6, np.int32(0)),
        (pointers, 6, data),
        (pointers, 7, np.int32(0)),
    ]:
        print(outcome(kernel.set_arg, index, value))
    print(outcome(cl.enqueue_nd_range_kernel, queue, images, (1,), None))


def unchecked_errors():
    """PoCL does not look at these."""
    images = cl.Kernel(described(["-cl-kernel-arg-info"]), "images")
    for value in None, buffer(np.zeros(4, np.int32)), byte_image(access=flags.READ_ONLY):
        print(outcome(images.set_arg, 1, value))


def clones():
    kernel, source, first, second = cl.Kernel(described([]), "images"), *(byte_image() for _ in range(3))
    cl.enqueue_fill_image(queue, source, np.full(4, 6, np.uint32), (0, 0), source.shape)
    sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
    kernel.set_args(source, first, sampler, np.int32(0))
    clone = kernel.clone()
    kernel.set_args(first, second, sampler, np.int32(0))
    for each in clone, kernel:
        cl.enqueue_nd_range_kernel(queue, each, (WIDTH,), None)
    print(read(first)[0], read(second)[0], first.format == BYTE)


def crowded():
    print(*kernels(CROWDED))


def save():
    Path("binary").write_bytes(cl.Program(context, NULL).build().binaries[0])


def load():
    loaded = outcome(cl.Program, context, context.devices, [Path("binary").read_bytes()])
    print(loaded) if isinstance(loaded, str) else null(loaded.build().optional)


def null(kernel=None):
    kernel, out = kernel or kernels(NULL)["optional"], np.zeros(6, np.int32)
    result, data = buffer(out), buffer(np.array([0x20001, 7], np.int32))
    # As a null pointer to a buffer, and as a pointer to a null one.
    for given in [data] * 5, [None] * 5, [data, cl.LocalMemory(8)] * 2 + [None], [None, data] * 2 + [data]:
        kernel.set_args(result, *given, np.int32(given[-1] is data))
        cl.enqueue_nd_range_kernel(queue, kernel, (1,), None)
        cl.enqueue_copy(queue, out, result)
        print(out)


if __name__ == "__main__":
    for scene in sys.argv[1:]:
        globals()[scene]()
