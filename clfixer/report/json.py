"""The `json` format, for scripts: one list, with each finding on a line of its own."""

import json

from clfixer.core.findings import Finding, FixSummary, Location
from clfixer.report import Listing


def render(listing: Listing) -> str:
    lines = ",\n".join("  " + json.dumps(_finding(finding)) for finding in listing.findings)
    return f"[\n{lines}\n]\n" if lines else "[]\n"


def fix_object(fix: FixSummary) -> dict[str, object]:
    return {"description": fix.description, "safe": fix.safe, "assumption": fix.assumption}


def _finding(finding: Finding) -> dict[str, object]:
    return {
        **_position(finding.location),
        "end_column": finding.column + finding.location.length,
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
        "fix": fix_object(finding.fix) if finding.fix else None,
        "targets": finding.targets,
        "notes": [{"message": note.message, **_position(note.location)} for note in finding.notes],
    }


def _position(location: Location | None) -> dict[str, object]:
    return dict(zip(("path", "line", "column"), location or (None, None, None), strict=False))
