"""What typer lacks for a compiler-like command line: option groups, the order of options, one-line errors."""

import inspect
from collections.abc import Callable
from functools import wraps
from itertools import pairwise
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption

PROGRAM = "clfixer"
OPTION_ORDER = "clfixer.option_order"
"""The key in `Context.meta` of the options that were given, each time that they were, by their first name."""

_EXCLUSIVE = (
    ("--config", "--no-config"),
    ("--baseline", "--no-baseline"),
    ("--write-baseline", "--no-baseline"),
    ("--diff", "--output-dir"),
)
_FOR_RUFF_USERS = {
    "--fix": "`clfixer fix`",
    "--diff": "`clfixer fix --diff`",
    "--unsafe-fixes": "`clfixer fix --unsafe`",
    "--output-format": "--format",
    "--extend-exclude": "--exclude",
    "--isolated": "--no-config",
    "--add-noqa": "`clfixer check --write-baseline`",
}


def with_option_groups(command: Callable[..., int | None]) -> Callable[..., int | None]:
    """Show typer the fields of each NamedTuple parameter as options, and hand the command the tuple."""
    own = inspect.signature(command).parameters
    groups = {name: each.annotation for name, each in own.items() if hasattr(each.annotation, "_fields")}

    @wraps(command)
    def call(**values: Any) -> int | None:
        filled = {name: group._make(map(values.pop, group._fields)) for name, group in groups.items()}
        return command(**filled, **values)

    flattened = [
        field.replace(kind=field.KEYWORD_ONLY)
        for name, each in own.items()
        for field in (inspect.signature(groups[name]).parameters.values() if name in groups else [each])
    ]
    call.__signature__ = inspect.Signature(flattened)  # type: ignore[attr-defined]
    return call


class Command(TyperCommand):
    # `ctx` is of a class in typer's private copy of click.
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        rest = super().parse_args(ctx, list(args))
        if ctx.resilient_parsing:  # A shell asks for completions, of a line that is not finished.
            return rest
        values, _, order = self.make_parser(ctx).parse_args(list(args))
        options = [each for each in order if isinstance(each, TyperOption)]
        given = ctx.meta[OPTION_ORDER] = [option.opts[0] for option in options]
        for one, other in _EXCLUSIVE:
            if one in given and other in given:
                ctx.fail(f"{one} is not allowed with {other}")
        # Typer takes any word as a value. With $DIR empty, `fix -I $DIR --diff` would then edit the files.
        neighbours = set(pairwise(args))
        for option in options:
            taken = values[str(option.name)]
            for value in taken if option.multiple else [str(taken)]:
                if value[:1] == "-" and value != "-" and neighbours & {(flag, value) for flag in option.opts}:
                    ctx.fail(f"{option.opts[0]} needs a value, but is followed by {value}")
        return rest

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Typer would put braces around each required argument."""
        return [piece.strip("{}") for piece in super().collect_usage_pieces(ctx)]


def usage_message(error: typer.TyperException) -> str:
    # Typer reads an unknown `-cl-mad-enable` again as `-c -l ...`. Its first error has the whole word.
    if isinstance(error.__context__, type(error)):
        error = error.__context__
    instead = _FOR_RUFF_USERS.get(getattr(error, "option_name", ""))
    is_unknown = hasattr(error, "possibilities")
    message = f"{error.message}; use {instead}" if instead and is_unknown else error.format_message()
    message = message[:1].lower() + message[1:].replace("\n\t", " ").rstrip(".")
    context = getattr(error, "ctx", None)
    return f"{message} (see `{context.command_path if context else PROGRAM} --help`)"
