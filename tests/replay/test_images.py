"""Images and samplers on both sides of a replay, on a target that writes images itself."""

import numpy as np
import pytest

from clfixer import replay
from clfixer.frontend.program import Program
from clfixer.replay.comparison import image_difference
from clfixer.replay.images import ImageLayout, Sampler
from clfixer.replay.pixels import as_rgba, from_rgba
from clfixer.replay.signature import Takes, signatures
from clfixer.replay.verdict import Outcome
from clfixer.targets import load_target

TYPES = {
    "IMAGE1D": ((5,), "x"),
    "IMAGE1D_BUFFER": ((5,), "x"),
    "IMAGE1D_ARRAY": ((3, 5), "(int2)(x, y)"),
    "IMAGE2D": ((3, 5), "(int2)(x, y)"),
    "IMAGE2D_ARRAY": ((2, 3, 5), "(int4)(x, y, z, 0)"),
    "IMAGE3D": ((2, 3, 5), "(int4)(x, y, z, 0)"),
}


def noise(*shape):
    return np.random.default_rng(0).integers(1, 128, shape, np.uint8)


def compare(source, *arguments, fixed=None):
    return replay.compare(source, fixed or source, "k", *arguments, target="clvk")


def test_every_type_of_image_is_read_and_written():
    parameters = [
        f"read_only {t.lower()}_t in{n}, write_only {t.lower()}_t out{n}" for n, t in enumerate(TYPES)
    ]
    copies = [
        f"write_imageui(out{n}, {at}, read_imageui(in{n}, {at}).wzyx);"
        for n, (_, at) in enumerate(TYPES.values())
    ]
    source = f"""#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
    kernel void k({", ".join(parameters)}) {{
        for (int z = 0; z < 2; z++) for (int y = 0; y < 3; y++)
            for (int x = 0; x < 4; x++) {{ {"".join(copies)} }}
    }}"""
    images = [
        replay.Image(pixels, "RGBA", "UNSIGNED_INT8", type)
        for type, (shape, _) in TYPES.items()
        for pixels in (noise(*shape, 4), np.full((*shape, 4), 200, np.uint8))
    ]
    verdict = compare(source, images, 1)
    assert verdict.matches, verdict.reason
    for (shape, _), result in zip(TYPES.values(), verdict.actual[1::2], strict=True):
        wanted = noise(*shape, 4)[..., ::-1]
        wanted[..., 4, :] = 200
        assert result == wanted.tobytes()


def test_formats_that_the_reference_lacks_are_replayed_as_rgba():
    source = """kernel void k(read_only image2d_t a, read_only image2d_t b, read_only image2d_t c,
                              write_only image2d_t out, global float4 *seen) {
        int2 at = (int2)(get_global_id(0), 0);
        write_imagef(out, at, read_imagef(a, at).yxzw);
        seen[at.x] = read_imagef(a, at) + 2 * read_imagef(b, at) + 4 * read_imagef(c, at);
    }"""
    pairs = noise(1, 3, 2)
    images = [
        replay.Image(pairs, "RG", "UNORM_INT8"),
        replay.Image(noise(1, 3), "LUMINANCE", "SNORM_INT8"),
        replay.Image(noise(1, 3).astype(np.float16), "INTENSITY", "HALF_FLOAT"),
        replay.Image(pairs * 0, "RG", "UNORM_INT8"),
    ]
    verdict = compare(source, [*images, np.zeros(12, np.float32)], 3)
    assert verdict.matches, verdict.reason
    assert verdict.expected[3] == pairs[..., ::-1].tobytes()


SAMPLING = """
constant sampler_t repeating = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
kernel void k(read_only image2d_t flat, read_only image3d_t deep, sampler_t given, global float4 *out) {
    float x = get_global_id(0) * 0.93f - 1.27f;
    global float4 *own = out + 3 * get_global_id(0);
    own[0] = read_imagef(flat, repeating, (float2)(x, 0.4f));
    own[1] = read_imagef(deep, given, (float4)(x, 1.3f, 0.7f, 0));
    own[2] = (float4)(get_image_channel_order(flat) - CLK_R,
                      get_image_channel_data_type(deep) - CLK_SNORM_INT8,
                      get_image_width(flat), get_image_depth(deep));
}"""


def sampled(sampler, fixed=None):
    flat = replay.Image(noise(3, 5, 4), "BGRA", "UNORM_INT8")
    deep = replay.Image(noise(2, 3, 5, 4).astype(np.float32), "RGBA", "FLOAT", "IMAGE3D")
    return compare(SAMPLING, [flat, deep, sampler, np.zeros(8 * 12, np.float32)], 8, fixed=fixed)


@pytest.mark.parametrize("sampler", [Sampler(False, "CLAMP", "LINEAR"), Sampler(True, "MIRRORED_REPEAT")])
def test_samplers_and_queries_reach_the_kernel(sampler):
    verdict = sampled(sampler)
    assert verdict.matches, verdict.reason
    assert np.frombuffer(verdict.actual[2], np.float32)[-4:].tolist() == [6, 14, 5, 2]


