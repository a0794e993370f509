"""The way that a file takes through the pipeline. It is imported late: a cached run never loads libclang."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Protocol

from clfixer.core.results import CheckResult, FixResult, VerifyResult
from clfixer.driver.settings import Settings
from clfixer.frontend.includes import refuse_endless_headers
from clfixer.frontend.program import Program
from clfixer.project.embedded import is_host

if TYPE_CHECKING:
    from clfixer.compilers import Compiler


class Pipeline(Protocol):
    def check(self, program: Program, settings: Settings, /) -> CheckResult: ...

    def fix(
        self,
        program: Program,
        settings: Settings,
        /,
        *,
        compilers: "Sequence[Compiler]" = ...,
        inline_headers: bool = ...,
        editable: Callable[[str], bool] | None = ...,
    ) -> FixResult: ...

    def verify(self, program: Program, compilers: "Sequence[Compiler]", /) -> VerifyResult: ...


def pipeline_for(program: Program) -> Pipeline:
    refuse_endless_headers(program)
    if any(is_host(*file) for file in ((program.path, program.source), *program.headers)):
        from clfixer.project.embedded import hosts

        return hosts
    from clfixer.driver import pipeline

    return pipeline
