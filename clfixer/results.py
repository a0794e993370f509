"""What the pipeline returns."""

from typing import NamedTuple

from clfixer.findings import Finding, Location


class Include(NamedTuple):
    path: str
    data: bytes
    """The bytes that were analysed."""


class Compilation(NamedTuple):
    compiler: str
    """The name and version of the compiler that ran."""
    findings: tuple[Finding, ...]
    log: str = ""

    @property
    def passed(self) -> bool:
        return not any(finding.severity == "error" for finding in self.findings)


class Unchecked(NamedTuple):
    """Code that `#if` hid from the check."""

    directive: Location
    lines: int


class CheckResult(NamedTuple):
    findings: tuple[Finding, ...]
    includes: tuple[Include, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()


class VerifyResult(NamedTuple):
    compilations: tuple[Compilation, ...]

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(finding for compilation in self.compilations for finding in compilation.findings)

    @property
    def passed(self) -> bool:
        return all(compilation.passed for compilation in self.compilations)


class FixResult(NamedTuple):
    data: bytes
    """The fixed source."""
    changed: bool
    findings: tuple[Finding, ...]
    """What is left, failed compile tests included. Lines are the input's."""
    fixed: tuple[Finding, ...] = ()
    includes: tuple[Include, ...] = ()
    """The headers as they were before the fix."""
    edited_headers: tuple[Include, ...] = ()
    """New contents for headers that the caller allowed to change."""
    compilations: tuple[Compilation, ...] = ()

    @property
    def source(self) -> str:
        return self.data.decode("utf-8", "surrogateescape")
