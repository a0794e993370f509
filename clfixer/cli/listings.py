"""The commands that only print what clfixer knows: its rules, its targets and its completion script."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from typer import Argument, Context, Option
from typer.completion import get_completion_script  # type: ignore[attr-defined]

from clfixer.cli.commands import COMPLETION_VARIABLE, command
from clfixer.cli.console import is_capable_terminal, wants_colour, write
from clfixer.cli.parsing import PROGRAM
from clfixer.driver.settings import known_rule
from clfixer.report.terminal import harmless, paint
from clfixer.rules import all_rules, load_rule, rule_names
from clfixer.targets import builtin_targets, load_target, target_names

PAGE_WIDTH = 100


@command()
def rules(
    name: Annotated[str | None, Argument(metavar="NAME", help="A rule.", autocompletion=rule_names)] = None,
) -> None:
    """List the rules, or show one rule's page."""
    if name is None:
        rows = [
            (rule.name, "on" if rule.default else "off", "yes" if rule.fixable else "no", rule.summary())
            for rule in all_rules().values()
        ]
        _print_table(("Rule", "Default", "Fix", "Finds"), rows)
        return
    page = load_rule(known_rule(name)).page()
    if is_capable_terminal(sys.stdout):
        from rich.console import Console
        from rich.markdown import Markdown

        console = Console()
        console.print(Markdown(page, code_theme="ansi_dark"), width=min(console.width, PAGE_WIDTH))
    else:
        write(sys.stdout, page)


@command()
def targets(
    context: Context,
    name: Annotated[
        str | None,
        Argument(metavar="NAME", help="A built-in target or a .toml file.", autocompletion=target_names),
    ] = None,
    from_device: Annotated[
        str | None,
        Option(metavar="PLATFORM", help="Print a target file for this OpenCL platform's first device."),
    ] = None,
) -> None:
    """List the targets, or show one."""
    if name is not None and from_device is not None:
        context.fail("a NAME is not allowed with --from-device")
    if from_device is not None:
        from clfixer.cli.device_target import describe_device

        _print_toml(*describe_device(from_device))
    elif name is None:
        rows = [(target.name, target.compiler, target.description) for target in builtin_targets()]
        _print_table(("Target", "Compiler", "Devices"), rows)
    else:
        keys = load_target(name)._asdict()
        _print_toml(keys.pop("name"), keys)


@command()
def completion(
    shell: Annotated[Literal["bash", "zsh", "fish"], Argument(metavar="SHELL", help="bash, zsh or fish.")],
) -> None:
    """Print a script that makes a shell complete this command."""
    script = get_completion_script(prog_name=PROGRAM, complete_var=COMPLETION_VARIABLE, shell=shell)
    write(sys.stdout, script + "\n")


def _print_table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """One line a row, however long, so that it can be grepped."""
    widths = [max(map(len, column)) for column in zip(heading, *rows, strict=True)]
    first, *others = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in (heading, *rows))
    write(sys.stdout, "\n".join([paint(first, "bold", wants_colour(sys.stdout)), *others, ""]))


def _print_toml(comment: str, keys: Mapping[str, object]) -> None:
    # Strings, numbers, booleans and their lists are spelled alike in JSON and TOML.
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items())
    write(sys.stdout, "\n".join([f"# {harmless(comment)}", *lines, ""]))
