"""`clfixer rules`."""

import argparse
import sys
from difflib import get_close_matches

from clfixer.cli.console import is_capable_terminal, write
from clfixer.cli.table import print_table
from clfixer.errors import ClfixerError
from clfixer.rules import all_rules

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
        close = get_close_matches(arguments.name, rules, n=1)
        hint = f"did you mean {close[0]!r}?" if close else "`clfixer rules` lists them"
        raise ClfixerError(f"unknown rule {arguments.name!r}; {hint}")
    return 0


def _show(page: str) -> None:
    if is_capable_terminal(sys.stdout):
        from rich.console import Console
        from rich.markdown import Markdown

        console = Console()
        console.print(Markdown(page, code_theme="ansi_dark"), width=min(console.width, PAGE_WIDTH))
    else:
        write(sys.stdout, page)
