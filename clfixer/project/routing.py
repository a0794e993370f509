"""Picks the pipeline for a file, which holds one program or several: host source, or a log of kernels."""

from collections.abc import Callable, Sequence
from typing import Protocol

from clfixer.compilers import Compiler
from clfixer.core.language import LOG_MARK
from clfixer.core.results import CheckResult, FixResult, VerifyResult
from clfixer.driver.settings import Settings
from clfixer.frontend import Program
from clfixer.frontend.includes import refuse_endless_headers
from clfixer.project.embedded import is_host


class Pipeline(Protocol):
    def check(self, program: Program, settings: Settings, /) -> CheckResult: ...

    def fix(
        self,
        program: Program,
        settings: Settings,
        /,
        *,
        compilers: Sequence[Compiler] = ...,
        inline_headers: bool = ...,
        editable: Callable[[str], bool] | None = ...,
    ) -> FixResult: ...

    def verify(self, program: Program, compilers: Sequence[Compiler], /) -> VerifyResult: ...


def pipeline_for(program: Program) -> Pipeline:
    """Pipelines are imported only here, so that a run from the cache never loads libclang."""
    refuse_endless_headers(program)
    if any(is_host(*file) for file in ((program.path, program.source), *program.headers)):
        from clfixer.project.embedded import hosts

        return hosts
    return pipeline_for_kernels(program)


def pipeline_for_kernels(program: Program) -> Pipeline:
    """For text that is known not to be host source."""
    if program.source.startswith(LOG_MARK) or b"\n" + LOG_MARK in program.source:
        from clfixer.project import kernel_log

        return kernel_log
    from clfixer.driver import pipeline

    return pipeline
