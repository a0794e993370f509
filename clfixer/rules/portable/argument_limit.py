"""Finds a kernel with more arguments than a device takes, which fails only at build or launch time there."""

from collections.abc import Iterator

from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.frontend import Node, TypeKind, Unit
from clfixer.rules.diagnostics import limit_severity
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for kernel in unit.kernels:
        pointers = (each.type for each in kernel.parameters if is_pointer(each.type))
        spaces = [each.element.space or each.space for each in pointers]
        constants = spaces.count("constant")
        buffers = constants + spaces.count("global")
        size = sum(_size(each, target) for each in kernel.parameters)
        for count, limit, what, advice in (
            (constants, target.constant_arguments, "`constant` arguments", "make some `global const`"),
            (buffers, target.buffer_arguments, "buffers", "join some, and pass offsets"),
            (size, target.parameter_bytes, "bytes of arguments", "pass the large ones in a buffer"),
        ):
            if count > limit:
                message = f"kernel `{kernel.name}` takes {count} {what}, and the limit is {limit}"
                yield report(kernel.name_span, limit_severity(target), message, advice)


def _size(parameter: Node, target: Target) -> int:
    """An image or a sampler is passed as a handle."""
    type = parameter.type
    return target.size_t_bits // 8 if is_pointer(type) or type.kind == TypeKind.OTHER else max(type.size, 0)


RULE = Rule("argument-limit", check)
