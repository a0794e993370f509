"""Turns a fix into the shim's reply: the source to build, and the message for each outcome."""

from typing import NamedTuple

from clfixer.core.findings import Finding
from clfixer.core.results import FixResult
from clfixer.core.wording import counted
from clfixer.intercept.wire import Reply
from clfixer.report import Listing, render
from clfixer.report.terminal import harmless

ORIGINAL = "the driver gets the original source"

UNENFORCED_LIMITS = ("local-memory-limit",)
"""Warnings that matter at run time: the driver builds the kernel, and the device may not run it."""


class Advice(NamedTuple):
    source: bytes | None = None
    """None: build the original."""
    remark: str = ""
    """Printed however the build goes."""
    if_built: str = ""
    if_rejected: str = ""
    """Printed if the fixed source does not build."""
    if_failed: str = ""
    """Printed if the original does not build either."""
    if_devices_differ: str = ""
    """Printed if the program is built for another device already, from a different fix."""

    def fields(self) -> Reply:
        given = ((name, value) for name, value in self._asdict().items() if value)
        return [(name, data if name == "source" else data.encode(errors="replace")) for name, data in given]


def advise(name: str, result: FixResult) -> Advice:
    findings = sorted((*result.fixed, *result.findings), key=lambda finding: finding.location[:3])
    report = render(Listing(findings), "text")
    risk = ", which may compute wrong results" if any(each.severity == "error" for each in findings) else ""
    return Advice(
        result.data if result.changed else None,
        if_built=_left_over(result.findings),
        if_rejected=line(f"{name}: the fixed source did not build; {ORIGINAL}{risk}"),
        if_failed=line(f"{name} did not build. Findings in its original source:") + report if report else "",
        if_devices_differ=line(f"{name}: its devices' builds need different fixes; {ORIGINAL}{risk}"),
    )


def unfixed(name: str, reason: str) -> Advice:
    return Advice(remark=line(f"could not fix {name}: {reason}; {ORIGINAL}"))


def line(text: str) -> str:
    return f"clfixer: {harmless(text)}\n"


def _left_over(findings: tuple[Finding, ...]) -> str:
    """A line on the errors that are not fixed, since a kernel that builds may still compute wrongly."""
    grave = [finding for finding in findings if finding.severity == "error"]
    grave += [finding for finding in findings if finding.rule in UNENFORCED_LIMITS and finding not in grave]
    if not grave:
        return ""
    first = grave[0]
    more = f" (and {counted(len(grave) - 1, 'more finding')})" if grave[1:] else ""
    hint = "; --unsafe fixes it" if first.fix and not first.fix.safe else ""
    remedies = [note.message for note in first.notes if not note.location]
    message = " ".join("; ".join([first.message, *remedies]).split())
    place = f"{first.path}:{first.line}"
    return line(f"{place}: {first.severity}, not fixed: {message} [{first.rule}]{hint}{more}")
