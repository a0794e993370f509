"""The typer application, with which each command registers when its module is imported."""

import os
import sys
from collections.abc import Callable
from importlib import import_module
from typing import Annotated, Any

from typer import Exit, Option, Typer, TyperException
from typer.main import get_command

from clfixer.cli.console import write
from clfixer.cli.parsing import PROGRAM, Command, usage_message, with_option_groups
from clfixer.core.errors import ClfixerError
from clfixer.version import VERSION

COMPLETION_VARIABLE = "_CLFIXER_COMPLETE"
EXIT_STATUS = "Exit status: 0 no findings left, 1 findings, 2 clfixer could not do its job."
_MODULES = {name: name for name in ("check", "fix", "verify", "run")}
_MODULES |= dict.fromkeys(("rules", "targets", "completion"), "listings")

app = Typer(
    epilog="`clfixer COMMAND --help` lists a command's options.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    rich_markup_mode=None,
)


def command(**settings: Any) -> Callable[[Callable[..., int | None]], object]:
    return lambda function: app.command(cls=Command, **settings)(with_option_groups(function))


def _print_version(wanted: bool) -> None:
    if wanted:
        write(sys.stdout, f"{PROGRAM} {VERSION}\n")
        raise Exit


@app.callback()
def overview(
    version: Annotated[
        bool, Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """A linter and portability rewriter for GPU kernel source."""


def dispatch(words: list[str]) -> int:
    try:
        return _invoke(words)
    except Exit as stop:
        return stop.exit_code
    except TyperException as error:
        raise ClfixerError(usage_message(error)) from None


def _invoke(words: list[str]) -> int:
    # To keep the start quick, only the command that is named is loaded. Help and completion need them all.
    for name in words[:1] if words and words[0] in _MODULES else _MODULES:
        import_module(f"clfixer.cli.{_MODULES[name]}")
    group = get_command(app)
    if os.environ.get(COMPLETION_VARIABLE):
        group.main(words, PROGRAM, COMPLETION_VARIABLE)  # Answers the shell, and exits.
    # Not through `main`, which would turn a closed pipe into status 1: that one means findings.
    with group.make_context(PROGRAM, words) as context:
        return group.invoke(context) or 0
