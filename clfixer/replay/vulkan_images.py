"""Makes the images and samplers of one dispatch. Pixels come from a buffer, and go back to it."""

from collections.abc import Callable
from typing import Any

import vulkan as vk

from clfixer.replay.dispatch import Descriptor
from clfixer.replay.images import ImageLayout, Sampler
from clfixer.replay.launch import CannotRun, Image
from clfixer.replay.vulkan_formats import SWIZZLES, VIEW_TYPES, address_mode_name, format_name

_GENERAL = vk.VK_IMAGE_LAYOUT_GENERAL
_COLOUR = vk.VK_IMAGE_ASPECT_COLOR_BIT
_ALL_LAYERS = vk.VkImageSubresourceRange(_COLOUR, 0, 1, 0, 0xFFFFFFFF)
_ANY_ACCESS = vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT
_ANY_STAGE = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT


class Images:
    def __init__(
        self, physical: Any, create: Callable[..., Any], allocate: Callable[[Any], None], commands: Any
    ) -> None:
        self._physical, self._create, self._allocate, self._commands = physical, create, allocate, commands
        self._written: list[tuple[Any, Any, ImageLayout]] = []

    def sampler(self, sampler: Sampler) -> Any:
        filter = getattr(vk, f"VK_FILTER_{sampler.filter}")
        mode = getattr(vk, f"VK_SAMPLER_ADDRESS_MODE_{address_mode_name(sampler)}")
        return self._create(
            "Sampler",
            magFilter=filter,
            minFilter=filter,
            **{f"addressMode{axis}": mode for axis in "UVW"},
            borderColor=vk.VK_BORDER_COLOR_INT_TRANSPARENT_BLACK,
            unnormalizedCoordinates=not sampler.normalized,
        )

    def texel_view(self, image: Image, kind: Descriptor, buffer: Any) -> Any:
        format = self._format(image.layout, kind, "bufferFeatures")
        return self._create("BufferView", buffer=buffer, format=format, range=image.layout.size)

    def view(self, image: Image, kind: Descriptor, buffer: Any) -> Any:
        """Of a new image, which the commands fill from `buffer`."""
        layout, is_written = image.layout, kind is Descriptor.STORAGE_IMAGE
        format, copy = self._format(layout, kind, "optimalTilingFeatures"), _whole(layout)
        usage = vk.VK_IMAGE_USAGE_STORAGE_BIT if is_written else vk.VK_IMAGE_USAGE_SAMPLED_BIT
        made = self._create(
            "Image",
            imageType=getattr(vk, f"VK_IMAGE_TYPE_{VIEW_TYPES[layout.type][:2]}"),
            format=format,
            extent=copy.imageExtent,
            mipLevels=1,
            arrayLayers=copy.imageSubresource.layerCount,
            samples=vk.VK_SAMPLE_COUNT_1_BIT,
            usage=usage | vk.VK_IMAGE_USAGE_TRANSFER_SRC_BIT | vk.VK_IMAGE_USAGE_TRANSFER_DST_BIT,
        )
        self._allocate(made)
        self._await(made, vk.VK_IMAGE_LAYOUT_UNDEFINED)
        vk.vkCmdCopyBufferToImage(self._commands, buffer, made, _GENERAL, 1, [copy])
        self._await(made, _GENERAL)
        if is_written:
            self._written.append((made, buffer, layout))
        swizzle = "RGBA" if is_written else SWIZZLES.get(layout.order, "RGBA")
        return self._create(
            "ImageView",
            image=made,
            viewType=getattr(vk, f"VK_IMAGE_VIEW_TYPE_{VIEW_TYPES[layout.type]}"),
            format=format,
            components=vk.VkComponentMapping(*(getattr(vk, f"VK_COMPONENT_SWIZZLE_{c}") for c in swizzle)),
            subresourceRange=_ALL_LAYERS,
        )

    def copy_back(self) -> None:
        for image, buffer, layout in self._written:
            self._await(image, _GENERAL)
            vk.vkCmdCopyImageToBuffer(self._commands, image, _GENERAL, buffer, 1, [_whole(layout)])

    def _format(self, layout: ImageLayout, kind: Descriptor, features: str) -> Any:
        format = getattr(vk, f"VK_FORMAT_{format_name(layout)}")
        offered = getattr(vk.vkGetPhysicalDeviceFormatProperties(self._physical, format), features)
        if not offered & getattr(vk, f"VK_FORMAT_FEATURE_{kind.name}_BIT"):
            raise CannotRun(f"the device has no such images of {layout.format_name}")
        return format

    def _await(self, image: Any, old_layout: int) -> None:
        barrier = vk.VkImageMemoryBarrier(
            srcAccessMask=_ANY_ACCESS,
            dstAccessMask=_ANY_ACCESS,
            oldLayout=old_layout,
            newLayout=_GENERAL,
            image=image,
            subresourceRange=_ALL_LAYERS,
        )
        vk.vkCmdPipelineBarrier(self._commands, _ANY_STAGE, _ANY_STAGE, 0, 0, None, 0, None, 1, [barrier])


def _whole(layout: ImageLayout) -> Any:
    extent, layers = list(layout.region), 1
    if layout.is_array:
        layers, extent[layout.dimensions - 1] = extent[layout.dimensions - 1], 1
    return vk.VkBufferImageCopy(
        imageSubresource=vk.VkImageSubresourceLayers(_COLOUR, 0, 0, layers),
        imageExtent=vk.VkExtent3D(*extent),
    )
