"""Writes to images and prints what comes of it, which must not depend on the hook: `images.py SCENE`."""

import hashlib
import sys
import threading
import time
from contextlib import suppress

import numpy as np
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
flags, types, orders, channels = cl.mem_flags, cl.mem_object_type, cl.channel_order, cl.channel_type
BYTE = cl.ImageFormat(orders.R, channels.UNSIGNED_INT8)
WIDTH, HEIGHT = 13, 6
"""So that rows of bytes share words, and the last word is not full."""


def kernels(source):
    return {each.function_name: each for each in cl.Program(context, source).build().all_kernels()}


def buffer(data, extra=0):
    return cl.Buffer(context, flags.COPY_HOST_PTR | extra, hostbuf=data)


def image_of(type, format, region, access=flags.READ_WRITE, hostbuf=None, buffer=None):
    description = cl.ImageDescriptor()
    description.image_type, description.buffer = type, buffer
    description.shape = (region[0], 1, region[1]) if type == types.IMAGE1D_ARRAY else region
    description.pitches, description.num_mip_levels, description.num_samples = (0, 0), 0, 0
    image = cl.Image.__new__(cl.Image)
    # The public ways make every array of 1-D images with one layer.
    cl.Image._custom_init(image, context, access, format, description, hostbuf)
    return image


def byte_image(**rest):
    return image_of(types.IMAGE2D, BYTE, (WIDTH, HEIGHT), **rest)


def read(image, region=(WIDTH, HEIGHT, 1), on=queue):
    data = np.zeros(np.prod(region) * image.element_size, np.uint8)
    cl._enqueue_read_image(on, image, (0, 0, 0), region, data)
    return data


def write(image, data, region=(WIDTH, HEIGHT, 1), on=queue):
    # `enqueue_copy` does not know every type of image.
    return cl._enqueue_write_image(on, image, (0, 0, 0), region, data)


def noise(size):
    return np.random.default_rng(size).integers(0, 256, size, dtype=np.uint8)


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


def formats():
    """Every format of the device. Each third pixel is left as it was."""
    source = """kernel void NAME(write_only image2d_t out, global const TYPE4 *in) {
        int x = get_global_id(0), y = get_global_id(1), at = y * get_image_width(out) + x;
        if (at % 3) write_imageNAME(out, (int2)(x, y), in[at]);
    }"""
    kinds = {"f": "float", "i": "int", "ui": "uint"}
    writers = kernels("".join(source.replace("NAME", name).replace("TYPE", kinds[name]) for name in kinds))
    random, count = np.random.default_rng(0), 4 * WIDTH * HEIGHT
    floats = random.uniform(-1, 1.25, count).astype(np.float32)
    # Halves hold these exactly, since drivers may round to even or to zero.
    floats = floats.astype(np.float16).astype(np.float32)
    floats[4:12] = 0, 1, -1, 0.5, 2**-14, np.inf, 1024, 0.25
    integers = (random.integers(-(2**31), 2**31, count) >> random.integers(0, 32, count)).astype(np.int32)
    listed = cl.get_supported_image_formats(context, flags.WRITE_ONLY, types.IMAGE2D)
    for format in sorted(listed, key=lambda each: (each.channel_order, each.channel_data_type)):
        name = channels.to_string(format.channel_data_type)
        kind = "ui" if name.startswith("UNSIGNED") else "i" if name.startswith("SIGNED") else "f"
        image = image_of(types.IMAGE2D, format, (WIDTH, HEIGHT))
        write(image, noise(WIDTH * HEIGHT * image.element_size))
        writers[kind](queue, (WIDTH, HEIGHT), None, image, buffer(floats if kind == "f" else integers))
        print(hex(format.channel_order), name, read(image).tobytes().hex())


