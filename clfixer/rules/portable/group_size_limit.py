"""Finds a required work-group size that a device cannot launch."""

from collections.abc import Iterator
from math import prod

from clfixer.frontend.attribute_values import integer_arguments
from clfixer.frontend.builtins.work_items import GROUP_SIZE_ATTRIBUTE
from clfixer.frontend.unit import Unit
from clfixer.rules.diagnostics import limit_severity, report
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    limit = max(target.work_group_size, target.required_work_group_size)
    for kernel in unit.kernels:
        sizes = integer_arguments(kernel, GROUP_SIZE_ATTRIBUTE) or (1, 1, 1)
        extents = zip("xyz", sizes, target.work_item_sizes, strict=True)
        faults = [f"{prod(sizes)} work-items a group, and the limit is {limit}"] * (prod(sizes) > limit)
        faults += [
            f"{size} work-items along {axis}, and the limit is {most}"
            for axis, size, most in extents
            if size > most
        ]
        for fault in faults[:1]:
            advice = (
                "let the host choose the size from `CL_DEVICE_MAX_WORK_GROUP_SIZE`, and pass it with `-D`"
            )
            yield report(
                kernel.name_span, limit_severity(target), f"kernel `{kernel.name}` requires {fault}", advice
            )


RULE = Rule("group-size-limit", check)
