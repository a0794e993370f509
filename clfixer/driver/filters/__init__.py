"""From all that the rules say to what the user is told, and what may be fixed."""

from typing import TYPE_CHECKING

from clfixer.driver.settings import Settings

if TYPE_CHECKING:
    from clfixer.driver.inspection import Inspection
    from clfixer.rules.rule import Report


def sifted(faults: "list[Report]", inspection: "Inspection", settings: Settings) -> "list[Report]":
    """Each step is imported only for a program that needs it."""
    if inspection.program.variants:
        from clfixer.driver.filters.variants import agreed

        faults = agreed(faults, inspection)
    if any(fault.rule == "syntax-error" for fault in faults):
        from clfixer.driver.filters.missing import without_follow_on_errors

        faults = without_follow_on_errors(faults)
    if any(b"clfixer:" in file.data for unit in inspection.views for file in unit.files):
        from clfixer.driver.filters.suppression import unsuppressed

        faults = unsuppressed(faults, inspection.views, settings)
    return faults