def shapes():
    """Each type of image, through a helper, with its queries."""
    source = """#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
    void put_NAME(int value, write_only NAME_t out, int4 at) { write_imageui(out, at.LANES, (uint4)(value)); }
    kernel void NAME(global int4 *said, write_only NAME_t out) {
        int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
        at.xyz -= 1;
        int4 used = (int4)(0);
        used.LANES = at.LANES;
        if (at.x != 2 && all(at == used)) put_NAME(at.x + 16 * at.y + 100 * at.z, out, at);
        said[0].xy = (int2)(get_image_channel_order(out), get_image_channel_data_type(out));
        said[0].z = get_image_width(out);
        said[1] = (int4)(SIZES);
    }"""
    cases = {
        "image1d": ((13, 1, 1), "x", "0"),
        "image1d_buffer": ((13, 1, 1), "x", "0"),
        "image1d_array": ((13, 3, 1), "xy", "(int)get_image_array_size(out)"),
        "image2d": ((13, 3, 1), "xy", "get_image_dim(out), get_image_height(out), 0"),
        "image2d_array": ((13, 3, 2), "xyzw", "get_image_dim(out), (int)get_image_array_size(out), 0"),
        "image3d": ((13, 3, 2), "xyzw", "get_image_dim(out) + get_image_depth(out)"),
    }
    texts = (
        source.replace("NAME", name).replace("LANES", each[1]).replace("SIZES", each[2])
        for name, each in cases.items()
    )
    made = kernels("\n".join(texts))
    for name, (region, _, _) in cases.items():
        type, size = getattr(types, name.upper()), int(np.prod(region))
        backing = {"buffer": buffer(noise(size))} if type == types.IMAGE1D_BUFFER else {}
        image, said = image_of(type, BYTE, region, **backing), np.zeros(8, np.int32)
        if not backing:
            write(image, noise(size), region)
        # Some of the writes miss the image.
        made[name](queue, (16, 5, 4), None, answers := buffer(said), image)
        cl.enqueue_copy(queue, said, answers)
        z, y, x = np.indices(region[::-1])
        wanted = np.where(x == 2, noise(size).reshape(x.shape), x + 16 * y + 100 * z)
        print(name, *said[:3], *said[4:], (read(image, region) == wanted.ravel()).all())


ROW = """kernel void row(write_only image2d_t out, int y, uint value) {
    write_imageui(out, (int2)(get_global_id(0), y), (uint4)(value));
}
kernel void two(write_only image2d_t one, read_only image2d_t in, write_only image2d_t other) {
    int x = get_global_id(0);
    write_imageui(one, (int2)(x, 0), read_imageui(in, (int2)(x, 5)));
    write_imageui(other, (int2)(x, 1), (uint4)(77));
}
kernel void slow(write_only image2d_t out, uint value) {
    for (int i = 0; i < 20000000; i++) value = value * value + i;
    write_imageui(out, (int2)(0), (uint4)(value & 0xff));
}"""


def row_writer(kernel):
    def launch(image, y, value, on=queue, **rest):
        return kernel(on, (WIDTH,), None, image, np.int32(y), np.uint32(value), **rest)

    return launch


def writers():
    """What else writes to an image between two launches must survive the second."""
    made = kernels(ROW)
    row, data, whole = row_writer(made["row"]), noise(WIDTH * HEIGHT), {"region": (WIDTH, HEIGHT)}
    source = byte_image()
    write(source, data)

    def by_map(image):
        mapped = cl.enqueue_map_image(
            queue, image, cl.map_flags.WRITE, (0, 0), (WIDTH, 1), (WIDTH,), np.uint8
        )[0]
        mapped[:] = 42
        mapped.base.release(queue)

    ways = {
        "nothing": lambda image: None,
        "write": lambda image: write(image, data),
        "fill": lambda image: cl.enqueue_fill_image(
            queue, image, np.full(4, 9, np.uint32), (0, 0), (WIDTH, 4)
        ),
        "copy": lambda image: cl.enqueue_copy(
            queue, image, source, src_origin=(0, 0), dest_origin=(0, 0), **whole
        ),
        "buffer": lambda image: cl.enqueue_copy(queue, image, buffer(data), offset=0, origin=(0, 0), **whole),
        "map": by_map,
        "as two arguments": lambda image: made["two"](queue, (WIDTH,), None, image, source, image),
        "beside another": lambda image: made["two"](queue, (WIDTH,), None, byte_image(), source, image),
    }
    for name, way in ways.items():
        image = byte_image()
        for y in range(HEIGHT):
            row(image, y, y + 1)
        way(image)
        row(image, 2, 200)
        print(name, digest(read(image)))
    for extra in flags.COPY_HOST_PTR, flags.USE_HOST_PTR:
        image = byte_image(access=flags.WRITE_ONLY | extra, hostbuf=data.copy())
        row(image, 2, 200)
        print(extra, digest(read(image)))


