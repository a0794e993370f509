"""Finds `.rgba` as vector components, which compilers before OpenCL C 3.0 refuse."""

from collections.abc import Iterator

from clfixer.analysis.syntax.source_text import span_of, token_at
from clfixer.edits.edit import Edit, Fix
from clfixer.frontend.unit import Unit
from clfixer.rules.diagnostics import driver_severity, report
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_XYZW = bytes.maketrans(b"rgba", b"xyzw")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for warning in unit.warnings("-Wopencl-unsupported-rgba"):
        cure: Fix | str = "not fixed: a macro writes it; use `x`, `y`, `z` and `w`"
        file, start, _ = warning.span
        # In a macro the same text may name a member of a struct.
        sign = token_at(file, start)
        selector = token_at(file, sign.end)
        if (
            sign.text in (b".", b"->")
            and not selector.text.strip(b"rgba")
            and warning.spelled == warning.span
        ):
            new = selector.text.translate(_XYZW)
            cure = Fix(f"write `.{new.decode()}`", (Edit(span_of(file, selector), new),))
        message = (
            "`r`, `g`, `b` and `a` name components only from OpenCL C 3.0 on; older compilers refuse them"
        )
        yield report(warning.span, driver_severity(unit), message, cure)


RULE = Rule("rgba-component", check, fixable=True)
