"""Turns a form of a program into the shim's reply: what to build, and the message for each outcome."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from clfixer.core.findings import Finding
from clfixer.core.results import FixResult
from clfixer.core.wording import counted
from clfixer.intercept.wire import Reply
from clfixer.report.terminal import harmless
from clfixer.rules import is_cured_by_lowering, load_rule

ORIGINAL = "the driver gets the original source"

UNENFORCED_LIMITS = ("local-memory-limit",)
"""Warnings that matter at run time: the driver builds the kernel, and the device may not run it."""


class Advice(NamedTuple):
    source: bytes | None = None
    """None: build the application's own program, with its own options."""
    options: str | None = None
    """For `source`. None: the application's."""
    form: str | None = None
    """If the driver refuses the build, the shim sends this back and gets the next form."""
    failure: str | None = None
    """No form is left: print this and fail the build."""
    remark: str | None = None
    """Printed however the build goes."""
    if_built: str | None = None
    if_rejected: str | None = None
    """Printed if the driver falls back to the original."""
    if_failed: str | None = None
    """For hiprtc, NVRTC and `clLinkProgram`, which ask only once: printed if the original fails too."""
    if_devices_differ: str | None = None
    """Printed if the program is built for another device already, from a different fix."""
    unit: str | None = None
    """For `clCompileProgram`: the name by which the server knows this unit at the link."""
    signatures: bytes | None = None
    """How the application's kernels map to those of `source`. See signatures.py."""

    def fields(self) -> Reply:
        given = ((name, value) for name, value in self._asdict().items() if value is not None)
        return [(name, os.fsencode(value)) for name, value in given]


def advise(name: str, result: FixResult) -> Advice:
    is_risky = any(each.severity == "error" for each in (*result.fixed, *result.findings))
    risk = ", which may compute wrong results" if is_risky else ""
    left, cause = _left_over(result.findings), likely_cause(result.findings)
    if result.refusal and not left:
        left = f"{name} is not wholly lowered, so clspv may get it wrong: {result.refusal}"
    return Advice(
        if_built=line(left) if left else None,
        if_rejected=line(f"{name}: the fixed source did not build; {ORIGINAL}{risk}"),
        if_failed=did_not_build(name, cause) if cause else None,
        if_devices_differ=line(f"{name}: its devices' builds need different fixes; {ORIGINAL}{risk}"),
    )


def unfixed(name: str, reason: str) -> Advice:
    return Advice(remark=line(f"could not fix {name}: {reason}; {ORIGINAL}"))


def refusal(failure: str) -> Advice:
    """Prints the line, and has the driver fail with it, so that the status and the build log agree."""
    return Advice(f"#error {failure}\n".encode(errors="replace"), "", remark=failure)


def did_not_build(name: str, *reasons: str) -> str:
    return line(f"{name} did not build: {'; '.join(filter(None, reasons))}")


def line(text: str) -> str:
    return f"clfixer: {harmless(text)}\n"


def likely_cause(findings: Iterable[Finding]) -> str:
    """The first error that is not fixed, for a build that fails."""
    errors = [each for each in findings if each.severity == "error"]
    # What lowering cures is left only because another fault, such as a `double`, stands in its way.
    errors.sort(key=lambda each: is_cured_by_lowering(each.rule))
    return (
        f"{errors[0].path}:{errors[0].line}:{errors[0].column}: error: {_first_of(errors)}" if errors else ""
    )


def _left_over(findings: Iterable[Finding]) -> str:
    """For a build that succeeds, since a kernel that builds may still compute wrongly."""
    grave = sorted(filter(_matters_at_run_time, findings), key=lambda each: each.severity != "error")
    return (
        f"{grave[0].path}:{grave[0].line}: {grave[0].severity}, not fixed: {_first_of(grave)}"
        if grave
        else ""
    )


def _first_of(findings: list[Finding]) -> str:
    first = findings[0]
    more = f" (and {counted(len(findings) - 1, 'more finding')})" if findings[1:] else ""
    hint = "; --unsafe fixes it" if first.fix and not first.fix.safe else ""
    remedies = [note.message for note in first.notes if not note.location]
    return f"{' '.join('; '.join([first.message, *remedies]).split())} [{first.rule}]{hint}{more}"


def _matters_at_run_time(finding: Finding) -> bool:
    rule = finding.rule
    return finding.severity == "error" or rule in UNENFORCED_LIMITS or load_rule(rule).miscompiles
