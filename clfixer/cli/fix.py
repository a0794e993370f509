"""`clfixer fix` rewrites files in place, as a patch or as copies, and reports what is left."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated

from typer import Option

from clfixer.cli.batch import Batch
from clfixer.cli.commands import EXIT_STATUS, command
from clfixer.cli.console import wants_colour, write
from clfixer.cli.options import ExitPolicy, Inputs, Platform, Selection, Unsafe
from clfixer.cli.output_dir import OutputDir
from clfixer.cli.workspace import Workspace
from clfixer.core.findings import FixSummary
from clfixer.core.paths import relative_name
from clfixer.core.results import FixResult
from clfixer.core.wording import counted
from clfixer.frontend import Program
from clfixer.project.discovery import STDIN, STDIN_FILE_NAME
from clfixer.project.routing import pipeline_for
from clfixer.project.writing import Change, write_all
from clfixer.report import merge, summary
from clfixer.report.patch import for_terminal, patch


@command(epilog=EXIT_STATUS)
def fix(
    inputs: Inputs,
    selection: Selection,
    policy: ExitPolicy,
    unsafe: Unsafe = False,
    diff: Annotated[bool, Option("--diff", help="Print the patch, write nothing.")] = False,
    folder: Annotated[
        str | None, Option("--output-dir", metavar="DIR", help="Leave the inputs, and write each under DIR.")
    ] = None,
    verify: Annotated[
        bool, Option("--verify", help="Compile the result, and go on repairing from what the compiler says.")
    ] = False,
    platform: Platform = None,
) -> int:
    """Rewrite, then report what is left."""
    batch = Batch(inputs, selection, policy, skip_folder=folder)
    output_dir = None if folder is None else OutputDir(folder, batch.programs)
    compiles = verify or platform is not None
    compilers = batch.compilers(platform) if compiles else {}
    workspace = Workspace(batch)

    def fix_one(program: Program) -> FixResult:
        pipeline, settings = pipeline_for(program), batch.settings(program)._replace(unsafe=unsafe)
        own = compilers.get(program.path, ())
        if output_dir:
            return pipeline.fix(program, settings, compilers=own, inline_headers=True)
        return pipeline.fix(program, settings, compilers=own, editable=workspace.is_editable)

    def key(program: Program) -> object:
        return "fix", unsafe, "into a copy" if output_dir else workspace.editable_headers(program)

    # A compiler can change unnoticed, so its verdict is never cached.
    task = fix_one if compiles else batch.caching(key, fix_one)

    def fix_all(programs: list[Program]) -> dict[str, FixResult]:
        return batch.run("Fixing", task, programs, compiles=compiles)

    if output_dir:
        results = fix_all(batch.programs)
        write_all(output_dir.changes(results))
        changed = sum(bool(result.fixed) for result in results.values())
        results = batch.without_included_headers(results)
    else:
        results = workspace.fix_until_stable(lambda each: batch.without_included_headers(fix_all(each)))
        changes = workspace.changes()
        changed = len(changes)
        if diff:
            _print_patches(changes)
        else:
            write_all(change for change in changes if change.path != batch.stdin)
            if batch.is_stdin_excluded:
                _print(sys.stdin.buffer.read())
            for program in batch.programs:
                if program.path == batch.stdin:
                    # An editor replaces its buffer with this, so after a failure it is the input.
                    _print(results[program.path].data if program.path in results else program.source)

    left = batch.reported(results)
    fixed = merge(result.fixed for result in results.values())
    lines = [*summary.skipped(results.values(), inputs.show_all), *summary.by_rule(left)]
    if changed:
        verb = "Would fix" if diff else "Fixed"
        lines.append(f"{verb} {counted(len(fixed), 'finding')} in {counted(changed, 'file')}.")
    done = len(batch.programs) - len(batch.failures)
    if output_dir:
        lines.append(f"Wrote {counted(done, 'file')} under {folder}.")
    after = "" if not changed else " would be left" if diff else " left"
    lines.append(f"Checked {batch.describe(done)}: {summary.tally(left)}{after}.")
    lines += summary.fixable(each for each in left if _needs_another_command(each.fix, unsafe, bool(folder)))
    lines += summary.compile_tests(each for result in results.values() for each in result.compilations)
    stdout_is_taken = diff or (STDIN in inputs.paths and not output_dir)
    stream = sys.stderr if stdout_is_taken else sys.stdout
    return batch.finish(left, lines, stream=stream, unwritten=fixed if diff else ())


def _needs_another_command(fix: FixSummary | None, unsafe: bool, makes_copies: bool) -> bool:
    tried = ("input", "header", "copy") if makes_copies else ("input",)
    return fix is not None and (fix.reach not in tried or not (fix.safe or unsafe))


def _print_patches(changes: Sequence[Change]) -> None:
    for path, new, old, _ in changes:
        # Neither `git apply` nor `patch` writes through a link.
        name = STDIN_FILE_NAME if path == STDIN else relative_name(os.path.realpath(path))
        _print(patch(name, old or b"", new), colour=wants_colour(sys.stdout))


def _print(data: bytes, *, colour: bool = False) -> None:
    write(sys.stdout, for_terminal(data, colour=colour) if sys.stdout.isatty() else data)
