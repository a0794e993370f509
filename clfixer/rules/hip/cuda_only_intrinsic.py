"""Some of CUDA's intrinsics have no counterpart in HIP, so a port that keeps them does not build."""

import re
from collections.abc import Iterator

from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.platforms import is_nvidias_branch
from clfixer.analysis.syntax.source_text import may_spell
from clfixer.core.language import HIP
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Kind, Node, Prefilter, TypeKind, Unit
from clfixer.frontend.cpp_facts import is_deduced, is_reference
from clfixer.rules.hip._wavefronts import amd_severity
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

# The tests ask hiprtc about each of these.
_ADVICE = {
    r"ld(?:ca|cs|lu)|st(?:cs|wb)": "it is a plain access with a hint for the cache",
    r"ld(?:cg|cv)|st(?:cg|wt)": "it goes past the first cache: use a `volatile` or atomic access",
    r"nanosleep": "AMD has `__builtin_amdgcn_s_sleep`, which counts in clock cycles",
    r"trap|brkpt": "use `abort()`",
    r"dp4a|dp2a_(?:lo|hi)": "write the products out, or use `__builtin_amdgcn_sdot4` where the device has it",
    r"v(?:add|sub|avg|m[ai][xn]|sad|absdiff|cmp|set)\w*[24]": "write it out for each byte or half",
    r"cvta_generic_to_\w+|is(?:Global|Shared|Constant|Local)": "it serves PTX's address spaces",
    r"uni_sync": "compare `__any_sync` with `__all_sync`",
}
_RECENT = r"syncwarp|reduce_(?:add|min|max|and|or|xor)_sync"
_NAMES = f"__(?:{'|'.join([*_ADVICE, _RECENT])})\\b"
_INTRINSICS = Prefilter.matching(_NAMES)
_JUMPS = Prefilter.word("return", "goto")
_CALLING = (Kind.CALL, Kind.BINARY, Kind.UNARY, Kind.ASSIGN, Kind.SUBSCRIPT)


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for call in unit.search(_INTRINSICS):
        is_intrinsic = is_builtin(call) and re.match(_NAMES, call.name)
        if not is_intrinsic or is_nvidias_branch(unit, call) or _is_for_halves(call):
            continue
        if advice := [text for names, text in _ADVICE.items() if re.fullmatch(f"__(?:{names})", call.name)]:
            message = f"`{call.name}` is CUDA's alone, and AMD's compiler does not know it"
            cure = _plain_access(unit, call) or advice[0]
            yield report(call.span, amd_severity(unit, target), message, cure)
        else:
            message = f"ROCm has `{call.name}` only from version 7 on"
            yield Report(call.span, "warning", message, fix=_block_barrier(unit, call))


def _is_for_halves(call: Node) -> bool:
    """HIP has the cached loads for `__half` alone."""
    return call.name.startswith("__ld") and "__half" in call.type.identity


def _plain_access(unit: Unit, call: Node) -> Fix | None:
    name = unit.spellings.only(call.children[0].bare)
    if call.name not in ("__ldca", "__ldcs", "__ldlu") or not name or name.text != call.name.encode():
        return None
    whole = unit.spellings.only(call)
    if not whole or call.type.kind == TypeKind.OTHER or not _is_only_read(unit, call):
        return None
    # `__ldg` would add the promise that nothing writes there.
    return Fix(
        "load without the hint", (Edit(name, b"(*"), Edit.after(whole, b")")), basis=Basis.DECLARATIONS
    )


def _is_only_read(unit: Unit, value: Node) -> bool:
    """The call gives a copy and `*p` the memory itself, which a reference or `decltype` can tell apart."""
    user = value.user
    if user is None:
        return False
    is_same = user.type.identity == value.type.identity
    if user.kind == Kind.CAST:
        return user.operand.bare is value and (not is_same or _is_only_read(unit, user))
    if user.kind in (Kind.MEMBER, Kind.CONDITIONAL) or user.operator == ",":
        return _is_only_read(unit, user)
    if user.kind in _CALLING and (callee := user.declaration) and callee.kind == Kind.FUNCTION:
        if callee.is_builtin and callee.name.startswith("operator"):
            # A vector's operator takes references, and reads them after both operands are evaluated.
            return not any(_may_store(node) for operand in user.children for node in operand.walk())
        return not any(map(is_reference, callee.parameters))
    if user.kind == Kind.VARIABLE:
        is_copy = not is_reference(user) and not may_spell(unit, user.span, {b"decltype"})
        return is_copy and (is_same or user.type.kind in (TypeKind.INTEGER, TypeKind.FLOAT))
    if user.kind == Kind.RETURN:
        function = next(up for up in user.ancestors() if up.kind == Kind.FUNCTION)
        return function.type.kind == TypeKind.FUNCTION and not is_deduced(function)
    return user.kind in (Kind.BINARY, Kind.UNARY, Kind.ASSIGN, Kind.SUBSCRIPT, Kind.IF, Kind.WHILE)


def _may_store(node: Node) -> bool:
    """A step of a counter, as in `out[i++]`, does not count."""
    if node.kind == Kind.CALL:
        is_own = node.declaration is None or not node.declaration.is_builtin
        return is_own or node.name.startswith(("atomic", "__st"))
    is_step = node.is_write and len(node.children) == 1 and node.operand.bare.kind == Kind.NAME
    return node.is_write and not is_step


def _block_barrier(unit: Unit, call: Node) -> Fix | None:
    """Only for a call that every thread of the block is sure to reach."""
    kernel = call.function
    if call.name != "__syncwarp" or call.arguments or not kernel or not kernel.is_kernel:
        return None
    has_jump = any(node.kind in (Kind.RETURN, Kind.GOTO) for node in unit.search(_JUMPS, kernel))
    span = unit.spellings.only(call) if call.parent is kernel.body and not has_jump else None
    assumption = "the cost of making the whole block wait does not matter"
    return Fix("wait with `__syncthreads`", (Edit(span, b"__syncthreads()"),), assumption) if span else None


RULE = Rule("cuda-only-intrinsic", check, fixable=True, languages=HIP, without=("ptx",))
