"""`clfixer check` reports the findings in files, or writes them to a baseline."""

from clfixer.cli.batch import Batch
from clfixer.cli.options import ExitPolicy, Inputs, Selection
from clfixer.core.errors import ClfixerError
from clfixer.core.results import CheckResult
from clfixer.frontend.program import Program
from clfixer.project.routing import pipeline_for
from clfixer.report import summary
from clfixer.report.missing import most_missing


def check_files(inputs: Inputs, selection: Selection, policy: ExitPolicy, *, write_baseline: bool) -> int:
    batch = Batch(
        inputs, selection, policy, spells_out_fixes=inputs.format == "sarif", write_baseline=write_baseline
    )

    def check(program: Program) -> CheckResult:
        return pipeline_for(program).check(program, batch.settings(program))

    results = batch.run("Checking", batch.caching(lambda _: "check", check), batch.programs)
    counted = batch.without_included_headers(results)
    findings = batch.reported({path: result.findings for path, result in counted.items()})
    if batch.baselines and write_baseline:
        if batch.failures:
            raise ClfixerError(f"{min(batch.failures)}; no baseline was written")
        batch.baselines.write(selection)
    lines = [
        *summary.skipped(
            [note for result in batch.in_order(results) for note in result.skipped], inputs.show_all
        ),
        *summary.by_rule(findings),
        *most_missing(findings),
        f"Checked {batch.describe(len(results))}: {summary.tally(findings)}.",
        *summary.fixable(findings),
        *summary.unchecked(each for result in counted.values() for each in result.unchecked),
    ]
    return batch.finish(findings, lines)
