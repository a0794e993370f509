"""Finds a write to an image on a device that cannot do one. clvk then refuses the whole program."""

from collections.abc import Iterator

from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.reachability import is_dead, search_live
from clfixer.frontend import Kind, Node, Prefilter, Unit
from clfixer.lowering import IMAGE_BUFFERS
from clfixer.rules.diagnostics import errors_with, explained
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

_WRITES = ("write_imagef", "write_imagei", "write_imageui", "write_imageh")
_PREFILTER = Prefilter.word(*_WRITES)
_NO_READ_WRITE = "without __opencl_c_read_write_images"
_ADVICE = "write the pixels to a buffer, and let the host copy it with `clEnqueueCopyBufferToImage`"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    # Before OpenCL C 2.0 the same error is the language's, on any device.
    for error in errors_with(unit, _NO_READ_WRITE) if unit.program.options.version == 300 else ():
        message = "the device cannot write to an image, so it has no `read_write` images"
        yield explained(error, message, "make an image that is only read `read_only`")
    first_writes: dict[Node | None, Node] = {}
    for call in search_live(unit, _PREFILTER, Kind.CALL) if unit.may_contain(_PREFILTER) else ():
        if call.function not in first_writes and is_builtin(call, _WRITES) and not is_dead(call):
            first_writes[call.function] = call
    for call in first_writes.values():
        message = f"the device cannot write to an image, so `{call.name}` stops the whole program's build"
        yield report(call.span, "error", message, _ADVICE)._replace(lowering=IMAGE_BUFFERS)


RULE = Rule("image-write", check, without=("image_writes",))
