"""Turns the host's launch into that of a kernel whose arguments lowering has changed, as the shim does."""

from clfixer.core.signatures import ImageShape, Signature
from clfixer.replay.launch import Buffer, Image, Launch

_PLACEHOLDER = bytes(128)


def as_lowered(launch: Launch, signature: Signature | None) -> Launch:
    """A written image becomes a buffer over the same memory, so its results are read as before."""
    if signature is None or len(signature.arguments) != len(launch.arguments):
        return launch
    arguments, null, shapes = list(launch.arguments), set[int](), {}
    for at, (declared, given) in enumerate(zip(signature.arguments, launch.arguments, strict=True)):
        if declared.is_shadowed and isinstance(given, Image):
            layout = given.layout
            width, height, depth = layout.region
            shapes[at] = ImageShape((width, height, depth), layout.order, layout.data_type, layout.pixel_size)
            arguments[at] = Buffer(given.memory, 0, layout.size)
        elif declared.is_buffer and not isinstance(given, Buffer) and signature.replaces_null:
            null.add(at)
            arguments[at] = Buffer(len(launch.memories), 0, len(_PLACEHOLDER))
    memories = (*launch.memories, _PLACEHOLDER) if null else launch.memories
    return launch._replace(arguments=(*arguments, *signature.added_values(null, shapes)), memories=memories)
