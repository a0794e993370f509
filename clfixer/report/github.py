"""The `github` format: workflow commands, which GitHub Actions shows as annotations."""

import os

from clfixer.core.findings import Finding
from clfixer.report import Listing
from clfixer.report.terminal import harmless


def render(listing: Listing) -> str:
    return "".join(map(_annotation, listing.findings))


def _annotation(finding: Finding) -> str:
    properties = {
        "title": f"clfixer ({finding.rule})",
        "file": os.path.normpath(finding.path),
        "line": finding.line,
        "col": finding.column,
        "endColumn": finding.column + finding.location.length,
    }
    # The log shows only the message, so it repeats the position.
    lines = [f"{finding.path}:{finding.line}:{finding.column}: {finding.message}"]
    for message, location in finding.notes:
        lines.append(f"note: {location.path}:{location.line}: {message}" if location else f"note: {message}")
    listed = ",".join(f"{name}={_property(str(value))}" for name, value in properties.items())
    return f"::{finding.severity} {listed}::{'%0A'.join(map(_data, lines))}\n"


def _data(text: str) -> str:
    return harmless(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
