class ClfixerError(Exception):
    """clfixer could not do its job. The message is one line, written for the user."""
