"""PTX in an `asm` statement builds only for NVIDIA."""

import re
from collections.abc import Iterator

from clfixer.analysis.syntax.platforms import is_nvidias_branch
from clfixer.core.language import HIP
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Kind, Node, Prefilter, Span, Unit, lexer
from clfixer.frontend.cpp_facts import assembly_text
from clfixer.rules.hip._wavefronts import amd_severity
from clfixer.rules.rule import Report, Rule, report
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
_MESSAGE = "this is PTX, which only NVIDIA's compiler takes"
_ADVICE = "keep it under `#ifdef __CUDA_ARCH__`, with C++ for the other devices"
_BUILTINS = {b"threadIdx", b"blockDim", b"warpSize"}
_LANE_NUMBER = b"(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize"


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for node in unit.search(_ASM):
        is_ptx = node.kind == Kind.ASSEMBLY and re.search(_PTX, assembly_text(node))
        if not is_ptx or is_nvidias_branch(unit, node):
            continue
        text = _text(node)
        lane = None if _hides_builtins(unit, node) else re.fullmatch(_LANE, text.text)
        fix = lane and Fix(
            "compute the lane's number",
            (Edit(text, lane[1] + b" = " + _LANE_NUMBER),),
            basis=Basis.DECLARATIONS,
        )
        place = Span.of_token(text.file, text.start)  # One finding for all the uses of a macro.
        found = report(place, amd_severity(unit, target), _MESSAGE, fix or _ADVICE)
        refusals = (error for error in unit.errors if error.message.endswith("in asm"))
        own = [error for error in refusals if error.spelled and text.encloses(error.spelled)]
        yield from [found._replace(explains=error) for error in own] or [found]


def _hides_builtins(unit: Unit, statement: Node) -> bool:
    nodes = (*unit.declarations, *(statement.function or statement).walk())
    names = (node.name for node in nodes if node.kind in (Kind.VARIABLE, Kind.PARAMETER))
    return not _BUILTINS.isdisjoint([*unit.macros.definitions, *map(str.encode, names)])


def _text(statement: Node) -> Span:
    """As it is written, in a macro's body if all of it comes from one."""
    file, start = statement.spelled_at
    end = lexer.closing_bracket(file.code, start) if file else None
    is_in_one_place = file and end and file.directive_at(start) == file.directive_at(end - 1)
    return Span(file, start, end) if file and end and is_in_one_place else statement.span


RULE = Rule("inline-ptx", check, fixable=True, languages=HIP, without=("ptx",))
