"""PTX in an `asm` statement builds only for NVIDIA."""

import re
from collections.abc import Iterator

from clfixer.analysis.syntax.platforms import is_nvidias_branch
from clfixer.core.language import HIP
from clfixer.edits.edit import Edit, Fix, Remark
from clfixer.frontend import lexer
from clfixer.frontend.cpp_facts import assembly_text
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import Kind, Node, Span
from clfixer.frontend.unit import Unit
from clfixer.rules.hip._wavefronts import amd_severity
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_ASM = Prefilter.word("asm", "__asm", "__asm__")
# PTX joins an instruction's types and modes with dots, and has named registers. AMD's uses underscores.
_PTX = (
    r"(?:^|[{;\s])(?:[a-z][a-z\d]+\.[a-z][\w:.]*(?:[\s;]|$)|(?:trap|exit|brkpt);|\.reg\b)"
    r"|%(?:lane|warp|sm)id"
)
_LANE = (
    rb'\w+\s*(?:\w*volatile\w*\s*)?\(\s*"\s*mov\.[usb]32\s+%0\s*,\s*%%?laneid\s*;\s*"'
    rb'\s*:\s*"=r"\s*\(\s*(\w+)\s*\)\s*\)'
)
_LANE_NUMBER = b"(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for node in () if target.ptx else unit.search(_ASM):
        is_ptx = node.kind == Kind.ASSEMBLY and re.search(_PTX, assembly_text(node))
        if not is_ptx or is_nvidias_branch(unit, node):
            continue
        text = _text(node)
        lane = None if _hides_warp_size(unit, node) else re.fullmatch(_LANE, text.text)
        fix = (
            Fix("compute the lane's number", (Edit(text, lane[1] + b" = " + _LANE_NUMBER),)) if lane else None
        )
        refusals = (error for error in unit.errors if error.message.endswith("in asm") and error.spelled)
        report = Report(
            Span.of_token(text.file, text.start),  # One finding for all the uses of a macro.
            amd_severity(unit, target),
            "this is PTX, which only NVIDIA's compiler takes",
            () if fix else (Remark("keep it under `#ifdef __CUDA_ARCH__`, with C++ for the other devices"),),
            fix,
        )
        own = [error for error in refusals if text.encloses(error.spelled or error.span)]
        yield from [report._replace(explains=error) for error in own] or [report]


def _hides_warp_size(unit: Unit, statement: Node) -> bool:
    names = (*unit.declarations, *(statement.function or statement).walk())
    return b"warpSize" in unit.macros.definitions or any(
        node.kind in (Kind.VARIABLE, Kind.PARAMETER) and node.name == "warpSize" for node in names
    )


def _text(statement: Node) -> Span:
    """As it is written, in a macro's body if all of it comes from one."""
    file, start = statement.spelled_at
    end = lexer.closing_bracket(file.code, start) if file else None
    is_in_one_place = file and end and file.directive_at(start) == file.directive_at(end - 1)
    return Span(file, start, end) if file and end and is_in_one_place else statement.span


RULE = Rule("inline-ptx", check, fixable=True, languages=HIP)
