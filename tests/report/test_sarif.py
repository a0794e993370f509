import json
import os
import re
from pathlib import Path
from urllib.parse import unquote

import attrs
import pytest
import sarif_om
from command import HEADER, INCLUDER, NARROWED, PI, REJECTED, WARNED, clfixer, findings, put, snapshot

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
    "toolExecutionNotifications": "Notification",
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


def is_position(value):
    return type(value) is int and value >= 1


def is_text(value):
    return isinstance(value, str)


def is_unique(values):
    return len({json.dumps(each, sort_keys=True) for each in values}) == len(values)


# What the schema asks of the values that clfixer writes.
VALUES = {
    **dict.fromkeys(("startLine", "startColumn", "endLine", "endColumn"), is_position),
    **dict.fromkeys(("text", "markdown", "name", "ruleId", "version"), is_text),
    "$schema": lambda value: value.startswith("https://") and value.endswith("2.1.0.json"),
    "id": lambda value: is_text(value) or (type(value) is int and value >= 0),
    "ruleIndex": lambda value: type(value) is int and value >= 0,
    "level": lambda value: value in ("none", "note", "warning", "error"),
    "columnKind": lambda value: value in ("utf16CodeUnits", "unicodeCodePoints"),
    "executionSuccessful": lambda value: isinstance(value, bool),
    "uri": re.compile(r"(file://)?([\w.~/-]|%[0-9A-F]{2})+", re.ASCII).fullmatch,
    "properties": lambda value: isinstance(value, dict),
}
LISTS = {
    **dict.fromkeys(
        ("runs", "invocations", "results", "locations", "toolExecutionNotifications"), lambda _: True
    ),
    **dict.fromkeys(("rules", "relatedLocations", "fixes"), is_unique),
    "artifactChanges": lambda values: values and is_unique(values),
    "replacements": bool,
}
NEEDED = {"Message": "text", "Region": "startLine", "PhysicalLocation": "artifactLocation"}


def validate(name, members):
    """Raises on a property that the schema lacks, or requires and does not get, and on a wrong value."""
    kind = getattr(sarif_om, name)
    names = {field.metadata["schema_property_name"]: field.name for field in attrs.fields(kind)}
    kind(**{names[key]: value for key, value in members.items()})
    assert name not in NEEDED or NEEDED[name] in members
    if name == "Region":
        start = members["startLine"], members["startColumn"]
        assert start <= (members.get("endLine", start[0]), members["endColumn"])
    for key, value in members.items():
        if key in VALUES:
            assert VALUES[key](value), (key, value)
        elif key in LISTS:
            assert isinstance(value, list) and LISTS[key](value), (key, value)
            for each in value:
                validate(TYPES[key], each)
        else:
            validate(TYPES[key], value)


@pytest.mark.parametrize("command", ["check", "fix", "verify"])
def test_log_keeps_to_the_schema(command):
    put("a: [é] 100%.cl", NARROWED)
    put(os.fsdecode(b"caf\xe9.cl"), b"\xef\xbb\xbf" + WARNED + b"int x = {0}[1](2)")
    put("user.cl", INCLUDER)
    put("common.h", HEADER)
    put("failing.cl", b'#include "/dev/zero"')
    outside = put("../outside.cl", REJECTED).resolve()
    log = json.loads(clfixer(command, *PI, ".", outside, "--format=sarif").stdout)
    validate("SarifLog", log)
    [run] = log["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert (
        log["version"] == "2.1.0" and run["results"] and run["invocations"][0]["toolExecutionNotifications"]
    )
    assert all(rules[result["ruleIndex"]]["id"] == result["ruleId"] for result in run["results"])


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
        "hinted.cl": WARNED.replace(b"made_up", b"max_constant_size(8)"),
        "user.cl": INCLUDER,
        "common.h": HEADER,
        "host.py": b'import pyopencl\npyopencl.Program(context, """' + NARROWED + b'""")\n',
    }
    for name, data in files.items():
        put(name, data)
    log = json.loads(clfixer("check", *PI, ".", "--format=sarif").stdout)
    validate("SarifLog", log)
    fixes = {json.dumps(fix) for result in log["runs"][0]["results"] for fix in result["fixes"]}
    for fix in fixes:
        for change in json.loads(fix)["artifactChanges"]:
            apply(change)
    applied = snapshot()
    for name, data in files.items():
        put(name, data)
    assert findings("fix", *PI, ".") == [] and snapshot() == applied
