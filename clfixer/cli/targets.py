"""`clfixer targets`."""

import argparse
import json
import sys

from clfixer.cli.console import write
from clfixer.cli.table import print_table
from clfixer.report.terminal import harmless
from clfixer.targets import builtin_targets, load_target


def execute(arguments: argparse.Namespace) -> int:
    if arguments.from_device is not None:
        from clfixer.cli.device_target import device_target_file  # It loads the compilers and the hook.

        write(sys.stdout, device_target_file(arguments.from_device))
    elif arguments.name is None:
        rows = [(target.name, target.compiler, target.description) for target in builtin_targets()]
        print_table(("Target", "Compiler", "Devices"), rows)
    else:
        keys = load_target(arguments.name)._asdict()
        # Strings, numbers, booleans and their lists are spelled alike in JSON and TOML.
        lines = [f"# {harmless(keys.pop('name'))}"]
        lines += (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items())
        write(sys.stdout, "\n".join([*lines, ""]))
    return 0
