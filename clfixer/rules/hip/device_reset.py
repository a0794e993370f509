"""Resetting the device hangs some machines."""

from collections.abc import Iterator

from clfixer.analysis.host.memory import HostMemory
from clfixer.core.language import HIP
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Unit
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for name, call in unit.analysis(HostMemory).runtime_calls:
        if name in ("DeviceReset", "ThreadExit"):
            span = unit.spellings.only(call.children[0].bare)
            wait = call.name.replace(name, "DeviceSynchronize")
            assumption = "nothing that follows counts on the device's memory and state being reset"
            fix = (
                Fix(f"call `{wait}`", (Edit(span, wait.encode()),), assumption, basis=Basis.SYNTAX)
                if span
                else None
            )
            yield Report(call.span, "error", f"`{call.name}` is reported to hang this machine", fix=fix)


RULE = Rule("device-reset", check, fixable=True, languages=HIP, without=("device_reset",))
