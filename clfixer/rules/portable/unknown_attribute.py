import re
from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import split_at_commas
from clfixer.core.language import EVERY_LANGUAGE
from clfixer.edits.edit import Edit, Fix, Remark
from clfixer.frontend import lexer
from clfixer.frontend.tree import Span
from clfixer.frontend.unit import Unit
from clfixer.rules.clang_warnings import driver_severity, quoted_name
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

# Attributes of other compilers. Hints change no result; without the rest a kernel means something else.
_HINTS = frozenset({"max_constant_size", "amdgpu_waves_per_eu", "amdgpu_num_sgpr", "amdgpu_num_vgpr"})
_BINDING = frozenset(
    {
        *("amdgpu_flat_work_group_size", "autorun", "buffer_location", "endian", "max_global_work_dim"),
        *("max_work_group_size", "qcom_reqd_sub_group_size", "scalar_storage_order"),
    }
)
_OFTEN_MEANT = (
    *("aligned", "packed", "ext_vector_type", "vector_size", "overloadable", "always_inline", "noinline"),
    *("reqd_work_group_size", "intel_reqd_sub_group_size", "work_group_size_hint", "vec_type_hint"),
    *("opencl_unroll_hint", "convergent", "noduplicate", "may_alias", "unused"),
)
_OPENING = re.compile(rb"__attribute(?:__)?[\s\\]*\([\s\\]*\(|\[\s*\[")
_CLOSING = re.compile(rb"\)[\s\\]*\)|\]\s*\]")
_LONGEST_LIST = 2000


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for diagnostic in unit.warnings("-Wunknown-attributes"):
        name = quoted_name(diagnostic).rpartition("::")[2].strip("_")
        if name in target.attributes:
            continue
        reason = _reason_to_keep(unit, name)
        edit = _removal(diagnostic.spelled) if diagnostic.spelled and not reason else None
        fix = Fix("remove the attribute", (edit,), is_local=True) if edit else None
        yield Report(
            diagnostic.spelled or diagnostic.span,
            driver_severity(unit),
            f"the compiler does not know the attribute `{name}`, and ignores it",
            () if fix else (Remark(reason or "not fixed: a macro or a build option writes the attribute"),),
            fix,
        )


def _reason_to_keep(unit: Unit, name: str) -> str | None:
    if others := [target.name for target in unit.targets if name in target.attributes]:
        return f"not fixed: {others[0]} honours it; put it under an `#if`"
    if name in _BINDING:
        return "not fixed: it changes what the kernel does on the compilers that know it"
    if name in _HINTS:
        return None
    from difflib import get_close_matches  # Slow to import.

    known = [*_OFTEN_MEANT, *_BINDING, *(each for target in unit.targets for each in target.attributes)]
    meant = get_close_matches(name.lower(), known, 1, 0.8)
    if meant and meant[0] != name:
        return f"did you mean `{meant[0]}`? Not fixed: that may change what the kernel does"
    return None


def _removal(name: Span) -> Edit | None:
    file, code = name.file, name.file.code
    directive = file.directive_at(name.start)
    first = directive.start if directive else max(name.start - _LONGEST_LIST, 0)
    for opening in list(_OPENING.finditer(code, first, name.start))[-1:]:
        items = split_at_commas(Span(file, opening.end(), directive.end if directive else len(code))) or []
        for index, item in enumerate(items):
            if item.start <= name.start < item.end and not code[item.start : name.start].strip(b" \t\r\n\\"):
                if index:
                    return Edit(Span(file, item.start - 1, item.end), b"")
                if items[1:]:
                    blanks = len(items[1].code) - len(items[1].text.lstrip(b" \t"))
                    return Edit(Span(file, item.start, items[1].start + blanks), b"")
                closing = _CLOSING.match(code, item.end)
                return (
                    Edit(_with_blanks(Span(file, opening.start(), closing.end())), b"") if closing else None
                )
    return None


def _with_blanks(span: Span) -> Span:
    """Takes in the blanks on one side, unless they keep two tokens apart."""
    file, start, end = span
    if file.data[end : end + 1] in (b" ", b"\t"):
        return Span(file, start, end + 1)
    if end < len(file.data) and (file.data[end] in lexer.WORD_BYTES or file.data[end] in b"(*"):
        return span
    while start and file.data[start - 1] in b" \t":
        start -= 1
    return Span(file, start, end)


RULE = Rule("unknown-attribute", check, fixable=True, languages=EVERY_LANGUAGE)
