"""Replaces each `write_only` image with a buffer of its pixels and a `uint4` with its size and format.

The kernel converts and stores the pixels itself, with `helpers/images.cl`. The host must fill the buffer from
the image and copy it back, so this runs only if the plan allows new arguments.
"""

from clfixer.frontend import TypeKind
from clfixer.lowering import REPACK_KERNEL
from clfixer.lowering.ir import build, features
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.features import Feature
from clfixer.lowering.ir.nodes import Code, Function, Unsupported, Variable
from clfixer.lowering.ir.types import FLOAT, INT, UINT, VOID, Type, pointer, vector
from clfixer.lowering.rewriter import Pass

_INT4, _UINT4, _FLOAT4 = (vector(each, 4) for each in (INT, UINT, FLOAT))
SHAPE = _UINT4
_ENCODERS = {
    "write_imagef": ("clfixer_float_pixel", _FLOAT4),
    "write_imageh": ("clfixer_float_pixel", _FLOAT4),
    "write_imagei": ("clfixer_int_pixel", _INT4),
    "write_imageui": ("clfixer_uint_pixel", _UINT4),
}
_SIZE_LANES = {"get_image_width": 0, "get_image_height": 1, "get_image_depth": 2}
_FORMAT_SHIFTS = {"get_image_channel_data_type": 0, "get_image_channel_order": 8}
_FORMAT_BASE = 0x1000
"""The shape holds the low bytes of OpenCL's numbers for orders and data types."""


def is_written_image(type: Type) -> bool:
    return type.kind == TypeKind.OTHER and type.name.startswith("__write_only ")


WRITTEN_IMAGE = Feature(
    "written image",
    lambda contents: any(map(is_written_image, contents.types)),
    lambda target: target.image_writes,
)


class ImageWrites(Pass):
    needs_any = (WRITTEN_IMAGE,)
    # `memory` must not see the new buffers, which only helpers index.
    needs_absent = (*features.UNPREPARED, *features.COMPUTED_POINTERS)
    is_module_wide = True

    def run(self, functions: list[Function]) -> None:
        self._replaced: dict[Variable, tuple[Code, Code]] = {}
        if self.plan.new_arguments:
            self.module.helper_kernels.add(REPACK_KERNEL)
            super().run(functions)

    def enter(self, function: Function) -> None:
        for index, image in enumerate(tuple(function.parameters)):
            if not is_written_image(image.type):
                continue
            pixels = Variable(image.name, pointer(UINT, "global"))
            shape = Variable(f"{image.name}_shape", SHAPE)
            self._replaced[image] = ir.Name(pixels), ir.Name(shape)
            function.parameters[index] = pixels
            if function.is_kernel:
                self.module.add_argument(function, index, shape)
            else:
                function.parameters.append(shape)
                # A pointer that crosses a call needs variable pointers.
                function.inline_always()

    def visit(self, code: Code) -> Code:
        if is_written_image(code.type):
            raise Unsupported("this use of a `write_only` image")
        if not isinstance(code, ir.Call) or not any(is_written_image(each.type) for each in code.children):
            return self.descend(code)
        arguments, shapes = [], []
        for each in code.children:
            pixels, *shape = self._parts(each) if is_written_image(each.type) else [self.visit(each)]
            arguments.append(pixels)
            shapes += shape
        if isinstance(code, ir.BuiltinCall):
            return _builtin(code, arguments, shapes[0]).but(line=code.line)
        return code.but(children=arguments + shapes)

    def _parts(self, image: Code) -> tuple[Code, Code]:
        while isinstance(image, ir.Conversion):
            image = image.operand
        if not isinstance(image, ir.Name) or image.variable not in self._replaced:
            raise Unsupported("this use of a `write_only` image")
        return self._replaced[image.variable]


def _builtin(call: ir.BuiltinCall, arguments: list[Code], shape: Code) -> Code:
    name, image = call.name, call.operand.type.name
    if name in _ENCODERS and len(arguments) == 3:
        (pixels, place, colour), (encoder, type) = arguments, _ENCODERS[name]
        pixel = build.call(encoder, _UINT4, build.convert(colour, type), build.swizzle(shape, [3]))
        return build.call("clfixer_store_pixel", VOID, pixels, shape, _as_int4(place), pixel)
    if name in _FORMAT_SHIFTS:
        low_byte = build.binary(
            build.binary(build.swizzle(shape, [3]), ">>", _FORMAT_SHIFTS[name]), "&", 0xFF
        )
        return build.convert(build.binary(low_byte, "|", _FORMAT_BASE), call.type)
    if name == "get_image_dim":
        sizes = build.convert(
            build.swizzle(shape, range(min(call.type.count, 3))), vector(INT, min(call.type.count, 3))
        )
        return sizes if call.type.count == 2 else _as_int4(sizes)
    lane = _SIZE_LANES.get(name, (1 if "image1d" in image else 2) if name == "get_image_array_size" else None)
    if lane is None:
        raise Unsupported(f"this form of `{name}`")
    return build.convert(build.swizzle(shape, [lane]), call.type)


def _as_int4(code: Code) -> Code:
    """With zeros in the lanes that it lacks."""
    return build.join(_INT4, [code, *[build.number(0)] * (4 - code.type.count)])
