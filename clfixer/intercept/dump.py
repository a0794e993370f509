"""Writes each program as files that `check`, `fix` and `verify` can read, for `run --dump`."""

import os
import shlex

from clfixer.core.errors import errors_about
from clfixer.core.paths import options_path
from clfixer.core.permissions import write_owner_only
from clfixer.frontend.includes import mentions
from clfixer.intercept.jobs import Offer
from clfixer.intercept.submission import Submission, as_shell_words


def dump(folder: str, submission: Submission, offer: Offer) -> None:
    headers = os.path.join(folder, f"{submission.name}.headers")
    implied = _implied_options(submission, headers)
    given = submission.source, submission.options
    fixed = given if offer.source is None else (offer.source, offer.options)
    files: dict[str, bytes] = {}
    for place, (source, spelled) in (("", given), ("fixed", fixed)):
        options = shlex.join(implied + _words(spelled))
        path = os.path.join(folder, place, submission.path)
        files |= {path: source, options_path(path): os.fsencode(options + "\n")}
    for name, text in submission.headers:
        path = os.path.normpath(os.path.join(headers, name))
        if path.startswith(headers + os.sep):
            files[path] = text
    for path, data in files.items():
        with errors_about(f"{path}: cannot write it"):
            write_owner_only(path, data)


def _implied_options(submission: Submission, headers: str) -> list[str]:
    """`-I` for the places where the driver finds headers without being told."""
    words = [f"-I{headers}"] if submission.headers else []
    names = mentions(submission.source).names if submission.searches_folder else []
    if any(os.path.isfile(os.path.join(submission.folder, name)) for name in names):
        words.append(f"-I{submission.folder}")
    return words


def _words(options: str) -> list[str]:
    try:
        return shlex.split(as_shell_words(options))
    except ValueError:  # To most drivers a lone quote is a character like any other.
        return options.split()
