"""What clvk makes of OpenCL's images and samplers in Vulkan (its src/image_format.cpp and memory.cpp)."""

from clfixer.replay.images import STORED_AS, DataType, ImageLayout, ImageType, Order, Sampler
from clfixer.replay.launch import CannotRun

VIEW_TYPES = {
    ImageType.IMAGE1D: "1D",
    ImageType.IMAGE1D_ARRAY: "1D_ARRAY",
    ImageType.IMAGE2D: "2D",
    ImageType.IMAGE2D_ARRAY: "2D_ARRAY",
    ImageType.IMAGE3D: "3D",
}
SWIZZLES = {Order.LUMINANCE: "RRRA", Order.INTENSITY: "RRRR"}
"""For reading. Other orders need none."""

_ORDERS = (Order.R, Order.RG, Order.RGB, Order.RGBA, Order.BGRA, *SWIZZLES)
_NUMBERS = {"SNORM": "SNORM", "UNORM": "UNORM", "SIGNED": "SINT", "UNSIGNED": "UINT"}


def format_name(layout: ImageLayout) -> str:
    if (layout.order, layout.data_type) == (Order.RGB, DataType.UNORM_SHORT_565):
        return "R5G6B5_UNORM_PACK16"
    bits = 8 * int(STORED_AS[layout.data_type][1])
    is_plain = layout.data_type.name.endswith((f"INT{bits}", "FLOAT"))
    if layout.order not in _ORDERS or not is_plain or (layout.order == Order.BGRA and bits > 8):
        raise CannotRun(f"clvk has no images of {layout.format_name}")
    channels = "R" if layout.order in SWIZZLES else layout.channels
    numbers = _NUMBERS.get(layout.data_type.name.partition("_")[0], "SFLOAT")
    return "".join(f"{channel}{bits}" for channel in channels) + f"_{numbers}"


def address_mode_name(sampler: Sampler) -> str:
    if sampler.addressing in ("NONE", "CLAMP_TO_EDGE"):
        return "CLAMP_TO_EDGE"
    return sampler.addressing if sampler.normalized and sampler.addressing != "CLAMP" else "CLAMP_TO_BORDER"
