"""A kernel generator in Python whose bake function fixes what it generates. Needs pyopencl."""

import numpy as np
import pyopencl as cl
import pyopencl.array as arrays

import clfixer

SOURCE = """
kernel void digits(global uint *x) {
    uint me = x[get_global_id(0)] % (RADIX * RADIX);
    x[get_global_id(0)] = me / RADIX;
}
"""


def bake(context: cl.Context, radix: int) -> cl.Kernel:
    options = f"-DRADIX={radix}u"
    result = clfixer.fix(SOURCE, options=options, target="clvk-v3d")
    for finding in result.fixed:
        print(f"fixed line {finding.line}: {finding.rule}")
    for finding in result.findings:
        print(f"left at line {finding.line}: {finding.message}")
    return cl.Kernel(cl.Program(context, result.source).build(options), "digits")


context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
numbers = np.arange(100, dtype=np.uint32)
on_device = arrays.to_device(queue, numbers)
bake(context, 5)(queue, numbers.shape, None, on_device.data)
print("right" if np.array_equal(on_device.get(), numbers % 25 // 5) else "wrong")
