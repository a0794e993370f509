"""`clfixer targets` lists the targets, or shows one with the keys that it inherits."""

import json
import sys
from collections.abc import Mapping

from clfixer.cli.console import print_table, write
from clfixer.report.terminal import harmless
from clfixer.targets import builtin_targets, load_target


def list_targets() -> None:
    rows = [(target.name, target.compiler, target.description) for target in builtin_targets()]
    print_table(("Target", "Compiler", "Devices"), rows)


def show_target(name: str) -> None:
    keys = load_target(name)._asdict()
    write(sys.stdout, as_toml(harmless(keys.pop("name")), keys))


def as_toml(comment: str, keys: Mapping[str, object]) -> str:
    # Strings, numbers, booleans and their lists are spelled alike in JSON and TOML.
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items())
    return "\n".join([f"# {comment}", *lines, ""])
