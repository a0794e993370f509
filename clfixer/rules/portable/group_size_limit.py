"""Finds a required work-group size that a device cannot launch."""

from collections.abc import Iterator
from math import prod

from clfixer.frontend import Unit
from clfixer.frontend.attribute_values import integer_arguments
from clfixer.frontend.builtins.work_items import GROUP_SIZE_ATTRIBUTE
from clfixer.rules.diagnostics import device_severity
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

_EXTENTS = [f"work-items {where}" for where in ("a group", "along x", "along y", "along z")]
_ADVICE = "let the host choose the size from `CL_DEVICE_MAX_WORK_GROUP_SIZE`, and pass it with `-D`"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    limits = (max(target.work_group_size, target.required_work_group_size), *target.work_item_sizes)
    for kernel in unit.kernels:
        sizes = integer_arguments(kernel, GROUP_SIZE_ATTRIBUTE) or (1, 1, 1)
        for what, size, most in zip(_EXTENTS, (prod(sizes), *sizes), limits, strict=True):
            if size > most:
                message = f"kernel `{kernel.name}` requires {size} {what}, and the limit is {most}"
                yield report(kernel.name_span, device_severity(target), message, _ADVICE)
                break


RULE = Rule("group-size-limit", check)
