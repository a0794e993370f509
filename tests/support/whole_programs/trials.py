"""Runs generated programs under `clfixer run`, and compares them with the original on PoCL.

On a clvk platform they run there. Otherwise PoCL stands in, and the form that the hook dumps goes through
clspv to a Vulkan device. The hook never has clspv on its PATH.
"""

import hashlib
import os
import pickle
import re
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from clfixer.compilers.clspv import find_clspv
from clfixer.compilers.workspace import temporary_folder
from clfixer.core.options import BuildOptions
from clfixer.frontend import Program
from clfixer.lowering import NULL_FLAG_PREFIX
from clfixer.replay.child import Child
from clfixer.replay.dispatch import Refused, plan
from clfixer.replay.launch import Build, CannotRun
from clfixer.replay.reflection import reflect
from clfixer.replay.toolchain import vulkan_child
from clfixer.targets import load_target

RIGHT, LATER_FORM, WRONG = "right", "right with a later form", "wrong"
NOISY = "right, but the hook printed something"
NOT_BUILT, NOT_RUN, NO_REFERENCE = "did not build", "did not run", "no reference"
_POCL, _SECONDS = "Portable Computing Language", 30


class Result(NamedTuple):
    outcome: str
    detail: str = ""


class Trials(ExitStack):
    """Holds a process for each device. One that crashes is started again."""

    def __init__(self, target, references=None):
        """`references` is a folder that keeps PoCL's results."""
        super().__init__()
        self._target, self._references = load_target(target), references
        self._folder = self.enter_context(temporary_folder())
        self._dump = self._folder / "dump"
        search = [str(Path(__file__).parents[1]), *filter(None, [os.getenv("PYTHONPATH")])]
        common = os.environ | {
            "PYTHONPATH": os.pathsep.join(search),
            "POCL_CACHE_DIR": str(self._folder / "pocl"),
            "POCL_WORK_GROUP_METHOD": "cbs",
            "MESA_SHADER_CACHE_DISABLE": "true",
        }
        unrestricted = {name: value for name, value in common.items() if name != "OCL_ICD_VENDORS"}
        self._pocl = self._child((_POCL,), unrestricted)
        folders = os.environ["PATH"].split(os.pathsep)
        path = os.pathsep.join(each for each in folders if not Path(each, "clspv").exists())
        probe = self._child(("clvk", _POCL), common)
        self.is_on_clvk = probe.call("name") == "clvk"
        probe.close()
        hook = [sys.executable, "-m", "clfixer", "run", "--no-cache", "--dump", str(self._dump)]
        hook += ["--"] if self.is_on_clvk else ["--target", target, "--"]
        self._hooked = self._child(("clvk", _POCL), common | {"PATH": path, "CLVK_LOG": "1"}, hook)
        if not self.is_on_clvk:
            self._clspv, self._vulkan = find_clspv(self._target), vulkan_child(None, _SECONDS)
            self.callback(self._vulkan.close)

    def _child(self, platforms, environment, launcher=()):
        child = Child("whole_programs.device", platforms, _SECONDS, environment, launcher)
        self.callback(child.close)
        return child

    def reference(self, program, options="-cl-opt-disable"):
        """The values in the buffers after the original ran on PoCL."""
        build = Build(self._folder, program.source_for_pocl.encode(), options)
        key = hashlib.sha256(repr((build[1:], program.launch)).encode()).hexdigest()
        kept = self._references and self._references / key
        if kept and kept.exists():
            return program.values(pickle.loads(kept.read_bytes()))
        memories = self._pocl.call("run", build, program.launch)
        if kept:
            kept.parent.mkdir(parents=True, exist_ok=True)
            kept.write_bytes(pickle.dumps(memories))
        return program.values(memories)

    def judge(self, program):
        try:
            expected = self.reference(program)
        except CannotRun as reason:
            return Result(NO_REFERENCE, str(reason))
        for stale in self._dump.glob("fixed/*"):
            stale.unlink()
        build, failure = Build(self._folder, program.source.encode(), ""), NOT_BUILT
        try:
            is_built, log = self._hooked.call("try_build", build)
            if not is_built:
                return Result(NOT_BUILT, log)
            module = None if self.is_on_clvk else self._compiled(log)
            failure = NOT_RUN
            if self.is_on_clvk:
                memories = self._hooked.call("run", build, program.launch)
            else:
                memories = self._vulkan.call("run", plan(self._with_flags(program.launch), reflect(module)))
        except (CannotRun, Refused) as reason:
            return Result(failure, str(reason))
        if program.values(memories[: len(expected)]) != expected:
            return Result(WRONG, log)
        # clvk logs an error for each form that it refuses.
        if "[CLVK]" in log:
            return Result(LATER_FORM, log)
        return Result(NOISY if "clfixer" in log else RIGHT, log)

    def fixed(self):
        """The last form that the hook made of the last program."""
        paths = sorted(self._dump.glob("fixed/*.cl"), key=os.path.getmtime)
        if not paths:
            raise CannotRun("the hook dumped nothing")
        options = BuildOptions.parse(paths[-1].with_suffix(".options").read_text())
        return Program(paths[-1].read_bytes(), options=options)

    def _with_flags(self, launch):
        """The hook adds an argument for each buffer that may be compared with null. None is null."""
        parameters = re.search(r"__kernel void k\((.*?)\)", self.fixed().source.decode())
        count = parameters[1].count(NULL_FLAG_PREFIX) if parameters else 0
        return launch._replace(arguments=(*launch.arguments, *[b"\1\0\0\0"] * count))

    def _compiled(self, log):
        compilation, module = self._clspv.compile_module(self.fixed())
        if not compilation.passed:
            raise CannotRun(log + compilation.findings[0].message)
        return module
