"""Reports HIP and CUDA code that clang did not understand, which would otherwise pass unchecked."""

from collections.abc import Iterator

from clfixer.core.language import HIP
from clfixer.frontend import Unit
from clfixer.frontend.unit import Gap
from clfixer.rules.rule import Remark, Report, Rule, report
from clfixer.targets import Target

_MOST_NOTES = 12


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for gap in unit.gaps:
        if gap.is_device_function:
            message = f"device function `{gap.name}` was not {'fully ' if gap.function else ''}analysed"
            yield Report(gap.span, "warning", message, (_reason(gap),))
        elif not gap.name:
            advice = "if a compiler takes it, give clfixer the same `-D` and `-I` options"
            if gap.error.message.endswith("file not found"):
                advice = "name its folder with `-I`; what does not need it is analysed all the same"
            yield report(gap.span, "warning", f"this was not understood: {gap.error.message}", advice)
    # Host code uses many libraries whose headers may be absent, so its functions share one report.
    if hosts := [gap for gap in unit.gaps if gap.name and not gap.is_device_function]:
        names = ", ".join(f"`{gap.name}`" for gap in hosts)
        subject = f"host function {names} was" if len(hosts) == 1 else f"host functions {names} were"
        notes = tuple(map(_reason, hosts[:_MOST_NOTES]))
        yield Report(hosts[0].span, "warning", f"{subject} not fully analysed", notes)


def _reason(gap: Gap) -> Remark:
    return Remark(gap.error.message, gap.error.span)


RULE = Rule("unanalysed-code", check, languages=HIP)
