"""`clfixer check`."""

import argparse

from clfixer.cli.batch import Batch, rule_settings, without_included_headers
from clfixer.program import Program
from clfixer.report import merge, summary
from clfixer.results import CheckResult


def execute(arguments: argparse.Namespace) -> int:
    settings = rule_settings(arguments)
    batch = Batch(arguments)

    def check(program: Program) -> CheckResult:
        from clfixer import pipeline  # A cached run never loads libclang.

        return pipeline.check(program, settings)

    results = batch.run("Checking", batch.caching(("check", settings), check), batch.programs)
    findings = merge(result.findings for result in batch.in_order(without_included_headers(results)))
    headline = f"Checked {batch.describe(len(results), settings)}: {summary.tally(findings)}."
    hidden = summary.unchecked(each for result in results.values() for each in result.unchecked)
    return batch.finish(findings, [*summary.by_rule(findings), headline, *summary.fixable(findings), *hidden])
