"""`clfixer.hook` fixes what pyopencl builds, and what native libraries in the process build.

Run it with `python examples/hook_pyopencl.py DUMP_FOLDER`. Needs pyopencl and clFFT.
"""

import ctypes
import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays

import clfixer

SOURCE = """
kernel void digits(global uint *x) {
    uint me = x[get_global_id(0)] % 25u;
    x[get_global_id(0)] = me / 5u;
}
"""

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)


def clfft(signal: np.ndarray) -> np.ndarray:
    """A forward transform in place, through clFFT's C interface."""
    library = ctypes.CDLL("libclFFT.so.2")
    data = arrays.to_device(queue, signal)
    plan, length = ctypes.c_size_t(), ctypes.c_size_t(len(signal))
    queues, buffers = (ctypes.byref(ctypes.c_void_p(each.int_ptr)) for each in (queue, data.data))
    library.clfftSetup(None)
    library.clfftCreateDefaultPlan(
        ctypes.byref(plan), ctypes.c_void_p(context.int_ptr), 1, ctypes.byref(length)
    )
    status = library.clfftEnqueueTransform(plan, -1, 1, queues, 0, None, None, buffers, None, None)
    assert status == 0, status
    spectrum = data.get()
    library.clfftTeardown()
    return spectrum


# Leave `target` out to fix for the device itself.
with clfixer.hook(target="clvk-v3d", dump=sys.argv[1]):
    numbers = np.arange(125, dtype=np.uint32)
    on_device = arrays.to_device(queue, numbers)
    cl.Program(context, SOURCE).build().digits(queue, numbers.shape, None, on_device.data)
    print("pyopencl:", "right" if np.array_equal(on_device.get(), numbers % 25 // 5) else "wrong")

    signal = np.sin(numbers).astype(np.complex64)
    print("clFFT:", "right" if np.allclose(clfft(signal), np.fft.fft(signal), atol=1e-3) else "wrong")
