"""Findings as people and programs read them. One module a format, each with a `render(listing)`."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import import_module
from typing import NamedTuple

from clfixer.core.findings import Finding

FORMATS = ("text", "json", "sarif", "github")


class Listing(NamedTuple):
    """All that one command has to show."""

    findings: Sequence[Finding]
    failures: Sequence[str] = ()
    """A line for each file on which clfixer could not do its job."""
    colour: bool = False
    show_all: bool = False
    """Whether text shows in full what it would otherwise only count."""


def render(listing: Listing, format_name: str) -> str:
    text: str = import_module(f"clfixer.report.{format_name}").render(listing)
    return text


def merge(findings_by_input: Iterable[Iterable[Finding]]) -> list[Finding]:
    """All findings, with one in a header once, however many inputs include it and however they spell it."""
    real_path = cache(os.path.realpath)
    merged: list[Finding] = []
    seen: set[tuple[object, ...]] = set()
    for findings in findings_by_input:
        keyed = [((real_path(f.path), f.line, f.column, f.rule, f.severity, f.message), f) for f in findings]
        merged += (finding for key, finding in keyed if key not in seen)
        seen.update(key for key, _ in keyed)
    return merged
