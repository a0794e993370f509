"""Turns the host's launch into that of a kernel whose arguments lowering has changed, as the shim does."""

from collections.abc import Sequence
from typing import NamedTuple

from clfixer.core.signatures import ImageShape, Signature
from clfixer.replay.launch import Buffer, Image, Launch, whole_words

_PLACEHOLDER = bytes(128)


class Lowered(NamedTuple):
    launch: Launch
    shadows: dict[Image, int]
    """The memory that stands for each image that is written. These follow the host's memories."""

    def as_given(self, results: Sequence[bytes]) -> list[bytes]:
        """With each shadow copied back to its image."""
        memories = list(results)
        for image, shadow in self.shadows.items():
            size = image.layout.pixel_size
            memories[image.memory] = _respaced(results[shadow], whole_words(size), size)
        return memories


def as_lowered(launch: Launch, signature: Signature | None) -> Lowered:
    if signature is None or len(signature.arguments) != len(launch.arguments):
        return Lowered(launch, {})
    arguments, memories = list(launch.arguments), list(launch.memories)
    null, shapes, shadows = set[int](), {}, dict[Image, int]()
    for at, (declared, given) in enumerate(zip(signature.arguments, launch.arguments, strict=True)):
        if declared.is_shadowed and isinstance(given, Image):
            layout, size = given.layout, given.layout.pixel_size
            width, height, depth = layout.region
            shapes[at] = ImageShape((width, height, depth), layout.order, layout.data_type, size)
            if given not in shadows:
                shadows[given] = len(memories)
                memories.append(_respaced(memories[given.memory], size, whole_words(size)))
            arguments[at] = Buffer(shadows[given], 0, len(memories[shadows[given]]))
        elif declared.is_buffer and not isinstance(given, Buffer) and signature.replaces_null:
            null.add(at)
            arguments[at] = Buffer(len(memories), 0, len(_PLACEHOLDER))
            memories.append(_PLACEHOLDER)
    added = signature.added_values(null, shapes)
    return Lowered(launch._replace(arguments=(*arguments, *added), memories=tuple(memories)), shadows)


def _respaced(pixels: bytes, step: int, new_step: int) -> bytes:
    result = bytearray(len(pixels) // step * new_step)
    for byte in range(min(step, new_step)):
        result[byte::new_step] = pixels[byte::step]
    return bytes(result)
