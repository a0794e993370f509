"""Finds `.rgba` as vector components, which compilers before OpenCL C 3.0 refuse."""

from collections.abc import Iterator

from clfixer.analysis.syntax.source_text import span_of, token_at
from clfixer.edits.edit import Edit, Fix
from clfixer.edits.qualifiers import for_any_number_type
from clfixer.frontend import Unit
from clfixer.rules.diagnostics import driver_severity
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

_XYZW = bytes.maketrans(b"rgba", b"xyzw")
_MESSAGE = "`r`, `g`, `b` and `a` name components only from OpenCL C 3.0 on; older compilers refuse them"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for warning in unit.warnings("-Wopencl-unsupported-rgba"):
        cure: Fix | str = "not fixed: a macro writes it; use `x`, `y`, `z` and `w`"
        file, start, _ = warning.span
        sign = token_at(file, start)
        selector = token_at(file, sign.end)
        new = selector.text.translate(_XYZW)
        # In a macro the same text may name a member of a struct, and `r` or `x` may itself be a macro.
        is_written = warning.spelled == warning.span and not unit.macros.definitions.keys() & {
            selector.text,
            new,
        }
        if is_written and sign.text in (b".", b"->") and not selector.text.strip(b"rgba"):
            edit = Edit(span_of(file, selector), new)
            cure = Fix(f"write `.{new.decode()}`", (edit,), basis=unit.analysis(for_any_number_type))
        yield report(warning.span, driver_severity(unit), _MESSAGE, cure)


RULE = Rule("rgba-component", check, fixable=True)
