"""Seeded kernels for the unsafe fixes, each with a reference in which the fix's assumption is true.

Each module's `outcomes(seeds)` fixes its kernels, runs those that are left with no finding, and gives every
seed one of these words.
"""

SAME, DIFFERS = "same", "differs"
REPORTED = "keeps a finding"
UNTOUCHED = "draws no finding"
MISSED = "needs an unsafe fix that no rule offers"


def reason_not_to_run(result):
    assert not any(each.rule == "syntax-error" for each in result.findings), result.source
    return REPORTED if result.findings else None if result.changed else UNTOUCHED
