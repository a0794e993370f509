"""Launches kernels in the ways that recording and padding must cope with: `launches.py SCENE`."""

import ctypes
import sys

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void add(global const uint *in, global uint *out, uint step, local uint *tile) {
    size_t i = get_global_id(0);
    tile[get_local_id(0)] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[0] + step + (uint)i % 25u / 5u;
}
kernel void one(global uint *out) { out[0] += 1; }
"""
BYTES = """
kernel void invert(global uchar *bytes, local uchar *tile) {
    size_t i = get_global_id(0);
    tile[i] = bytes[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    bytes[i] = ~tile[get_global_size(0) - 1 - i];
}
"""
GET_MEM_OBJECT_INFO = 20
"""Its place in the dispatch table with which each of a driver's objects starts."""
GET_INFO = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_void_p, ctypes.c_uint, ctypes.c_size_t, *[ctypes.c_void_p] * 2
)

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
flags = cl.mem_flags


def buffer(data, extra=0):
    return cl.Buffer(context, flags.COPY_HOST_PTR | extra, hostbuf=data)


def read(memory):
    data = np.empty(memory.size, np.uint8)
    cl.enqueue_copy(queue, data, memory)
    return data


def kernel(name, source=SOURCE):
    return cl.Kernel(cl.Program(context, source).build("-DUNUSED=1"), name)


def views():
    whole = buffer(np.arange(1024, dtype=np.uint32))
    add = kernel("add")
    first, second = whole[1024:2048], whole[1536:2560]
    add.set_args(first, second, np.uint32(7), cl.LocalMemory(20))
    cl.enqueue_nd_range_kernel(queue, add.clone(), (15,), (5,), (3,))
    print(read(whole).view(np.uint32)[387:402].tolist())


def loop():
    counter, one = buffer(np.zeros(1, np.uint32), flags.HOST_NO_ACCESS), kernel("one")
    for _ in range(20):
        one(queue, (1,), None, counter)


def large():
    kernel("one")(queue, (1,), None, cl.Buffer(context, flags.READ_WRITE, 65 << 20))


def gated():
    gate, counter = cl.UserEvent(context), buffer(np.zeros(1, np.uint32))
    kernel("one")(queue, (1,), None, counter, wait_for=[gate])
    gate.set_status(cl.command_execution_status.COMPLETE)
    print(read(counter)[0])


def odd_buffers():
    host = np.arange(140, dtype=np.uint8)
    parent = buffer(host[:135])
    return host, [parent[128:135], buffer(host[:7]), cl.Buffer(context, flags.USE_HOST_PTR, hostbuf=host[:7])]


def driver_size(buffer):
    dispatch = ctypes.cast(buffer.int_ptr, ctypes.POINTER(ctypes.POINTER(GET_INFO)))[0]
    size = ctypes.c_size_t()
    dispatch[GET_MEM_OBJECT_INFO](buffer.int_ptr, cl.mem_info.SIZE, 8, ctypes.addressof(size), None)
    return size.value


def sizes():
    """What the program is told, and what the driver says when it is asked behind the hook's back."""
    _, buffers = odd_buffers()
    for each in buffers:
        print(each.size, driver_size(each))


def invert():
    host, buffers = odd_buffers()
    for each in buffers:
        kernel("invert", BYTES)(queue, (7,), (7,), each, cl.LocalMemory(7))
        print(read(each).tolist())
    print(host[7])


def small_arguments():
    source = """typedef struct { short h[63]; } Taps;
        kernel void k(global int *out, char by, Taps taps) { *out = taps.h[62] * by; }"""
    out = buffer(np.zeros(1, np.int32))
    kernel("k", source)(queue, (1,), None, out, np.int8(-3), np.arange(63, dtype=np.int16).tobytes())
    print(read(out).view(np.int32)[0])


if __name__ == "__main__":
    globals()[sys.argv[1]]()
    queue.finish()
