"""`clfixer verify` compiles files as they are, with each target's own compiler."""

from clfixer.cli.batch import Batch
from clfixer.cli.options import Inputs
from clfixer.core.results import VerifyResult
from clfixer.frontend.program import Program
from clfixer.project.routing import pipeline_for
from clfixer.report import summary


def verify_files(inputs: Inputs, platform: str | None) -> int:
    batch = Batch(inputs)
    compilers = batch.compilers(platform)

    def verify(program: Program) -> VerifyResult:
        return pipeline_for(program).verify(program, compilers[program.path])

    results = batch.run("Compiling", verify, batch.programs, compiles=True)
    findings = batch.reported({path: result.findings for path, result in results.items()})
    ordered = batch.in_order(results)
    lines = [
        *summary.skipped([note for result in ordered for note in result.skipped], inputs.show_all),
        f"Compiled {batch.describe(len(results))}: {summary.tally(findings)}.",
        *summary.compile_tests(compilation for result in ordered for compilation in result.compilations),
    ]
    return batch.finish(findings, lines)
