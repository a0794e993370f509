"""`clfixer completion`: a script for the shell, made from the parsers."""

import argparse
import shlex
import sys
from collections.abc import Iterator
from typing import NamedTuple

from clfixer.cli.console import write
from clfixer.cli.parser import COMMANDS, command_parser
from clfixer.rules import rule_names
from clfixer.targets import builtin_targets


class Option(NamedTuple):
    flag: str
    summary: str
    takes_value: bool
    values: list[str]


def execute(arguments: argparse.Namespace) -> int:
    lines = _fish() if arguments.shell == "fish" else _bash()
    opening = "autoload -U +X bashcompinit && bashcompinit\n" if arguments.shell == "zsh" else ""
    write(sys.stdout, opening + "".join(f"{line}\n" for line in lines))
    return 0


def _options(command: str) -> Iterator[Option]:
    """The flag of a positional argument is empty."""
    targets = [target.name for target in builtin_targets()]
    known = {"target": targets, "select": rule_names(), "extend_select": rule_names(), "ignore": rule_names()}
    known["name"] = rule_names() if command == "rules" else targets
    for action in command_parser(command)._actions:
        values = list(action.choices or known.get(action.dest, ()))
        for flag in action.option_strings or [""]:
            yield Option(flag, action.help or "", action.nargs != 0, values)


def _bash() -> Iterator[str]:
    yield "_clfixer() {"
    yield '  local current=${COMP_WORDS[COMP_CWORD]} offered=""'
    yield f"  if [[ $COMP_CWORD == 1 ]]; then offered='{' '.join(COMMANDS)}'; else"
    yield '    case "${COMP_WORDS[1]} ${COMP_WORDS[COMP_CWORD-1]} $current" in'
    for command in COMMANDS:
        options = list(_options(command))
        for option in options:
            if option.flag and option.takes_value:
                yield f"      '{command} {option.flag} '*) offered='{' '.join(option.values)}' ;;"
        yield f"      '{command} '*' -'*) offered='{' '.join(each.flag for each in options if each.flag)}' ;;"
        operands = " ".join(value for each in options if not each.flag for value in each.values)
        yield f"      '{command} '*) offered='{operands}' ;;"
    yield "    esac"
    yield "  fi"
    yield '  COMPREPLY=($(compgen -W "$offered" -- "$current"))'
    yield "}"
    yield "complete -o default -F _clfixer clfixer"


def _fish() -> Iterator[str]:
    for command, (summary, _) in COMMANDS.items():
        yield shlex.join(
            ["complete", "-c", "clfixer", "-n", "__fish_use_subcommand", "-fa", command, "-d", summary]
        )
        for flag, meaning, takes_value, values in _options(command):
            words = ["complete", "-c", "clfixer", "-n", f"__fish_seen_subcommand_from {command}"]
            if flag:
                words += ["-l" if flag.startswith("--") else "-o", flag.lstrip("-"), "-d", meaning]
                words += ["-r"] * takes_value
            if flag or values:
                yield shlex.join([*words, *(["-fa", " ".join(values)] if values else [])])
