"""`clfixer verify --replay` proves fixes by running recorded launches before and after them."""

from collections import Counter
from functools import partial

from clfixer.cli.batch import Batch
from clfixer.cli.options import Inputs
from clfixer.core.errors import ClfixerError
from clfixer.core.wording import counted
from clfixer.driver.settings import Settings
from clfixer.replay.recording import recordings_of
from clfixer.replay.toolchain import Toolchain
from clfixer.report import merge, summary


def replay_recordings(inputs: Inputs, platform: str | None, device: str | None, *, unsafe: bool) -> int:
    settings = Settings.create(inputs.targets, unsafe=unsafe)
    if len(settings.targets) > 1:
        raise ClfixerError("--replay takes one --target")
    # A recording is whole as it is: a project's preludes and defines do not belong in it.
    batch = Batch(inputs._replace(config=None, no_config=True))
    programs = [program for program in batch.programs if recordings_of(program.path)]
    if not programs:
        raise ClfixerError("no recorded launches there; `clfixer run --record DIR` makes them")
    toolchain = Toolchain.find(settings.targets[0], platform, device)
    # Only now is it certain that NumPy is installed.
    from clfixer.replay.proof import prove
    from clfixer.replay.verdict import Outcome

    proofs = batch.run("Replaying", partial(prove, toolchain, settings), programs, compiles=True).values()
    findings = merge(proof.findings for proof in proofs)
    outcomes = Counter(outcome for proof in proofs for outcome in proof.outcomes)
    rewritten = [proof for proof in proofs if proof.was_rewritten]
    lines = [
        f"Replayed {batch.describe(len(proofs))}: {summary.tally(findings)}.",
        f"Launches: {outcomes[Outcome.MATCHES]} matched, {outcomes[Outcome.DIFFERS]} differed, "
        f"{outcomes[Outcome.NOT_COMPARED]} could not be compared. "
        f"{sum(proof.outcomes.count(Outcome.MATCHES) for proof in rewritten)} of the matches are in "
        f"{counted(len(rewritten), 'rewritten program')}.",
        f"Originals ran on {toolchain.reference.name}.",
        f"Fixed programs ran on {toolchain.device_name}.",
        *summary.compile_tests(proof.compilation for proof in proofs),
    ]
    if set(outcomes) == {Outcome.NOT_COMPARED} and all(finding.severity != "error" for finding in findings):
        batch.failures.append("no launch could be compared, so nothing is proved")
    return batch.finish(findings, lines)
