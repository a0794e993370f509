"""What `check`, `fix` and `verify` return: plain data, which the cache and the workers pickle."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from clfixer.core.findings import Finding, Location, Note
from clfixer.core.signatures import Signature


class Include(NamedTuple):
    """A header that was read."""

    path: str
    data: bytes
    """The bytes that were analysed."""


class Compilation(NamedTuple):
    compiler: str
    """The name and version of the compiler that ran."""
    findings: tuple[Finding, ...]
    log: str = ""
    failed_kernels: frozenset[str] = frozenset()
    """The kernels that the findings name. A crash names none."""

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
    skipped: tuple[Note, ...] = ()
    """Kernels in host source that could not be read, and why."""


class VerifyResult(NamedTuple):
    compilations: tuple[Compilation, ...]
    skipped: tuple[Note, ...] = ()

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(finding for compilation in self.compilations for finding in compilation.findings)

    @property
    def passed(self) -> bool:
        return all(compilation.passed for compilation in self.compilations)

    @property
    def failed_kernels(self) -> frozenset[str]:
        return frozenset(name for each in self.compilations for name in each.failed_kernels)

    def with_findings(self, change: Callable[[Finding], Finding]) -> "VerifyResult":
        changed = (each._replace(findings=tuple(map(change, each.findings))) for each in self.compilations)
        return VerifyResult(tuple(changed))


class Printing(NamedTuple):
    assumptions: frozenset[str]
    signatures: tuple[Signature, ...] = ()
    """In the order of the source. Only under the guarantee `NEW_ARGUMENTS`."""
    changes_kernel_list: bool = False
    """Whether the printed kernels come in another order, or with one that lowering added."""

    def as_declared(self, originals: Sequence[Signature]) -> "Printing":
        """Undoes what local edits, made before the printing, did to the types of arguments."""
        by_name = {each.name: each for each in originals}
        return self._replace(signatures=tuple(each.like(by_name.get(each.name)) for each in self.signatures))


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
    skipped: tuple[Note, ...] = ()
    printing: Printing | None = None
    """None unless the program was printed anew."""
    refusal: str | None = None
    """Why lowering was tried and left the program, or one of its kernels, as it was."""
    is_rejected: bool = False
    """Whether clang finds an error that no edit has cured."""

    @property
    def source(self) -> str:
        return self.data.decode("utf-8", "surrogateescape")


Parsed = TypeVar("Parsed", CheckResult, FixResult)


def joined(whole: Parsed, parts: Sequence[Parsed]) -> Parsed:
    """For a file that holds several programs: `whole`, with each of its lists continued by the parts'."""
    lists: dict[str, Any] = {name: own for name, own in whole._asdict().items() if type(own) is tuple}
    for name in lists:
        lists[name] += tuple(each for part in parts for each in getattr(part, name))
    return whole._replace(**lists)
