"""Questions about paths that discovery, the baseline and the writers of files must answer alike."""

import os


def is_within(path: str, root: str) -> bool:
    """Both paths must be absolute and normalised."""
    return path == root or path.startswith(os.path.join(root, ""))


def steps_down(root: str, path: str) -> list[str]:
    """`path` and each folder that holds it, as far as they lie below `root`. Both are as for `is_within`."""
    steps = []
    while path != root and is_within(path, root):
        steps.append(path)
        path = os.path.dirname(path)
    return steps[::-1]


def relative_name(path: str) -> str:
    """A relative path without `..`: from the working directory, or from `/` if `path` lies outside it."""
    here = os.getcwd()
    absolute = os.path.abspath(path)
    # The working directory is known by its real path, and the user may have spelled it through a link.
    real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
    for spelling in (absolute, real):
        if is_within(spelling, here):
            return os.path.relpath(spelling, here)
    return absolute.lstrip(os.sep)


def options_path(source_path: str) -> str:
    return os.path.splitext(source_path)[0] + ".options"
