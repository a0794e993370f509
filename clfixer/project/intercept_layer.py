"""Pairs sources with their options in what Intel's OpenCL Intercept Layer dumps (`DumpProgramSource`)."""

import os
import re
from functools import cache

# CLI_<program number>_<hash>_source.cl, and for each build
# CLI_<program number>_<hash>_<build number>_<options hash>_options.txt. `OmitProgramNumber` drops the first.
_PROGRAM = r"(CLI_(?:\d{4,7}_)?[0-9A-F]{8})"
_SOURCE = _PROGRAM + r"_source\.cl"
_OPTIONS = _PROGRAM + r"(?:_\d{4,7}(?:_[0-9A-F]{8})?)?(?:_compile)?_options\.txt"


def options_files(source_path: str) -> list[str]:
    """One for each time that the program was built with options."""
    folder, name = os.path.split(source_path)
    match = re.fullmatch(_SOURCE, name) if name.startswith("CLI_") else None
    return [os.path.join(folder, each) for each in _listing(folder).get(match[1], ())] if match else []


def is_for_linking(options_path: str) -> bool:
    return options_path.endswith("_compile_options.txt")


def is_by_product(path: str) -> bool:
    name = os.path.basename(path)
    return name.startswith(("CLI_", "clintercept_")) and name.endswith((".txt", ".bin", ".spv", ".json"))


@cache
def _listing(folder: str) -> dict[str, list[str]]:
    by_program: dict[str, list[str]] = {}
    for name in sorted(os.listdir(folder or ".")):
        if match := re.fullmatch(_OPTIONS, name):
            by_program.setdefault(match[1], []).append(name)
    return by_program
