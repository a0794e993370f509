"""`clfixer check` reports the findings in files, or writes them to a baseline."""

from typing import Annotated

from typer import Option

from clfixer.cli.batch import Batch
from clfixer.cli.commands import EXIT_STATUS, command
from clfixer.cli.options import ExitPolicy, Inputs, Selection
from clfixer.core.errors import ClfixerError
from clfixer.core.results import CheckResult
from clfixer.frontend import Program
from clfixer.project.routing import pipeline_for
from clfixer.report import summary


@command(epilog=EXIT_STATUS)
def check(
    inputs: Inputs,
    selection: Selection,
    policy: ExitPolicy,
    write_baseline: Annotated[
        bool, Option("--write-baseline", help="Accept all of today's findings.")
    ] = False,
) -> int:
    """Report findings; needs no compiler and no GPU."""
    batch = Batch(inputs, selection, policy, write_baseline=write_baseline)
    is_sarif = inputs.format == "sarif"

    def check_one(program: Program) -> CheckResult:
        settings = batch.settings(program)._replace(spells_out_fixes=is_sarif)
        return pipeline_for(program).check(program, settings)

    results = batch.run("Checking", batch.caching(lambda _: ("check", is_sarif), check_one), batch.programs)
    counted = batch.without_included_headers(results)
    findings = batch.reported(counted)
    if batch.baselines and write_baseline:
        if batch.failures:
            raise ClfixerError(f"{min(batch.failures)}; no baseline was written")
        batch.baselines.write(selection)
    lines = [
        *summary.skipped(results.values(), inputs.show_all),
        *summary.by_rule(findings),
        *summary.most_missing(findings),
        f"Checked {batch.describe(len(results))}: {summary.tally(findings)}.",
        *summary.fixable(findings),
        *summary.unchecked(each for result in counted.values() for each in result.unchecked),
    ]
    return batch.finish(findings, lines)
