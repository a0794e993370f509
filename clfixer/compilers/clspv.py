"""The compile test for clvk: clspv, spirv-val, and checks of the module and of clspv's IR."""

import os
import re
import shutil
from collections.abc import Sequence
from typing import NamedTuple

from clfixer.compilers import build_log, module_checks
from clfixer.compilers.clspv_location import locate_clspv
from clfixer.compilers.clvk_options import clspv_options, shell_errors
from clfixer.compilers.diagnostics import CompilerError
from clfixer.compilers.llvm_ir import Dumps
from clfixer.compilers.module_checks import Problem
from clfixer.compilers.process import configured_time_limit, run
from clfixer.compilers.spirv import NO_KERNEL, Module
from clfixer.compilers.verdict import verdict
from clfixer.compilers.workspace import Workspace, temporary_folder
from clfixer.core.errors import ClfixerError
from clfixer.core.results import Compilation
from clfixer.frontend import Program
from clfixer.targets import Target

_MODULE = "module.spv"
_LLVM_OF_JANUARY_2023 = 17
_SOURCES = {
    "clspv": "build it from github.com/google/clspv, or name the one of your clvk in CLVK_CLSPV_PATH",
    "spirv-val": "install spirv-tools",
}


class Build(NamedTuple):
    log: str
    errors: list[CompilerError]
    """Why there is no module."""
    problems: list[Problem]
    module: bytes = b""
    """Empty unless it is valid SPIR-V."""


class Clspv(NamedTuple):
    name: str
    target: Target
    clspv: str
    validator: str
    time_limit: float

    def compile(self, program: Program) -> Compilation:
        return self.compile_module(program, shell_errors(program.options))[0]

    def compile_module(
        self, program: Program, known: Sequence[CompilerError] = ()
    ) -> tuple[Compilation, bytes]:
        with temporary_folder() as folder:
            workspace = Workspace(program, folder)
            options = [*clspv_options(self.target, program.options), *workspace.include_options]
            build = self._build(workspace, options)
            errors = [*known, *build.errors]
            if build.problems:
                # Debug information can change the code, so it gives only places, never the verdict.
                traced = self._build(workspace, [*options, "-g"]).problems
                sites = {problem.kind: problem.sites for problem in traced}
                for problem in build.problems:
                    errors += module_checks.errors_of(problem, sites.get(problem.kind, problem.sites))
            compilation = verdict(self.name, self.target.name, workspace, errors, build.log)
            failed = {name for problem in build.problems for site in problem.sites for name in site.kernels}
            return compilation._replace(failed_kernels=frozenset(failed)), build.module

    def _build(self, workspace: Workspace, options: list[str]) -> Build:
        with temporary_folder() as folder:
            return self._checked_build(workspace, options, Dumps(folder))

    def _checked_build(self, workspace: Workspace, options: list[str], dumps: Dumps) -> Build:
        path = workspace.folder / _MODULE
        path.unlink(missing_ok=True)
        command = [self.clspv, workspace.input_name, *options, *dumps.options, "-o", _MODULE]
        outcome = run(command, workspace.folder, self.time_limit)
        log = outcome.output
        if outcome.status or not path.exists():
            return Build(log, build_log.failure("clspv", outcome, log), [])
        ir = dumps.last()
        if ir is None:
            raise ClfixerError(f"{self.clspv} ignored {dumps.options[0]}, so its module cannot be checked")
        module = Module(path.read_bytes())
        if not module.kernels:
            return Build(log, [CompilerError(f"clspv: {NO_KERNEL}")], [])
        version = f"vulkan{self.target.vulkan_version}"
        command = [self.validator, "--target-env", version, "--uniform-buffer-standard-layout", _MODULE]
        validation = run(command, workspace.folder, self.time_limit)
        problems = module_checks.problems(self.target, module, ir, validation)
        problems += module_checks.dropped_terms(dumps)
        return Build(log + validation.output, [], problems, b"" if validation.status else path.read_bytes())


def find_clspv(target: Target) -> Clspv:
    clspv, llvm_version = _checked_tool("clspv", locate_clspv(), target)
    validator, tools_version = _checked_tool("spirv-val", shutil.which("spirv-val"), target)
    name = f"clspv (LLVM {llvm_version}{_age(llvm_version)}), spirv-val {tools_version}"
    return Clspv(name, target, clspv, validator, configured_time_limit())


def _age(llvm_version: str) -> str:
    """clspv states no version. It follows LLVM's main branch, whose number rises each January and July."""
    major = re.fullmatch(r"(\d\d)\.0\.0git", llvm_version)
    if major is None or int(major[1]) < _LLVM_OF_JANUARY_2023:
        return ""
    years, is_late = divmod(int(major[1]) - _LLVM_OF_JANUARY_2023, 2)
    year = 2023 + years
    return f", of July {year} to January {year + 1}" if is_late else f", of January to July {year}"


def _checked_tool(tool: str, path: str | None, target: Target) -> tuple[str, str]:
    if path is None:
        raise ClfixerError(
            f"the compile test for {target.name} needs {tool} on PATH: {_SOURCES[tool]}, "
            "or compile on an OpenCL platform with --platform NAME (such as clvk or pocl)"
        )
    outcome = run([path, "--version"])
    if outcome.status:
        raise ClfixerError(f"{path} does not run: {outcome.breakdown or ' '.join(outcome.output.split())}")
    version = re.search(r"\d+\.\d+\S*", outcome.output)
    return os.path.abspath(path), version[0] if version else "of unknown version"
