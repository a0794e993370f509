"""Fixes one recorded program as `clfixer run` would, replays its launches, and makes findings of them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from clfixer.core.findings import Finding, Location, Note, Severity
from clfixer.core.results import Compilation
from clfixer.driver.forms import first_that_compiles
from clfixer.driver.settings import SAME_OPTIONS, Settings
from clfixer.frontend import Program
from clfixer.lowering import LIMITED_BUFFERS, NEW_ARGUMENTS, PADDED_ARGUMENTS, PADDED_BUFFERS
from clfixer.replay.differential import Replayer
from clfixer.replay.recording import Omission, read_recording, recordings_of
from clfixer.replay.signature import signatures
from clfixer.replay.toolchain import Toolchain
from clfixer.replay.verdict import Outcome, Verdict

_REPORTS: dict[Outcome, tuple[str, Severity, str]] = {
    Outcome.DIFFERS: ("results-differ", "error", "results differ from the original's"),
    Outcome.NOT_COMPARED: ("not-replayed", "warning", "results could not be compared"),
}


class Proof(NamedTuple):
    findings: tuple[Finding, ...]
    outcomes: list[Outcome]
    was_rewritten: bool
    compilation: Compilation


def prove(toolchain: Toolchain, settings: Settings, program: Program) -> Proof:
    given = (LIMITED_BUFFERS, NEW_ARGUMENTS, PADDED_BUFFERS, PADDED_ARGUMENTS, SAME_OPTIONS)
    settings = settings._replace(guarantees=given)
    _, fixed, result = first_that_compiles(program, settings, [toolchain.compiler])
    paths = recordings_of(program.path)
    (compilation,) = result.compilations
    if not compilation.passed:
        errors = tuple(finding for finding in result.findings if finding.severity == "error")
        return Proof(errors, [Outcome.NOT_COMPARED] * len(paths), result.changed, compilation)

    _, module = toolchain.compiler.compile_module(fixed)
    known = signatures(program, toolchain.compiler.target)
    by_kernel: dict[str, dict[Path, Verdict]] = {}
    lowered = result.printing.signatures if result.printing else ()
    with (
        Replayer(toolchain, is_strict=False) as replayer,
        replayer.pair(program, module, known, lowered) as judge,
    ):
        for path in paths:
            entry = read_recording(path)
            if isinstance(entry, Omission):
                verdict = Verdict(Outcome.NOT_COMPARED, f"it was not recorded: {entry.reason}")
            else:
                verdict = judge(entry)
            by_kernel.setdefault(entry.kernel, {})[path] = verdict
    findings: list[Finding] = []
    for kernel, verdicts in by_kernel.items():
        place = known[kernel].location if kernel in known else Location(program.path, 1, 1)
        findings += _findings(kernel, place, verdicts, toolchain)
    outcomes = [each.outcome for verdicts in by_kernel.values() for each in verdicts.values()]
    return Proof(tuple(findings), outcomes, result.changed, compilation)


def _findings(
    kernel: str, place: Location, verdicts: dict[Path, Verdict], toolchain: Toolchain
) -> Iterator[Finding]:
    """One finding for each bad outcome, however many of the kernel's launches had it."""
    for outcome, (rule, severity, words) in _REPORTS.items():
        if found := [path for path, verdict in verdicts.items() if verdict.outcome is outcome]:
            share = f"{len(found)} of {len(verdicts)} launches" if len(verdicts) > 1 else "the launch"
            message = f"in {share} of `{kernel}`, {words}: {verdicts[found[0]].reason}"
            caveat = toolchain.caveat if outcome is Outcome.DIFFERS else None
            notes = tuple(Note(text) for text in (f"see {found[0]}", caveat) if text)
            yield Finding(rule, severity, message, place, notes, targets=(toolchain.compiler.target.name,))
