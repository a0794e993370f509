"""From all that the rules say to what the user is told, and which fixes may be made."""

from collections.abc import Sequence

from clfixer.driver.configurations import Checked
from clfixer.driver.filters.doubts import with_doubts
from clfixer.driver.filters.merging import merged
from clfixer.driver.filters.missing import without_follow_on_errors
from clfixer.driver.filters.suppression import unsuppressed
from clfixer.driver.filters.variants import agreed_by_builds
from clfixer.driver.settings import Settings
from clfixer.rules.rule import Report


def filtered(checked: Sequence[Checked], settings: Settings) -> list[Report]:
    reports = list(map(with_doubts, merged(checked)))
    reports = agreed_by_builds(reports, checked)
    reports = without_follow_on_errors(reports)
    return unsuppressed(reports, list(dict.fromkeys(each.unit for each in checked)), settings)
