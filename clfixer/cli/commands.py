"""The commands as typer sees them; each imports its code only when it runs, to keep the start quick."""

import sys
from collections.abc import Callable
from typing import Annotated, Any, Literal

from typer import Argument, Context, Exit, Option, Typer
from typer.completion import get_completion_script  # type: ignore[attr-defined]

from clfixer.cli.console import write
from clfixer.cli.options import (
    ExitPolicy,
    Inputs,
    NoCache,
    Platform,
    Selection,
    Unsafe,
    rule_names,
    target_names,
    target_option,
)
from clfixer.cli.parsing import PROGRAM, Command, with_option_groups
from clfixer.version import VERSION

COMPLETION_VARIABLE = "_CLFIXER_COMPLETE"
_EXIT_STATUS = "Exit status: 0 no findings left, 1 findings, 2 clfixer could not do its job."

app = Typer(
    epilog="`clfixer COMMAND --help` lists a command's options.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    rich_markup_mode=None,
)


def _command(**settings: Any) -> Callable[[Callable[..., int | None]], object]:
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


@_command(epilog=_EXIT_STATUS)
def check(
    inputs: Inputs,
    selection: Selection,
    policy: ExitPolicy,
    write_baseline: Annotated[
        bool, Option("--write-baseline", help="Accept all of today's findings.")
    ] = False,
) -> int:
    """Report findings; needs no compiler and no GPU."""
    from clfixer.cli.check import check_files

    return check_files(inputs, selection, policy, write_baseline=write_baseline)


@_command(epilog=_EXIT_STATUS)
def fix(
    inputs: Inputs,
    selection: Selection,
    policy: ExitPolicy,
    unsafe: Unsafe = False,
    diff: Annotated[bool, Option("--diff", help="Print the patch, write nothing.")] = False,
    output_dir: Annotated[
        str | None,
        Option(metavar="DIR", help="Leave the inputs alone and write each, changed or not, under DIR."),
    ] = None,
    verify: Annotated[
        bool, Option("--verify", help="Compile the result, and go on repairing from what the compiler says.")
    ] = False,
    platform: Platform = None,
) -> int:
    """Rewrite, then report what is left."""
    from clfixer.cli.batch import Batch
    from clfixer.cli.fix import fix_files

    batch = Batch(inputs, selection, policy, unsafe=unsafe, skip_folder=output_dir)
    compiles = verify or platform is not None
    return fix_files(batch, diff=diff, folder=output_dir, compiles=compiles, platform=platform)


@_command(epilog=_EXIT_STATUS)
def verify(
    inputs: Inputs,
    platform: Platform = None,
    replay: Annotated[
        bool, Option("--replay", help="Fix what `run --record` saved, and prove it by running both.")
    ] = False,
    device: Annotated[
        str | None, Option(metavar="NAME", help="The Vulkan device for --replay. Default: lavapipe.")
    ] = None,
    unsafe: Unsafe = False,
) -> int:
    """Run the compile test alone."""
    if replay:
        from clfixer.cli.replay import replay_recordings

        return replay_recordings(inputs, platform, device, unsafe=unsafe)
    if unsafe or device:
        inputs.context.fail(
            "--unsafe and --device need --replay: without it, `verify` fixes and runs nothing"
        )
    from clfixer.cli.verify import verify_files

    return verify_files(inputs, platform)


# From the program's name on, every word is the program's own.
@_command(context_settings={"allow_interspersed_args": False}, options_metavar="[OPTIONS] --")
def run(
    program: Annotated[list[str], Argument(metavar="PROGRAM...", help="The program and its arguments.")],
    *,
    targets: Annotated[list[str] | None, target_option("the device that the program builds for")] = None,
    selection: Selection,
    unsafe: Unsafe = False,
    dump: Annotated[
        str | None, Option(metavar="DIR", help="Save each program, its options and its fixed form.")
    ] = None,
    record: Annotated[
        str | None, Option(metavar="DIR", help="Save kernel launches, for `verify --replay`.")
    ] = None,
    as_target: Annotated[
        bool, Option("--as-target", help="Report the target's limits and extensions to the program.")
    ] = False,
    no_cache: NoCache = False,
) -> None:
    """Run a program, fixing each kernel that it builds."""
    from clfixer.cli.run import exec_hooked
    from clfixer.intercept.config import Config

    config = Config.create(
        targets or (),
        selection.select or None,
        selection.extend_select,
        selection.ignore,
        unsafe=unsafe,
        dump=dump,
        as_target=as_target,
        cache=not no_cache,
        record=record,
    )
    exec_hooked(program, config)


@_command()
def rules(
    name: Annotated[str | None, Argument(metavar="NAME", help="A rule.", autocompletion=rule_names)] = None,
) -> None:
    """List the rules, or show one rule's page."""
    from clfixer.cli.rules import list_rules, show_rule

    if name is None:
        list_rules()
    else:
        show_rule(name)


@_command()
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
    from clfixer.cli.targets import list_targets, show_target

    if name is not None and from_device is not None:
        context.fail("a NAME is not allowed with --from-device")
    if from_device is not None:
        from clfixer.cli.device_target import device_target_file

        write(sys.stdout, device_target_file(from_device))
    elif name is None:
        list_targets()
    else:
        show_target(name)


@_command()
def completion(
    shell: Annotated[Literal["bash", "zsh", "fish"], Argument(metavar="SHELL", help="bash, zsh or fish.")],
) -> None:
    """Print a script that makes a shell complete this command."""
    script = get_completion_script(prog_name=PROGRAM, complete_var=COMPLETION_VARIABLE, shell=shell)
    write(sys.stdout, script + "\n")
