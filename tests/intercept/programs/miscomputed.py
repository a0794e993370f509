"""Launches kernels that are wrong beside something that may rightly vary: `miscomputed.py FAULT`.

With a FAULT of 0 they are right. The branch for `VULKAN` plays another device, as in compared.py.
"""

import sys

import numpy as np
import pyopencl as cl

SOURCE = """
#ifdef VULKAN
#define DEVICE(here, elsewhere) (here)
#else
#define DEVICE(here, elsewhere) (elsewhere)
#endif
#define ID get_global_id(0)
#define WRONG(where) DEVICE(fault && (where), 0)
#define KERNEL(name, In, Out) kernel void name(global In *in, global Out *out, int fault)

KERNEL(beside_race, float, uint) { out[0] = DEVICE(7, ID); if (ID) out[ID] = ID + 5 * WRONG(ID == 9); }
KERNEL(beside_races, float, uint) { out[ID / 2] = DEVICE(ID ^ ID / 2 % 2, ID); out[200] = 3 + WRONG(1); }
KERNEL(beside_stale, float, uint) {
    local uint tile[64];
    out[ID] = ID % 2 ? DEVICE(99, tile[ID % 64]) : ID + WRONG(ID % 4 == 2);
}
KERNEL(beside_atomic, float, uint) { atomic_inc(out + 255); if (ID < 200) out[ID ^ WRONG(1)] = ID; }
KERNEL(appended, float, float) {
    uint at = atomic_inc((global uint *)in + 300);
    out[DEVICE(at ^ 5, at)] = in[ID] * (1 + 0.01f * WRONG(ID == 9));
}
KERNEL(cancelling, float, float) {
    float gap = in[ID] - in[ID + 1] + DEVICE(1e-7f, 0);
    out[ID] = (WRONG(ID == 9) ? 1.001f : 1) * (ID % 2 ? 1 / gap : in[ID]);
}
KERNEL(atomic_sum, float, float) {
    global uint *sum = (global uint *)out;
    float term = (ID % 2 ? 1e3f : -1e3f) * in[ID / 2] + 0.1f + 0.05f * WRONG(1);
    uint old;
    do old = *(volatile global uint *)sum;
    while (atomic_cmpxchg(sum, old, as_uint(as_float(old) + term)) != old);
}
KERNEL(beside_native, float, float) {
    out[ID] = ID % 2 ? native_sin(ID * 3.1415927f) + DEVICE(3e-4f, 0) : WRONG(ID == 8) ? -1e-4f : 1e-4f;
}
KERNEL(from_bytes, uchar, float) { out[ID] = in[ID] * 0.5f + WRONG(ID % 16 == 3); }
KERNEL(saturated, float, uchar) { out[ID] = WRONG(ID == 9) ? 0 : convert_uchar_sat(in[ID] * 300); }
KERNEL(neighbour, float, uchar) { if (ID < 96 + WRONG(1)) out[ID] = 200; }
KERNEL(narrow, float, uint) { out[ID] = DEVICE((uint)ID - 300, ID - 300) % 7 + 9 * WRONG(ID == 9); }
"""

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue, another = cl.CommandQueue(context), cl.CommandQueue(context)
inputs = np.append(np.random.default_rng(0).uniform(1, 2, 300), 0).astype(np.float32)
for kernel in cl.Program(context, SOURCE).build().all_kernels():
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data) for data in (inputs, 0 * inputs)]
    kernel(queue, (256,), (64,), *buffers, np.int32(sys.argv[1]))
queue.finish()
