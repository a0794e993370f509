"""`clfixer run`: its options."""

from typing import Annotated

from typer import Argument, Option

from clfixer.cli.commands import command
from clfixer.cli.launch import launch
from clfixer.cli.options import NoCache, Selection, Unsafe, target_option
from clfixer.core.errors import ClfixerError
from clfixer.driver.settings import Settings, default_settings
from clfixer.intercept.config import Config


# From the program's name on, every word is the program's own.
@command(context_settings={"allow_interspersed_args": False}, options_metavar="[OPTIONS] --")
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
    compare: Annotated[
        bool, Option("--compare", help="Also run each kernel's first launches on a reference device.")
    ] = False,
    reference: Annotated[
        str | None, Option(metavar="NAME", help="The OpenCL platform for --compare. Default: PoCL.")
    ] = None,
    as_target: Annotated[
        bool, Option("--as-target", help="Report the target's limits and extensions to the program.")
    ] = False,
    local_memory: Annotated[
        int | None, Option(metavar="KIB", help="Report this much local memory, such as 32 on a Pi.")
    ] = None,
    no_cache: NoCache = False,
) -> None:
    """Run a program, fixing each kernel that it builds."""
    select, extend_select, ignore = selection
    chosen = select or (None if no_cache else default_settings().rules)
    settings = Settings.create(targets or (), chosen, extend_select, ignore, unsafe)
    config = Config(settings, bool(targets), as_target, not no_cache, dump, record, local_memory=local_memory)
    if compare:
        from clfixer.replay.reference_platform import ReferencePlatform

        config = config._replace(reference=ReferencePlatform.find(reference))
    elif reference is not None:
        raise ClfixerError("--reference needs --compare")
    launch(program, config)
