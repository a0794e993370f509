"""Launches kernels that `run --compare` must report, and others that it must not: `compared.py SCENE...`.

Under a Vulkan target, PoCL gets the branch for `VULKAN` and the reference gets the other one.
So that branch plays what another device would do.
"""

import os
import signal
import sys
import threading

import numpy as np
import pyopencl as cl

SOURCE = """
#ifdef VULKAN
#define DEVICE(here, elsewhere) (here)
#else
#define DEVICE(here, elsewhere) (elsewhere)
#endif
#define ID get_global_id(0)
kernel void add(global uint *out) { out[ID] += ID; }
kernel void wrong(global float *out) { out[ID] = out[ID] / 2 + (ID == 5 ? DEVICE(0.25f, 0) : 0); }
kernel void filter(read_only image2d_t in, sampler_t sampler, write_only image2d_t out, global float *gain) {
    float4 pixel = read_imagef(in, sampler, (float2)(ID - 0.8f, 0.7f));
    write_imagef(out, (int2)(ID, 1), pixel * (gain ? *gain : 0.5f));
}
kernel void race(global uint *out) { out[0] = DEVICE(ID / 3, ID); }
kernel void tickets(global uint *out) { out[1 + ID] = 3 * ID + DEVICE(atomic_inc(out) ^ 1, atomic_inc(out)); }
kernel void stale(global uint *out) { local uint tile[64]; out[ID] = DEVICE(99, tile[ID + 40]); }
kernel void beyond(global uint *out) { if (!ID) out[0] = DEVICE(99, out[17]); }
kernel void unset(global uint *out) { ulong never[220]; out[ID] = DEVICE(99, never[ID % 9]); }
kernel void groups(global uint *out) { out[ID] = get_local_size(0) + DEVICE(20, 0); }
kernel void sizes(global uint *out) { out[ID] = DEVICE((uint)ID - 20, ID - 20) % 7; }
kernel void native(global float *out) { out[ID] = native_sin(ID * 3.14159f) + DEVICE(0.0003f, 0); }
kernel void rounded(global uint *out) { out[ID] = 100.0f + (ID == 3 ? DEVICE(-1e-5f, 0) : 0); }
kernel void doubles(global uint *out) {
#ifdef cl_khr_fp64
    out[ID] = 64;
#else
    out[ID] = 32;
#endif
}
"""
UNDEFINED = "race tickets stale beyond unset groups sizes native rounded doubles"

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
program = cl.Program(context, SOURCE).build()


def buffer(data):
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data)


def read(memory, kind=np.uint32):
    data = np.empty(memory.size // 4, kind)
    cl.enqueue_copy(queue, data, memory)
    return data.tolist()


def launch(name, memory=None, on=queue, **keywords):
    memory = memory or buffer(np.zeros(16, np.uint32))
    cl.Kernel(program, name)(on, (15,), None, memory, **keywords)
    return memory


def right():
    memory = launch("add")
    for _ in range(11):
        launch("add", memory)
    print(read(memory)[1])


def wrong():
    for _ in range(2):
        print(read(launch("wrong", buffer(np.ones(16, np.float32))), np.float32)[5])


def images():
    pixels = np.arange(2 * 5 * 4, dtype=np.uint8) * 6
    layout = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNORM_INT8), (5, 2)
    source, result = (
        cl.create_image(context, cl.mem_flags.COPY_HOST_PTR, *layout, hostbuf=pixels) for _ in "ab"
    )
    sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.LINEAR)
    cl.Kernel(program, "filter")(queue, (4,), None, source, sampler, result, None)
    queue.finish()
    # This one gets the buffer that stood for the first, with its pixels still in it.
    blank = cl.create_image(context, cl.mem_flags.READ_WRITE, *layout)
    cl.Kernel(program, "filter")(queue, (4,), None, source, sampler, blank, buffer(np.float32([2])))


def undefined():
    for name in UNDEFINED.split():
        launch(name)


def gated():
    gate = cl.UserEvent(context)
    memory = launch("add", wait_for=[gate])
    gate.set_status(cl.command_execution_status.COMPLETE)
    print(read(memory)[1])


def threads():
    unordered = cl.CommandQueue(context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
    shared = buffer(np.zeros(16, np.uint32))
    jobs = [("add", shared), ("add", shared), ("add", shared), ("doubles", None, unordered)]
    workers = [threading.Thread(target=launch, args=job) for job in jobs]
    for step in (threading.Thread.start, threading.Thread.join):
        for worker in workers:
            step(worker)
    print(read(shared)[1])


def binary():
    loaded = cl.Program(context, context.devices, program.binaries).build()
    cl.Kernel(loaded, "add")(queue, (1,), None, buffer(np.zeros(1, np.uint32)))


def fail():
    sys.exit(7)


def die():
    os.kill(os.getpid(), signal.SIGKILL)


for scene in sys.argv[1:]:
    globals()[scene]()
    queue.finish()
    sys.stdout.flush()
