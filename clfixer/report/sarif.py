"""The `sarif` format, in version 2.1.0, for code scanning services and editors."""

import json
import os
from urllib.parse import quote

from clfixer.core.findings import Finding, FixSummary, Location
from clfixer.report import Listing
from clfixer.report.json import fix_object
from clfixer.rules import load_rule
from clfixer.version import VERSION

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render(listing: Listing) -> str:
    names = sorted({finding.rule for finding in listing.findings})
    failures = [{"level": "error", "message": _message(failure)} for failure in listing.failures]
    run = {
        "tool": {"driver": {"name": "clfixer", "version": VERSION, "rules": list(map(_rule, names))}},
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": failures}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, names.index(finding.rule)) for finding in listing.findings],
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def _rule(name: str) -> dict[str, object]:
    rule = load_rule(name)
    return {
        "id": name,
        "shortDescription": {"text": rule.summary()},
        "help": {"text": rule.page(), "markdown": rule.page()},
    }


def _result(finding: Finding, rule_index: int) -> dict[str, object]:
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": _message(finding.message),
        "locations": [_location(finding.location)],
        "relatedLocations": [
            {"id": index, "message": _message(note.message), **_location(note.location or finding.location)}
            for index, note in enumerate(finding.notes)
        ],
        **({"fixes": [_fix(finding.fix)]} if finding.fix and finding.fix.replacements else {}),
        "properties": {"targets": finding.targets, "fix": fix_object(finding.fix) if finding.fix else None},
    }


def _fix(fix: FixSummary) -> dict[str, object]:
    by_path: dict[str, list[object]] = {}
    for start, end, text in fix.replacements:
        region = _region(start, end.column) | {"endLine": end.line}
        replacement = {"deletedRegion": region, "insertedContent": {"text": text}}
        by_path.setdefault(start.path, []).append(replacement)
    assumption = "" if fix.safe else f" (unsafe; assumes: {fix.assumption})"
    return {
        "description": _message(fix.description + assumption),
        "artifactChanges": [
            {"artifactLocation": _artifact(path), "replacements": replacements}
            for path, replacements in by_path.items()
        ],
    }


def _artifact(path: str) -> dict[str, str]:
    return {"uri": ("file://" if os.path.isabs(path) else "") + quote(os.fsencode(os.path.normpath(path)))}


def _message(text: str) -> dict[str, str]:
    # In a message, `{0}` is a placeholder and `[text](place)` a link; kernel source may look like either.
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _location(location: Location) -> dict[str, object]:
    region = _region(location, location.column + location.length)
    return {"physicalLocation": {"artifactLocation": _artifact(location.path), "region": region}}


def _region(start: Location, end_column: int) -> dict[str, int]:
    return {"startLine": start.line, "startColumn": start.column, "endColumn": end_column}
