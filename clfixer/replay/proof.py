"""Fixes one recorded program as `clfixer run` would, replays its launches, and makes findings of them."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from clfixer.core.findings import Finding, Location, Note, Severity
from clfixer.core.results import Compilation
from clfixer.driver import pipeline
from clfixer.driver.settings import Settings
from clfixer.frontend.program import Program
from clfixer.lowering import PADDED_BUFFERS
from clfixer.replay.differential import Outcome, Replayer, Verdict
from clfixer.replay.recording import Omission, read_recording, recordings_of
from clfixer.replay.signature import signatures
from clfixer.replay.toolchain import Toolchain

_REPORTS: dict[Outcome, tuple[str, Severity, str]] = {
    Outcome.DIFFERS: ("results-differ", "error", "results differ from the original's"),
    Outcome.NOT_COMPARED: ("not-replayed", "warning", "results could not be compared"),
}


class Proof(NamedTuple):
    findings: tuple[Finding, ...]
    outcomes: list[Outcome]
    was_rewritten: bool
    compilation: Compilation


class _Replayed(NamedTuple):
    path: Path
    kernel: str
    verdict: Verdict


def prove(toolchain: Toolchain, settings: Settings, program: Program) -> Proof:
    settings = settings._replace(guarantees=(PADDED_BUFFERS,))
    result = pipeline.fix(program, settings, compilers=[toolchain.compiler], inline_headers=True)
    paths = recordings_of(program.path)
    (compilation,) = result.compilations
    if not compilation.passed:
        errors = tuple(finding for finding in result.findings if finding.severity == "error")
        return Proof(errors, [Outcome.NOT_COMPARED] * len(paths), result.changed, compilation)

    _, module = toolchain.compiler.compile_module(program._replace(source=result.data))
    known = signatures(program, toolchain.compiler.target)
    replayed = []
    with closing(Replayer(toolchain)) as replayer, replayer.pair(program, module, known) as judge:
        for path in paths:
            entry = read_recording(path)
            if isinstance(entry, Omission):
                verdict = Verdict(Outcome.NOT_COMPARED, f"it was not recorded: {entry.reason}")
            else:
                verdict = judge(entry)._replace(expected=(), actual=())
            replayed.append(_Replayed(path, entry.kernel, verdict))
    places = {name: signature.location for name, signature in known.items()}
    findings = _findings(replayed, places, Location(program.path, 1, 1), toolchain)
    return Proof(tuple(findings), [each.verdict.outcome for each in replayed], result.changed, compilation)


def _findings(
    replayed: list[_Replayed], places: dict[str, Location], elsewhere: Location, toolchain: Toolchain
) -> Iterator[Finding]:
    """One finding for each kernel and bad outcome, however many launches had it."""
    target = toolchain.compiler.target.name
    for kernel in dict.fromkeys(each.kernel for each in replayed):
        launches = [each for each in replayed if each.kernel == kernel]
        for outcome, (rule, severity, words) in _REPORTS.items():
            if found := [each for each in launches if each.verdict.outcome is outcome]:
                share = f"{len(found)} of {len(launches)} launches" if launches[1:] else "the launch"
                message = f"in {share} of `{kernel}`, {words}: {found[0].verdict.reason}"
                caveat = toolchain.caveat if outcome is Outcome.DIFFERS else None
                notes = tuple(Note(text) for text in (f"see {found[0].path}", caveat) if text)
                yield Finding(
                    rule, severity, message, places.get(kernel, elsewhere), notes, targets=(target,)
                )
