"""The one exception that users see, as a line of text and not as a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class ClfixerError(Exception):
    """clfixer could not do its job. The message is one line, written for the user."""


@contextmanager
def errors_about(subject: str) -> Iterator[None]:
    """Words a system error, or one of ours, as `subject: reason`."""
    try:
        yield
    except (ClfixerError, OSError) as error:
        raise ClfixerError(f"{subject}: {getattr(error, 'strerror', error)}") from None
