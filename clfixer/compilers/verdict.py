"""Turns a compiler's errors into findings on the user's files."""

from collections.abc import Iterable, Iterator

from clfixer.compilers.diagnostics import CompilerError, Position
from clfixer.compilers.workspace import Workspace, whole_line
from clfixer.core.findings import Finding, Location, Note
from clfixer.core.results import Compilation

RULE = "compile-failed"


def verdict(
    compiler: str, target: str, workspace: Workspace, errors: Iterable[CompilerError], log: str
) -> Compilation:
    findings = (
        Finding(RULE, "error", message, location, notes, targets=(target,))
        for error in errors
        for message, location, notes in _reports(error, workspace)
    )
    return Compilation(compiler, tuple(dict.fromkeys(findings)), workspace.scrub(log))


def _reports(error: CompilerError, workspace: Workspace) -> Iterator[tuple[str, Location, tuple[Note, ...]]]:
    def place(position: Position | None) -> tuple[Location | None, Location | None]:
        return (workspace.locate(position) if position else None) or (None, None)

    message = workspace.scrub(error.message)
    notes = tuple(Note(workspace.scrub(text), place(position)[0]) for text, position in error.notes)
    location, include = place(error.position)
    if location is None and error.position:
        notes += (Note(f"reported at {workspace.scrub(error.position.file)}:{error.position.line}"),)
    yield message, location or whole_line(workspace.input, 1), notes
    if location and include:
        yield f"{message} (in {location.path}, line {location.line})", include, ()
