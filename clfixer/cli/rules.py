"""`clfixer rules` lists the rules, or shows one rule's page."""

import sys

from clfixer.cli.console import is_capable_terminal, print_table, write
from clfixer.core.errors import ClfixerError
from clfixer.rules import all_rules, load_rule, rule_names, unknown_rule

PAGE_WIDTH = 100


def list_rules() -> None:
    rows = [
        (name, "on" if rule.default else "off", "yes" if rule.fixable else "no", rule.summary())
        for name, rule in all_rules().items()
    ]
    print_table(("Rule", "Default", "Fix", "Finds"), rows)


def show_rule(name: str) -> None:
    if name not in rule_names():
        raise ClfixerError(unknown_rule(name))
    page = load_rule(name).page()
    if is_capable_terminal(sys.stdout):
        from rich.console import Console
        from rich.markdown import Markdown

        console = Console()
        console.print(Markdown(page, code_theme="ansi_dark"), width=min(console.width, PAGE_WIDTH))
    else:
        write(sys.stdout, page)
