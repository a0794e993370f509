"""The commands and their options."""

import argparse
from collections.abc import Callable, Sequence
from typing import NoReturn

from clfixer.core.errors import ClfixerError
from clfixer.report import FORMATS
from clfixer.version import VERSION

EXIT_STATUS = "Exit status: 0 no findings left, 1 findings, 2 clfixer could not do its job."

_FOR_RUFF_USERS = {
    "--fix": "`clfixer fix`",
    "--diff": "`clfixer fix --diff`",
    "--unsafe-fixes": "`clfixer fix --unsafe`",
    "--output-format": "--format",
    "--extend-exclude": "--exclude",
    "--isolated": "--no-config",
    "--add-noqa": "`clfixer check --write-baseline`",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ClfixerError(f"{message} (see `{self.prog} --help`)")


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    # Only the one command's parser is built: all of them would show in the start-up time.
    command, *rest = words if words and words[0] in COMMANDS else _overview(words)
    parser = command_parser(command)
    arguments, leftovers = parser.parse_known_args(rest, argparse.Namespace(command=command))
    # argparse takes only the first run of paths; compilers let options and files mix.
    for index, word in enumerate(leftovers):
        is_option = word.startswith("-") and word != "-" and "--" not in leftovers[: index + 1]
        if is_option or "paths" not in arguments:
            instead = _FOR_RUFF_USERS.get(word.partition("=")[0])
            parser.error(f"unrecognized argument {word}" + (f"; use {instead}" if instead else ""))
        if word != "--":
            arguments.paths.append(word)
    return arguments


def command_parser(command: str) -> Parser:
    summary, declare = COMMANDS[command]
    parser = Parser(
        prog=f"clfixer {command}", description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False
    )
    declare(parser)
    return parser


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


def _overview(words: Sequence[str]) -> NoReturn:
    parser = Parser(
        prog="clfixer",
        description="A linter and portability rewriter for GPU kernel source.",
        epilog="`clfixer COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"clfixer {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (summary, _) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args(words)
    parser.error("the command comes first")


def _check(parser: Parser) -> None:
    _findings(parser)
    parser.add_argument("--write-baseline", action="store_true", help="accept all of today's findings")


def _findings(parser: Parser) -> None:
    _inputs(parser)
    _selection(parser)
    _fail_on(parser)
    parser.add_argument("--exit-zero", action="store_true", help="give exit status 0 in spite of findings")
    baseline = parser.add_mutually_exclusive_group()
    baseline.add_argument("--baseline", metavar="FILE", help="leave out the findings that this file holds")
    baseline.add_argument(
        "--no-baseline", dest="baseline", action="store_const", const="", help="show known findings too"
    )


def _fix(parser: Parser) -> None:
    _findings(parser)
    _unsafe(parser)
    destination = parser.add_mutually_exclusive_group()
    destination.add_argument("--diff", action="store_true", help="print the patch, write nothing")
    destination.add_argument(
        "--output-dir", metavar="DIR", help="leave the inputs alone and write each, changed or not, under DIR"
    )
    parser.add_argument(
        "--verify",
        action="store_true",
        help="compile the result, and go on repairing from what the compiler says",
    )
    _platform(parser)


def _verify(parser: Parser) -> None:
    _inputs(parser)
    _platform(parser)
    parser.add_argument(
        "--replay", action="store_true", help="fix what `run --record` saved, and prove it by running both"
    )
    parser.add_argument("--device", metavar="NAME", help="the Vulkan device for --replay (default: lavapipe)")
    _unsafe(parser)
    parser.set_defaults(fail_on="error", exit_zero=False)


def _run(parser: Parser) -> None:
    parser.usage = "%(prog)s [options] -- PROGRAM [ARGUMENT ...]"
    _target(parser, default="the device that the program builds for")
    _selection(parser)
    _unsafe(parser)
    parser.add_argument("--dump", metavar="DIR", help="save each program, its options and its fixed form")
    parser.add_argument("--record", metavar="DIR", help="save kernel launches, for `verify --replay`")
    parser.add_argument(
        "--as-target", action="store_true", help="report the target's limits and extensions to the program"
    )
    _no_cache(parser)
    parser.add_argument("program", nargs=argparse.REMAINDER, metavar="PROGRAM", help="the command to run")


def _name(parser: Parser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME")


def _targets(parser: Parser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("name", nargs="?", metavar="NAME")
    choice.add_argument(
        "--from-device",
        metavar="PLATFORM",
        help="print a target file for this OpenCL platform's first device",
    )


def _inputs(parser: Parser) -> None:
    parser.epilog = EXIT_STATUS
    parser.usage = "%(prog)s [options] PATH..."
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file, a folder, or - for standard input")
    _target(parser, default="portable")
    _build_option(parser, "-D", "NAME[=VALUE]", "define a macro")
    _build_option(parser, "-U", "NAME", "undefine a macro")
    _build_option(parser, "-I", "DIR", "look for headers here")
    _build_option(parser, "-x", "LANGUAGE", "cl, hip or cuda (default: by the suffix, or else the text)")
    parser.add_argument(
        "--std", "-cl-std", metavar="VERSION", help="the OpenCL C or C++ version (default: CL1.2, c++17)"
    )
    parser.add_argument("--format", choices=FORMATS, default="text", help="of the report (default: text)")
    parser.add_argument("--show-all", action="store_true", help="show every finding in full, ungrouped")
    parser.add_argument(
        "-j", "--jobs", type=positive, metavar="N", help="files at a time (default: all cores)"
    )
    _no_cache(parser)
    _configuration(parser)


def _configuration(parser: Parser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--config", metavar="FILE", help="use this configuration for every file")
    choice.add_argument("--no-config", action="store_true", help="read no configuration")
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="PATTERN",
        help="leave these files out too; repeatable",
    )
    parser.add_argument(
        "--force-exclude",
        action="store_true",
        help="leave out named files that are excluded or hold no kernel",
    )
    parser.add_argument(
        "--with-dependents",
        action="store_true",
        help="also check the kernels that include a named file, or that it configures",
    )
    parser.add_argument("--stdin-filename", metavar="PATH", help="treat standard input as this file")


def _completion(parser: Parser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def _build_option(parser: Parser, flag: str, metavar: str, summary: str) -> None:
    """All go into one list, since the order of `-D` and `-U` matters."""
    parser.add_argument(
        flag,
        dest="build_words",
        action="extend",
        default=[],
        type=lambda value: (flag, value),
        metavar=metavar,
        help=summary,
    )


def _target(parser: Parser, default: str) -> None:
    parser.add_argument(
        "--target",
        action="append",
        default=[],
        metavar="NAME",
        help=f"one of `clfixer targets`, or a .toml file; repeatable (default: {default})",
    )


def _selection(parser: Parser) -> None:
    parser.add_argument(
        "--select", action="append", metavar="RULES", help="use these in place of the default rules"
    )
    parser.add_argument("--extend-select", action="append", default=[], metavar="RULES", help="use these too")
    parser.add_argument("--ignore", action="append", default=[], metavar="RULES", help="leave these out")


def _fail_on(parser: Parser) -> None:
    parser.add_argument(
        "--fail-on",
        choices=("warning", "error"),
        help="the least severity that gives exit status 1 (default: warning)",
    )


def _unsafe(parser: Parser) -> None:
    parser.add_argument(
        "--unsafe", action="store_true", help="also apply fixes that rest on a stated assumption"
    )


def _platform(parser: Parser) -> None:
    parser.add_argument(
        "--platform",
        metavar="NAME",
        help="compile on this OpenCL platform in place of the target's own compiler",
    )


def _no_cache(parser: Parser) -> None:
    parser.add_argument("--no-cache", action="store_true", help="neither read nor write cached results")


COMMANDS: dict[str, tuple[str, Callable[[Parser], None]]] = {
    "check": ("report findings; needs no compiler and no GPU", _check),
    "fix": ("rewrite, then report what is left", _fix),
    "verify": ("run the compile test alone", _verify),
    "run": ("run a program, fixing each kernel that it builds", _run),
    "rules": ("list the rules, or show one rule's page", _name),
    "targets": ("list the targets, or show one", _targets),
    "completion": ("print a script that makes a shell complete this command", _completion),
}
