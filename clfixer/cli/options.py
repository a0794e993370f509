"""The options that several commands share, each declared once."""

# ruff: noqa: RUF012 (typer makes a new list for each run, and nothing changes the defaults)

from typing import Annotated, Any, Literal, NamedTuple

from typer import Argument, BadParameter, Context, Option

from clfixer.cli.parsing import OPTION_ORDER
from clfixer.core.findings import Severity
from clfixer.core.options import BuildOptions
from clfixer.report import FORMATS
from clfixer.rules import rule_names
from clfixer.targets import target_names


def target_option(default: str) -> Any:
    meaning = f"One of `clfixer targets`, or a .toml file. Repeatable. Default: {default}."
    return Option("--target", metavar="NAME", help=meaning, autocompletion=target_names)


def _rules_option(meaning: str) -> Any:
    return Option(metavar="RULES", help=meaning, autocompletion=rule_names)


def _build_option(flag: str, metavar: str, meaning: str) -> Any:
    # Typer leaves the `=` of `-x=cu` in the value.
    return Option(flag, metavar=metavar, help=meaning, parser=lambda value: value.removeprefix("="))


def _positive(text: str) -> int:
    digits = text.removeprefix("=")
    if not digits.isdecimal() or int(digits) < 1:
        raise BadParameter(f"expected a whole number above 0, not {text!r}")
    return int(digits)


NoCache = Annotated[bool, Option("--no-cache", help="Neither read nor write cached results.")]
Unsafe = Annotated[bool, Option("--unsafe", help="Also apply fixes that rest on a stated assumption.")]
Platform = Annotated[
    str | None,
    Option(metavar="NAME", help="Compile on this OpenCL platform in place of the target's own compiler."),
]


class Inputs(NamedTuple):
    """Which files to take, how to build them and how to report on them."""

    context: Context
    paths: Annotated[list[str], Argument(metavar="PATH...", help="Files, folders, or - for standard input.")]
    targets: Annotated[list[str], target_option("portable")] = []
    defines: Annotated[list[str], _build_option("-D", "NAME[=VALUE]", "Define a macro.")] = []
    undefines: Annotated[list[str], _build_option("-U", "NAME", "Undefine a macro.")] = []
    include_dirs: Annotated[list[str], _build_option("-I", "DIR", "Look for headers here.")] = []
    language: Annotated[
        str | None,
        _build_option("-x", "LANGUAGE", "cl, hip or cuda. Default: by the suffix, or else the text."),
    ] = None
    std: Annotated[
        str | None,
        Option("--std", "-cl-std", metavar="VERSION", help="The language version. Default: CL1.2, c++17."),
    ] = None
    level: Annotated[
        Literal["0", "1", "2", "3", "s", "z"] | None,
        Option("-O", metavar="LEVEL", help="The optimisation level that clspv is given. Default: 2."),
    ] = None
    format: Annotated[
        Literal[FORMATS],  # type: ignore[valid-type]
        Option(metavar="FORMAT", help=f"One of {', '.join(FORMATS)}."),
    ] = "text"
    show_all: Annotated[bool, Option("--show-all", help="Show every finding in full, ungrouped.")] = False
    jobs: Annotated[
        int | None,
        Option("--jobs", "-j", metavar="N", help="Files at a time. Default: all cores.", parser=_positive),
    ] = None
    no_cache: NoCache = False
    config: Annotated[str | None, Option(metavar="FILE", help="The configuration for every file.")] = None
    no_config: Annotated[bool, Option("--no-config", help="Read no configuration.")] = False
    exclude: Annotated[list[str], Option(metavar="PATTERN", help="Leave these out too. Repeatable.")] = []
    force_exclude: Annotated[
        bool, Option("--force-exclude", help="Leave out named files that are excluded or hold no kernel.")
    ] = False
    with_dependents: Annotated[
        bool, Option("--with-dependents", help="Also take the kernels that depend on a named file.")
    ] = False
    stdin_filename: Annotated[str | None, Option(metavar="PATH", help="Treat stdin as this file.")] = None

    def build_options(self) -> BuildOptions:
        macros = {"-D": iter(self.defines), "-U": iter(self.undefines)}
        pairs = [(flag, next(macros[flag])) for flag in self.context.meta[OPTION_ORDER] if flag in macros]
        pairs += [("-I", folder) for folder in self.include_dirs]
        pairs += [] if self.language is None else [("-x", self.language)]
        std = [] if self.std is None else [f"-cl-std={self.std}"]
        return BuildOptions.from_words([*(word for pair in pairs for word in pair), *std]).at_level(
            self.level
        )


class Selection(NamedTuple):
    """Which rules to run. One value may hold several names, with commas between them."""

    select: Annotated[list[str], _rules_option("Use these rules in place of the default ones.")] = []
    extend_select: Annotated[list[str], _rules_option("Use these rules too.")] = []
    ignore: Annotated[list[str], _rules_option("Leave these rules out.")] = []


class ExitPolicy(NamedTuple):
    """Which findings give exit status 1."""

    fail_on: Annotated[
        Severity | None,
        Option(metavar="warning|error", help="Exit with 1 on a warning (default), or only on an error."),
    ] = None
    exit_zero: Annotated[bool, Option("--exit-zero", help="Give exit status 0 in spite of findings.")] = False
    baseline: Annotated[str | None, Option(metavar="FILE", help="Leave out this file's findings.")] = None
    no_baseline: Annotated[bool, Option("--no-baseline", help="Show known findings too.")] = False


DEFAULT_RULES = Selection()
ANY_ERROR = ExitPolicy(fail_on="error", no_baseline=True)
