"""Turns a compiler's faults into findings on the user's files."""

from collections.abc import Iterable, Iterator

from clfixer.compilers.faults import Fault, Position
from clfixer.compilers.workspace import Workspace, whole_line
from clfixer.core.findings import Finding, Location, Note
from clfixer.core.results import Compilation

RULE = "compile-failed"


def verdict(
    compiler: str, target: str, workspace: Workspace, faults: Iterable[Fault], log: str
) -> Compilation:
    findings = (
        Finding(RULE, "error", message, location, notes, targets=(target,))
        for fault in faults
        for message, location, notes in _reports(fault, workspace)
    )
    return Compilation(compiler, tuple(dict.fromkeys(findings)), workspace.scrub(log))


def _reports(fault: Fault, workspace: Workspace) -> Iterator[tuple[str, Location, tuple[Note, ...]]]:
    def place(position: Position | None) -> tuple[Location | None, Location | None]:
        return (workspace.locate(position) if position else None) or (None, None)

    message = workspace.scrub(fault.message)
    notes = tuple(Note(workspace.scrub(text), place(position)[0]) for text, position in fault.notes)
    location, include = place(fault.position)
    if location is None and fault.position:
        notes += (Note(f"reported at {workspace.scrub(fault.position.file)}:{fault.position.line}"),)
    yield message, location or whole_line(workspace.input, 1), notes
    if location and include:
        yield f"{message} (in {location.path}, line {location.line})", include, ()