def events():
    row, image, state = row_writer(kernels(ROW)["row"]), byte_image(), cl.command_execution_status
    gate, seen = cl.UserEvent(context), []
    event = row(image, 0, 1, wait_for=[gate])
    event.set_callback(state.COMPLETE, seen.append)
    queue.flush()
    print(cl.command_type.to_string(event.command_type), event.command_execution_status > state.COMPLETE)
    with suppress(cl.Error):
        print("too early", event.profile.start)
    # This is enqueued later and runs first.
    other = cl.CommandQueue(context)
    write(image, noise(WIDTH * HEIGHT), on=other)
    row(image, 1, 2, on=other).wait()
    gate.set_status(state.COMPLETE)
    event.wait()
    print(digest(read(image, on=other)), event.command_queue == queue)
    times = event.profile
    print(0 < times.queued <= times.submit <= times.start <= times.end)
    while not seen:
        time.sleep(0.01)
    print(seen)


def cancelled():
    """A user event that fails cancels the launches that wait for it, and later ones see the old pixels."""
    row, image, gate = row_writer(kernels(ROW)["row"]), byte_image(), cl.UserEvent(context)
    write(image, noise(WIDTH * HEIGHT))
    event = row(image, 0, 1, on=cl.CommandQueue(context), wait_for=[gate])
    gate.set_status(-1)
    row(image, 1, 2)
    print(digest(read(image)), event.command_execution_status < 0)


def unordered():
    """Launches and transfers that write different rows of one image, with no order among them."""
    program = cl.Program(context, ROW).build()
    can_reorder = (
        context.devices[0].queue_properties & cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE
    )
    loose, image = cl.CommandQueue(context, properties=can_reorder), byte_image()
    row = row_writer(cl.Kernel(program, "row"))
    for is_gated in False, True:
        gates = [cl.UserEvent(context)] if is_gated else []
        launched = [row(image, y, y + 10 * is_gated, on=loose, wait_for=gates) for y in range(HEIGHT)]
        for gate in gates:
            gate.set_status(cl.command_execution_status.COMPLETE)
        cl.wait_for_events(launched)
        print(read(image)[::WIDTH])

    source, part = byte_image(), {"region": (WIDTH, 1)}
    write(source, data := noise(WIDTH * HEIGHT))
    pixels = buffer(data)
    cl.Kernel(program, "slow")(loose, (1,), None, image, np.uint32(3))
    loose.flush()
    cl.enqueue_fill_image(loose, image, np.full(4, 9, np.uint32), (0, 1), **part)
    cl.enqueue_copy(loose, image, source, src_origin=(0, 2), dest_origin=(0, 2), **part)
    cl.enqueue_copy(loose, image, pixels, offset=WIDTH, origin=(0, 3), **part)
    cl.enqueue_copy(loose, image, data, origin=(0, 4), **part)
    loose.finish()
    print(read(image)[::WIDTH])

    def keep_writing(y, row, on):
        for value in range(40):
            row(image, y, value + y, on=on)
        on.finish()

    for queues in [queue] * HEIGHT, [cl.CommandQueue(context) for _ in range(HEIGHT)]:
        rows = [row_writer(cl.Kernel(program, "row")) for _ in queues]
        threads = [
            threading.Thread(target=keep_writing, args=each)
            for each in zip(range(HEIGHT), rows, queues, strict=True)
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        print(read(image)[::WIDTH])


def large():
    """More images than there is room to keep shadows for, so that they take each other's."""
    row, side = row_writer(kernels(ROW)["row"]), 2048
    format = cl.ImageFormat(orders.RGBA, channels.UNSIGNED_INT16)
    images = [image_of(types.IMAGE2D, format, (side, side)) for _ in range(3)]
    for y in range(2):
        for number, image in enumerate(images):
            row(image, y, 10 * number + y)
    print([read(image, (1, 2, 1))[::8].tolist() for image in images])


if __name__ == "__main__":
    for scene in sys.argv[1:]:
        globals()[scene]()
