"""What git ignores. Git is asked, since the answer rests on its index and its configuration too."""

import os
from collections.abc import Callable

# Git sets these for its hooks. They would make it answer for that one repository, wherever it is asked.
_OF_ONE_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_LIST = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


def ignored_by_git(folder: str, warn: Callable[[str], None]) -> set[str]:
    """The files and whole folders below `folder`. Git does not look into a repository within another."""
    import subprocess

    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", *_LIST],
            cwd=folder,
            env={name: value for name, value in os.environ.items() if name not in _OF_ONE_REPOSITORY},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except FileNotFoundError:
        return set()
    if b"safe.directory" in done.stderr:
        reason = "git refuses another user's repository (`safe.directory`)"
        warn(f"{folder}: ignored files are taken too: {reason}")
    return {os.path.join(folder, name.rstrip("/")) for name in os.fsdecode(done.stdout).split("\0") if name}
