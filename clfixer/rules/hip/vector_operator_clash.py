"""HIP defines operators on vectors that CUDA leaves to the program, so a ported program has two."""

from collections.abc import Iterator

from clfixer.core.language import HIP
from clfixer.frontend import Unit
from clfixer.frontend.hip.errors import is_operator_clash
from clfixer.rules.diagnostics import explained, quoted_name
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for error in filter(is_operator_clash, unit.errors):
        sign = quoted_name(error)
        own = Remark("keep this one under `#ifndef __HIP_PLATFORM_AMD__`", error.notes[0][1])
        message = f"HIP's vectors have `{sign}` already, so the program's own makes this ambiguous"
        yield explained(error, message, None, own)


RULE = Rule("vector-operator-clash", check, languages=HIP)
