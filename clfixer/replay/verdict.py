"""Judges the results of one launch on two devices."""

from enum import Enum
from typing import NamedTuple

from clfixer.replay.comparison import (
    FILTER_TOLERANCE,
    Difference,
    Tolerance,
    difference,
    image_difference,
    same_in_another_order,
)
from clfixer.replay.images import Sampler
from clfixer.replay.launch import Argument, Buffer, Image, Launch, Local, Memories
from clfixer.replay.signature import Signature, Takes


class Outcome(Enum):
    MATCHES = "matches"
    DIFFERS = "differs"
    """The results differ, or the launch fails on the Vulkan side alone."""
    NOT_COMPARED = "not compared"


class Verdict(NamedTuple):
    outcome: Outcome
    reason: str = ""
    expected: Memories = ()
    """The memories after the original."""
    actual: Memories = ()

    @property
    def matches(self) -> bool:
        return self.outcome is Outcome.MATCHES

    def __repr__(self) -> str:
        return f"<{self.outcome.value}: {self.reason}>"


def obstacle(signature: Signature | None, launch: Launch) -> str | None:
    """Why the launch cannot be repeated from what was recorded, if it cannot."""
    if signature is None or len(signature.parameters) != len(launch.arguments):
        return "the target's build has no kernel with these parameters"
    for parameter, argument in zip(signature.parameters, launch.arguments, strict=True):
        kind = {Takes.BUFFER: Buffer, Takes.IMAGE: Image, Takes.SAMPLER: Sampler}.get(parameter.takes)
        if kind and not isinstance(argument, kind) and not (kind is Buffer and is_null(argument)):
            return f"the {parameter.takes.value} `{parameter.name}` was made in a way that is not recorded"
    return "it uses a program-scope variable, which is not recorded" if signature.has_state else None


def is_null(argument: Argument) -> bool:
    """For a buffer. The host passes a null handle, or no value at all, which is recorded as a local size."""
    return isinstance(argument, Local) or (isinstance(argument, bytes) and not any(argument))


def tolerance_of(signature: Signature, launch: Launch) -> Tolerance:
    samplers = (*signature.samplers, *(each for each in launch.arguments if isinstance(each, Sampler)))
    filters = any(each.filter == "LINEAR" for each in samplers)
    return Tolerance(max(signature.tolerance, FILTER_TOLERANCE * filters), signature.is_finite)


def differences(
    signature: Signature, launch: Launch, expected: Memories, actual: Memories
) -> dict[int, Difference]:
    """By the number of the argument."""
    tolerance, found = tolerance_of(signature, launch), {}
    for number, argument in enumerate(launch.arguments):
        if isinstance(argument, Buffer | Image):
            before, wanted, result = map(argument.contents, (launch.memories, expected, actual))
            if isinstance(argument, Image):
                found[number] = image_difference(argument.layout, before, wanted, result, tolerance)
            else:
                found[number] = difference(signature.parameters[number], before, wanted, result, tolerance)
    return {number: each for number, each in found.items() if each}


def is_reordered(signature: Signature, argument: Argument, expected: Memories, actual: Memories) -> bool:
    return (
        signature.calls("atom")
        and isinstance(argument, Buffer)
        and same_in_another_order(argument.contents(expected), argument.contents(actual))
    )


def judge(signature: Signature, launch: Launch, expected: Memories, actual: Memories) -> Verdict:
    verdict = Verdict(Outcome.MATCHES, "", expected, actual)
    for number, found in differences(signature, launch, expected, actual).items():
        name = signature.parameters[number].name
        if not is_reordered(signature, launch.arguments[number], expected, actual):
            return Verdict(Outcome.DIFFERS, f"`{name}` {found.text}", expected, actual)
        reason = f"`{name}` holds the same values in another order, which atomics may decide"
        verdict = Verdict(Outcome.NOT_COMPARED, reason, expected, actual)
    return verdict
