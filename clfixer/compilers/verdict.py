"""Turns a compiler's errors into findings on the user's files."""

from collections.abc import Iterable

from clfixer.compilers.diagnostics import CompilerError
from clfixer.compilers.workspace import Workspace, whole_line
from clfixer.core.findings import Finding, Note
from clfixer.core.results import Compilation

RULE = "compile-failed"


def verdict(
    compiler: str, target: str, workspace: Workspace, errors: Iterable[CompilerError], log: str
) -> Compilation:
    findings = []
    for error in errors:
        location, include = workspace.locate(error.position)
        notes = tuple(Note(workspace.scrub(text), workspace.locate(at)[0]) for text, at in error.notes)
        if location is None and error.position:
            notes += (Note(f"reported at {workspace.scrub(error.position.file)}:{error.position.line}"),)
        message, place = workspace.scrub(error.message), location or whole_line(workspace.input, 1)
        findings.append(Finding(RULE, "error", message, place, notes, targets=(target,)))
        if include:
            message += f" (in {place.path}, line {place.line})"
            findings.append(Finding(RULE, "error", message, include, targets=(target,)))
    return Compilation(compiler, tuple(dict.fromkeys(findings)), workspace.scrub(log))
