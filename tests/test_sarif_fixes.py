import json
from pathlib import Path
from urllib.parse import unquote

import attrs
import pytest
import sarif_om
from command import HEADER, INCLUDER, NARROWED, PI, WARNED, clfixer, findings, put, snapshot

pytestmark = pytest.mark.usefixtures("project")
# The classes of `sarif_om` are generated from the 2.1.0 schema.
TYPES = {
    "runs": "Run",
    "tool": "Tool",
    "driver": "ToolComponent",
    "rules": "ReportingDescriptor",
    "shortDescription": "MultiformatMessageString",
    "help": "MultiformatMessageString",
    "invocations": "Invocation",
    "results": "Result",
    "message": "Message",
    "description": "Message",
    "locations": "Location",
    "relatedLocations": "Location",
    "physicalLocation": "PhysicalLocation",
    "artifactLocation": "ArtifactLocation",
    "region": "Region",
    "deletedRegion": "Region",
    "fixes": "Fix",
    "artifactChanges": "ArtifactChange",
    "replacements": "Replacement",
    "insertedContent": "ArtifactContent",
}


def build(kind, members):
    """Raises on a property that the schema lacks, or requires and does not get."""
    names = {field.metadata["schema_property_name"]: field.name for field in attrs.fields(kind)}
    kind(**{names[key]: value for key, value in members.items()})
    for key, value in members.items():
        for part in value if isinstance(value, list) else [value]:
            if isinstance(part, dict) and key != "properties":
                build(getattr(sarif_om, TYPES[key]), part)


def apply(change):
    path = Path(unquote(change["artifactLocation"]["uri"]))
    text = path.read_bytes().decode()
    lines = text.splitlines(keepends=True)
    for replacement in reversed(change["replacements"]):
        region = replacement["deletedRegion"]
        start, end = (
            len("".join(lines[: region[f"{side}Line"] - 1])) + region[f"{side}Column"] - 1
            for side in ("start", "end")
        )
        text = text[:start] + replacement["insertedContent"]["text"] + text[end:]
    path.write_bytes(text.encode())


def test_fixes_in_the_log_are_those_that_fix_makes():
    files = {
        "my é.cl": NARROWED.replace(b"out[1]", "/* é */ out[1]".encode()).replace(b"\n", b"\r\n"),
        "hinted.cl": WARNED,
        "user.cl": INCLUDER,
        "common.h": HEADER,
        "host.py": b'import pyopencl\npyopencl.Program(context, """' + NARROWED + b'""")\n',
    }
    for name, data in files.items():
        put(name, data)
    log = json.loads(clfixer("check", *PI, ".", "--format=sarif").stdout)
    build(sarif_om.SarifLog, log)
    fixes = {json.dumps(fix) for result in log["runs"][0]["results"] for fix in result["fixes"]}
    for fix in fixes:
        for change in json.loads(fix)["artifactChanges"]:
            apply(change)
    applied = snapshot()
    for name, data in files.items():
        put(name, data)
    assert findings("fix", *PI, ".") == [] and snapshot() == applied
