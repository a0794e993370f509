"""Matches paths against the configuration's patterns, which are written as in `.gitignore`."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase


def matches(patterns: Sequence[str], path: str, folder: str) -> bool:
    """Whether a pattern, which starts from `folder`, names the path or a folder that holds it."""
    parts = os.path.relpath(path, folder or ".").split(os.sep) if patterns else []
    return any(_matches(pattern, parts) for pattern in patterns)


def _matches(pattern: str, parts: Sequence[str]) -> bool:
    steps = [step for step in pattern.split("/") if step not in ("", ".")]
    if "/" not in pattern.rstrip("/"):
        steps.insert(0, "**")
    reached = {0}
    for step in steps:
        if step == "**":
            reached = set(range(min(reached), len(parts) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], step)}
        if not reached:
            return False
    return True
