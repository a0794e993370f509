"""Fixes files in place in one build, then runs every build of each on PoCL beside its original."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyopencl as cl
from command import COMMAND, ROOT
from other_builds_generator import Case, Defines
from other_builds_templates import REDEFINED
from running import build, queue

from clfixer.rules import subject_of

WORDS = 512
"""The size of a kernel's input, and of its output. The last words of the output are its `trace`."""
PER_PROGRAM = 150
"""PoCL's cost is mostly for each program, so many kernels share one."""


class Difference(NamedTuple):
    original: Case
    fixed: Case
    build: Defines
    what: str

    def __str__(self) -> str:
        return (
            f"{self.original.name}: fixed with [{options(self.original.builds[0])}], "
            f"built with [{options(self.build)}]: {self.what}\n"
            f"{self.original.whole()}--- became\n{self.fixed.whole()}"
        )


class Outcome(NamedTuple):
    case: Case
    changed: bool
    compared: int
    """How many builds of the original worked, if the file was changed."""
    differences: list[Difference]


def options(defines: Defines) -> str:
    return shlex.join(f"-D{name}={text}" for name, text in defines.items())


def fix_in_place(cases: list[Case], folder: Path, clfixer: Path = ROOT, alone: bool = True) -> list[Case]:
    """Runs the `clfixer fix` of a checkout, with each case's rule alone or beside the default ones."""
    for case in cases:
        place = folder / case.rule
        if not place.exists():
            place.mkdir(parents=True)
            target = "clvk-v3d" if subject_of(case.rule) == "vulkan" else "portable"
            key = "select" if alone else "extend-select"
            (place / "clfixer.toml").write_text(f'targets = ["{target}"]\n{key} = ["{case.rule}"]\n')
        (place / f"{case.name}.cl").write_text(case.source)
        version = "-cl-std=CL2.0" if case.rule == "array-parameter" else ""
        (place / f"{case.name}.options").write_text(f"{version} {options(case.builds[0])}")
        if case.header:
            (place / f"{case.name}.h").write_text(case.header)
    done = subprocess.run(
        [*COMMAND, "fix", "--no-cache", "--jobs=1", "."],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(clfixer)},
        capture_output=True,
        text=True,
    )
    assert done.returncode in (0, 1), done.stderr
    return [
        case._replace(
            source=(folder / case.rule / f"{case.name}.cl").read_text(),
            header=case.header and (folder / case.rule / f"{case.name}.h").read_text(),
        )
        for case in cases
    ]


def compare(originals: list[Case], fixed: list[Case]) -> list[Outcome]:
    changed = [(old, new) for old, new in zip(originals, fixed, strict=True) if old != new]
    builds = [(old, new, defines) for old, new in changed for defines in old.builds]
    before = results([as_built(old, defines) for old, _, defines in builds])
    working = [(*each, got) for each, got in zip(builds, before, strict=True) if isinstance(got, bytes)]
    after = results([as_built(new, defines) for _, new, defines, _ in working])

    verdicts: dict[str, list[Difference | None]] = {old.name: [] for old, _ in changed}
    for (old, new, defines, expected), got in zip(working, after, strict=True):
        what = got if isinstance(got, str) else "other results"
        verdicts[old.name].append(None if got == expected else Difference(old, new, defines, what))
    return [
        Outcome(case, case.name in verdicts, len(found), [each for each in found if each])
        for case in originals
        for found in [verdicts.get(case.name, [])]
    ]


def holds_alone(difference: Difference) -> bool:
    """Whether it also shows in a program of its own. A stray brace in one kernel can break the next."""
    [before], [after] = (results([as_built(case, difference.build)]) for case in difference[:2])
    return isinstance(before, bytes) and before != after


def as_built(case: Case, defines: Defines) -> str:
    return "".join(f"#define {name} {text}\n" for name, text in defines.items()) + case.whole()


def results(sources: list[str]) -> list[bytes | str]:
    """What each source's kernel writes, or else the compiler's first error."""
    found: dict[int, bytes | str] = {}
    for batch in _batches(sources):
        found |= _run_together(batch)
    return [found[number] for number in range(len(sources))]


def _batches(sources: list[str]) -> Iterator[dict[int, str]]:
    """Sources that may define the same built-in cannot share a program."""
    batches: list[tuple[dict[int, str], set[str]]] = []
    claims = [set(re.findall(r"\w+", source)) & set(REDEFINED) for source in sources]
    for number in sorted(range(len(sources)), key=lambda number: not claims[number]):
        fitting = (each for each in batches if len(each[0]) < PER_PROGRAM and not each[1] & claims[number])
        batch = next(fitting, None)
        if batch is None:
            batches.append(batch := ({}, set()))
        batch[0][number] = sources[number]
        batch[1].update(claims[number])
    return (batch for batch, _ in batches)


def _run_together(sources: dict[int, str]) -> dict[int, bytes | str]:
    if not sources:
        return {}
    try:
        with _without_stderr():
            program = build("\n".join(_joined(sources)), "-cl-std=CL1.2 -cl-opt-disable")
    except cl.RuntimeError as error:
        blamed = re.findall(r"error: source(\d+):\d+:\d+[^\n]*?: ([^\n]*)", str(error))
        failed = {int(number): message for number, message in reversed(blamed)}
        if failed:
            return failed | _run_together({n: text for n, text in sources.items() if n not in failed})
        if len(sources) == 1:
            return dict.fromkeys(sources, str(error))
        # The linker names no line.
        items = list(sources.items())
        return _run_together(dict(items[::2])) | _run_together(dict(items[1::2]))
    return dict(zip(sources, _launch(program, len(sources)), strict=True))


@contextmanager
def _without_stderr() -> Iterator[None]:
    """PoCL's clang prints its count of errors there, and many originals are meant to have some."""
    with open(os.dup(2), "wb") as saved, open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved.fileno(), 2)


def _joined(sources: dict[int, str]) -> Iterator[str]:
    for number, source in sources.items():
        # PoCL aborts on the local variables and barriers of a kernel that another calls. A lone work-item
        # needs neither, so it runs a copy without them, and the source as written is only compiled.
        alone = re.sub(r"\b_*local\b", "", re.sub(r"\bbarrier\(", "(void)(", source))
        for text, suffix in {source: "_written", alone: ""}.items():
            renamed = re.sub(r"\b(my|clfixer)_", rf"\g<1>{number}{suffix}_", text)
            yield f'#line 1 "source{number}"\n{renamed}'
            for macro in sorted(set(re.findall(r"#define (\w+)", renamed))):
                yield f"#undef {macro}"
    yield '#line 1 "launcher"'
    yield "kernel void launcher(global const void *in, global uint *out, uint n) {"
    for slot, number in enumerate(sources):
        start = slot * WORDS
        yield f"my{number}_run(in, (global void *)(out + {start}), out + {start + WORDS - 8}, n);"
    yield "}"


def _launch(program: cl.Program, slots: int) -> Iterable[bytes]:
    """One work-item at a time, so that nothing races. The words are ordinary floats, and large integers."""
    kernel, runs = cl.Kernel(program, "launcher"), []
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    for item in (1, 2, 3):
        words = np.random.default_rng(item).uniform(-40, 100, (2, WORDS)).astype(np.float32)
        out = np.tile(words[1], (slots, 1))
        buffers = [cl.Buffer(queue().context, flags, hostbuf=each) for each in (words[0], out)]
        kernel(queue(), (1,), (1,), *buffers, np.uint32(item + 2), global_offset=(item,))
        cl.enqueue_copy(queue(), out, buffers[1])
        runs.append(out)
    return [row.tobytes() for row in np.hstack(runs)]
