"""`clfixer verify` compiles files as they are, with each target's own compiler."""

from typing import Annotated

from typer import Option

from clfixer.cli.batch import Batch
from clfixer.cli.commands import EXIT_STATUS, command
from clfixer.cli.options import Inputs, Platform, Unsafe
from clfixer.core.results import VerifyResult
from clfixer.frontend import Program
from clfixer.project.routing import pipeline_for
from clfixer.report import summary


@command(epilog=EXIT_STATUS)
def verify(
    inputs: Inputs,
    platform: Platform = None,
    replay: Annotated[
        bool, Option("--replay", help="Fix what `run --record` saved, and prove it by running both.")
    ] = False,
    device: Annotated[
        str | None, Option(metavar="NAME", help="The Vulkan device for --replay. Default: lavapipe.")
    ] = None,
    unsafe: Unsafe = False,
) -> int:
    """Run the compile test alone."""
    if replay:
        from clfixer.cli.replay import replay_recordings

        return replay_recordings(inputs, platform, device, unsafe=unsafe)
    if unsafe or device:
        inputs.context.fail("--unsafe and --device need --replay: alone, `verify` fixes and runs nothing")
    batch = Batch(inputs)
    compilers = batch.compilers(platform)

    def verify_one(program: Program) -> VerifyResult:
        return pipeline_for(program).verify(program, compilers[program.path])

    results = batch.run("Compiling", verify_one, batch.programs, compiles=True)
    findings = batch.reported(results)
    lines = [
        *summary.skipped(results.values(), inputs.show_all),
        f"Compiled {batch.describe(len(results))}: {summary.tally(findings)}.",
        *summary.compile_tests(each for result in results.values() for each in result.compilations),
    ]
    return batch.finish(findings, lines)
