"""Writes each program as files that `check`, `fix` and `verify` can read, for `run --dump`."""

import os
import shlex

from clfixer.frontend import includes
from clfixer.intercept.submission import Submission
from clfixer.project.writing import Change, write_all


def dump(folder: str, submission: Submission, fixed: bytes | None) -> None:
    headers = os.path.join(folder, f"{submission.name}.headers")
    options = os.fsencode(
        shlex.join(_implied_options(submission, headers) + _words(submission.options)) + "\n"
    )
    stem, fixed_stem = os.path.join(folder, submission.name), os.path.join(folder, "fixed", submission.name)
    changes = [
        Change(stem + submission.suffix, submission.source),
        Change(f"{stem}.options", options),
        Change(fixed_stem + submission.suffix, fixed or submission.source),
        Change(f"{fixed_stem}.options", options),
    ]
    for name, text in submission.headers:
        path = os.path.normpath(os.path.join(headers, name))
        if path.startswith(headers + os.sep):
            changes.append(Change(path, text))
    write_all(changes)


def _implied_options(submission: Submission, headers: str) -> list[str]:
    """`-I` for the places where the driver finds headers without being told."""
    words = [f"-I{headers}"] if submission.headers else []
    names = includes.mentions(submission.source).names if submission.searches_folder else []
    if any(includes.Resolver().find(name, [submission.folder]) for name in names):
        words.append(f"-I{submission.folder}")
    return words


def _words(options: str) -> list[str]:
    try:
        return shlex.split(options)
    except ValueError:  # To most drivers a lone quote is a character like any other.
        return options.split()
