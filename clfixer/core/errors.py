"""The one exception that users see, as a line of text and not as a traceback."""


class ClfixerError(Exception):
    """clfixer could not do its job. The message is one line, written for the user."""
