"""`clfixer verify`."""

import argparse

from clfixer import pipeline
from clfixer.cli.batch import Batch
from clfixer.compilers import find_compiler
from clfixer.errors import ClfixerError
from clfixer.report import merge, summary
from clfixer.settings import Settings


def execute(arguments: argparse.Namespace) -> int:
    if arguments.replay:
        from clfixer.cli.replay import replay_recordings

        return replay_recordings(arguments)
    if arguments.unsafe or arguments.device:
        raise ClfixerError("--unsafe and --device need --replay: without it, `verify` fixes and runs nothing")
    settings = Settings.create(arguments.target)
    batch = Batch(arguments)
    compilers = [find_compiler(target, arguments.platform) for target in settings.targets]
    results = batch.in_order(
        batch.run(
            "Compiling", lambda program: pipeline.verify(program, compilers), batch.programs, compiles=True
        )
    )
    findings = merge(result.findings for result in results)
    headline = f"Compiled {batch.describe(len(results), settings)}: {summary.tally(findings)}."
    compilations = (compilation for result in results for compilation in result.compilations)
    return batch.finish(findings, [headline, *summary.compile_tests(compilations)])