def test_another_sampler_differs():
    assert sampled(Sampler(), SAMPLING.replace("ADDRESS_REPEAT", "ADDRESS_CLAMP")).outcome is Outcome.DIFFERS


def test_the_source_says_what_each_argument_is_and_which_samplers_a_kernel_uses():
    source = (
        SAMPLING
        + """typedef sampler_t S; struct Gaps { char c; int i; };
    kernel void other(S s, local int tile[], constant struct Gaps gaps[], int n,
                      image2d_t in, global int *out) {
        *out = read_imagef(in, CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP, (float2)0).x;
    }"""
    )
    found = signatures(Program(source.encode()), load_target("clvk"))
    assert found["k"].samplers == {Sampler(True, "REPEAT")}
    assert found["other"].samplers == {Sampler(False, "CLAMP", "LINEAR")}
    takes = [each.takes for each in found["other"].parameters]
    assert takes == [Takes.SAMPLER, Takes.LOCAL, Takes.BUFFER, Takes.VALUE, Takes.IMAGE, Takes.BUFFER]
    assert found["other"].parameters[2].mask == b"\xff\0\0\0\xff\xff\xff\xff"
    assert (found["k"].rounds_floats, found["other"].rounds_floats) == (False, True)


@pytest.mark.parametrize(
    ("order", "data_type", "expected", "actual", "complaint"),
    [
        ("R", "UNORM_INT8", np.uint8([0, 9]), np.uint8([1, 8]), None),
        (
            "R",
            "UNORM_INT8",
            np.uint8([0, 9]),
            np.uint8([0, 11]),
            "1 of 2 pixels, by up to 2; at (1, 0) it holds (11)",
        ),
        ("R", "UNORM_INT8", np.uint8([0, 9]), np.uint8([255, 9]), "by up to 255"),
        ("R", "UNSIGNED_INT8", np.uint8([0, 9]), np.uint8([1, 9]), "at (0, 0) it holds (1), not (0)"),
        ("R", "HALF_FLOAT", np.float16([1, 2]), np.float16([1.001, 2]), None),
        ("R", "FLOAT", np.float32([1, 2]), np.float32([1.001, 2]), "by up to 0.001"),
        ("RGB", "UNORM_SHORT_565", np.uint16([0, 0]), np.uint16([1 << 11 | 1 << 5, 0]), None),
        ("RGB", "UNORM_SHORT_565", np.uint16([0, 0]), np.uint16([0, 2 << 5]), "holds (0, 2, 0)"),
    ],
)
def test_pixels_are_compared_by_their_format(order, data_type, expected, actual, complaint):
    layout = ImageLayout.named("IMAGE2D", order, data_type, (2, 1, 1))
    found = image_difference(layout, bytes(layout.size), expected.tobytes(), actual.tobytes())
    assert complaint in found.text if complaint else found is None


@pytest.mark.parametrize(
    ("order", "data_type", "pixel", "rgba"),
    [
        ("RA", "SNORM_INT8", np.int8([3, 4]), np.int8([3, 0, 0, 4])),
        ("ABGR", "UNSIGNED_INT8", np.uint8([1, 2, 3, 4]), np.uint8([4, 3, 2, 1])),
        ("RG", "UNORM_INT16", np.uint16([1, 2]), np.uint16([1, 2, 0, 65535])),
        ("RGB", "UNORM_SHORT_565", np.uint16([31 << 11 | 21 << 5]), np.float32([1, 1 / 3, 0, 1])),
    ],
)
def test_a_pixel_goes_to_rgba_and_back(order, data_type, pixel, rgba):
    layout = ImageLayout.named("IMAGE1D", order, data_type, (1, 1, 1))
    assert as_rgba(layout, pixel.tobytes())[1] == rgba.tobytes()
    assert from_rgba(layout, rgba.tobytes()) == pixel.tobytes()


@pytest.mark.parametrize("options", ["", "-cl-std=CL1.1", "-cl-std=CL2.0", "-cl-std=CL3.0"])
def test_the_reference_drops_a_write_outside_an_image(options):
    source = """kernel void k(write_only image2d_t out) {
        write_imageui(out, (int2)(1, 0), 1);
        write_imageui(out, (int2)(2, 0), 2);
    }"""
    image = replay.Image(np.zeros((2, 2), np.uint8), "R", "UNSIGNED_INT8")
    fixed = "kernel void k(write_only image2d_t out) { write_imageui(out, (int2)(1, 0), 1); }"
    verdict = replay.compare(source, fixed, "k", [image], 1, options=options, target="clvk")
    assert verdict.matches, verdict.reason


@pytest.mark.parametrize(
    ("expected", "step", "differs"),
    [(np.arange(64), 1, True), (np.arange(64), np.arange(64) % 2, False), (np.full(64, 127), 1, False)],
)
def test_a_step_is_rounding_unless_a_whole_varied_channel_is_off(expected, step, differs):
    layout = ImageLayout.named("IMAGE2D", "R", "UNORM_INT8", (64, 1, 1))
    wanted, found = (each.astype(np.uint8).tobytes() for each in (expected, expected + step))
    assert (image_difference(layout, bytes(64), wanted, found) is not None) == differs
