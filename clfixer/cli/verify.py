"""`clfixer verify`."""

import argparse

from clfixer.cli.batch import Batch
from clfixer.core.errors import ClfixerError
from clfixer.core.results import VerifyResult
from clfixer.frontend.program import Program
from clfixer.project.routing import pipeline_for
from clfixer.report import summary


def execute(arguments: argparse.Namespace) -> int:
    if arguments.replay:
        from clfixer.cli.replay import replay_recordings

        return replay_recordings(arguments)
    if arguments.unsafe or arguments.device:
        raise ClfixerError("--unsafe and --device need --replay: without it, `verify` fixes and runs nothing")
    batch = Batch(arguments)
    compilers = batch.compilers()

    def verify(program: Program) -> VerifyResult:
        return pipeline_for(program).verify(program, compilers[program.path])

    results = batch.run("Compiling", verify, batch.programs, compiles=True)
    findings = batch.reported({path: result.findings for path, result in results.items()})
    ordered = batch.in_order(results)
    lines = [
        *summary.skipped([note for result in ordered for note in result.skipped], arguments.show_all),
        f"Compiled {batch.describe(len(results))}: {summary.tally(findings)}.",
        *summary.compile_tests(compilation for result in ordered for compilation in result.compilations),
    ]
    return batch.finish(findings, lines)
