"""`clfixer rules`."""

import argparse
import sys

from clfixer.cli.console import is_capable_terminal, write
from clfixer.cli.table import print_table
from clfixer.core.errors import ClfixerError
from clfixer.rules import all_rules, unknown_rule

PAGE_WIDTH = 100


def execute(arguments: argparse.Namespace) -> int:
    rules = all_rules()
    if arguments.name is None:
        print_table(
            ("Rule", "Default", "Fix", "Finds"),
            [
                (name, "on" if rule.default else "off", "yes" if rule.fixable else "no", rule.summary())
                for name, rule in sorted(rules.items())
            ],
        )
    elif arguments.name in rules:
        _show(rules[arguments.name].page())
    else:
        raise ClfixerError(unknown_rule(arguments.name))
    return 0


def _show(page: str) -> None:
    if is_capable_terminal(sys.stdout):
        from rich.console import Console
        from rich.markdown import Markdown

        console = Console()
        console.print(Markdown(page, code_theme="ansi_dark"), width=min(console.width, PAGE_WIDTH))
    else:
        write(sys.stdout, page)
