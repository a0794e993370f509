"""Blames a device only for the values that no other right way to run the launch explains."""

from collections.abc import Callable, Iterable

import numpy as np

from clfixer.replay.comparison import Difference, difference, in_order
from clfixer.replay.launch import Buffer, Launch, Memories
from clfixer.replay.signature import Signature
from clfixer.replay.spread import Spread
from clfixer.replay.variations import Kind, Variation
from clfixer.replay.verdict import Outcome, Verdict, differences, is_reordered, tolerance_of

_SUB_GROUPS = ("sub_group_", "get_sub_group_", "get_max_sub_group_", "get_num_sub_groups", "intel_sub_group_")
_OFF_BY_ONE = "a few integers that it rounds from floats are off by one"


class _Case:
    """One argument in which the device differs."""

    def __init__(self, found: Difference, rounds_floats: bool) -> None:
        self._describe, self.spread, self.has_moved = found.describe, Spread(found.distances), False
        self.distances = np.where(found.may_be_rounded & rounds_floats, 0, found.distances)
        """Of the values that are still to be explained."""
        self.excuse = "" if self.distances.any() else _OFF_BY_ONE

    @property
    def text(self) -> str:
        return self._describe(self.spread.beyond(self.distances))

    def weigh(self, variation: Variation, moved: Difference | None, left: Difference | None) -> None:
        """`moved` is how the variation's results differ from the plain ones, and `left` from the device's."""
        if not moved:
            return
        kind = variation.kind
        if kind is Kind.CHOICE:
            self.distances = np.where(left.distances if left else 0, self.distances, 0)
        else:
            self.has_moved = True
            self.spread.add(
                moved.distances, is_slight=kind is Kind.ROUNDING, is_sample=kind is not Kind.UNSET
            )
        # An excuse can be lost: what looked like chance in the first sample may be the same in all.
        is_explained = self.spread.covers(self.distances)
        self.excuse = (self.excuse or f"its result depends on {variation.cause}") if is_explained else ""


def reconsider(
    signature: Signature,
    launch: Launch,
    expected: Memories,
    actual: Memories,
    opinions: Iterable[tuple[Variation, Memories]],
    interference: Callable[[set[int]], dict[int, str]] = lambda numbers: {},
) -> Verdict:
    """`opinions` are read only if results differ. `interference` excuses some of the arguments that do."""

    def cases_of(found: dict[int, Difference]) -> dict[int, _Case]:
        return {number: _Case(each, signature.rounds_floats) for number, each in found.items()}

    if not (cases := cases_of(differences(signature, launch, expected, actual))):
        return Verdict(Outcome.MATCHES)
    # Atomics may put values anywhere, which hides a wrong one. Sorted, it stands out.
    sorted_cases = cases_of(_sorted_differences(signature, launch, expected, actual))
    for variation, results in opinions:
        if not (left := differences(signature, launch, results, actual)):
            return Verdict(Outcome.MATCHES)
        moved = differences(signature, launch, expected, results)
        for number, case in cases.items():
            case.weigh(variation, moved.get(number), left.get(number))
        moved = _sorted_differences(signature, launch, expected, results) if sorted_cases else {}
        for number, case in sorted_cases.items():
            case.weigh(variation, moved.get(number), None)

    excuses = interference(set(cases))
    for number, case in cases.items():
        name, values = signature.parameters[number].name, sorted_cases.get(number)
        if number in excuses:
            continue
        if signature.calls(*_SUB_GROUPS):
            excuses[number] = "its result may depend on the size of sub-groups"
        elif case.has_moved and is_reordered(signature, launch.arguments[number], expected, actual):
            excuses[number] = "atomics left the same values in another order"
        elif not case.excuse:
            return Verdict(Outcome.DIFFERS, f"`{name}` {case.text}")
        elif values and not values.excuse and not values.spread.has_arbitrary_values:
            return Verdict(Outcome.DIFFERS, f"`{name}`, once sorted, {values.text}")
        else:
            excuses[number] = case.excuse
    return Verdict(Outcome.NOT_COMPARED, excuses[min(excuses)])


def _sorted_differences(
    signature: Signature, launch: Launch, expected: Memories, actual: Memories
) -> dict[int, Difference]:
    tolerance, found = tolerance_of(signature, launch), {}
    for number, argument in enumerate(launch.arguments):
        if isinstance(argument, Buffer) and signature.calls("atom"):
            parameter = signature.parameters[number]
            wanted, result = (in_order(parameter, argument.contents(each)) for each in (expected, actual))
            unpadded = parameter._replace(mask=b"\xff")
            found[number] = difference(unpadded, bytes(len(wanted)), wanted, result, tolerance)
    return {number: each for number, each in found.items() if each}
