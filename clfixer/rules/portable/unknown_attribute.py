"""Finds an attribute that the compiler ignores, often a misspelling or another vendor's."""

from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import ATTRIBUTE_WORDS
from clfixer.analysis.syntax.source_text import split_at_commas, token_at, tokens, unclosed_brackets
from clfixer.core.language import EVERY_LANGUAGE
from clfixer.edits.edit import Edit, Fix
from clfixer.edits.removal import item_removals
from clfixer.frontend import lexer
from clfixer.frontend.tree import Span
from clfixer.frontend.unit import Unit
from clfixer.rules.diagnostics import driver_severity, quoted_name, report
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

# Attributes of other compilers. Hints change no result; without the rest a kernel means something else.
_HINTS = ("max_constant_size", "amdgpu_waves_per_eu", "amdgpu_num_sgpr", "amdgpu_num_vgpr")
_SIGNIFICANT = (
    *("amdgpu_flat_work_group_size", "autorun", "buffer_location", "endian", "max_global_work_dim"),
    *("max_work_group_size", "qcom_reqd_sub_group_size", "scalar_storage_order"),
)
_OFTEN_MEANT = (
    *("aligned", "packed", "ext_vector_type", "vector_size", "overloadable", "always_inline", "noinline"),
    *("reqd_work_group_size", "intel_reqd_sub_group_size", "work_group_size_hint", "vec_type_hint"),
    *("opencl_unroll_hint", "convergent", "noduplicate", "may_alias", "unused"),
)


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for diagnostic in unit.warnings("-Wunknown-attributes"):
        name = quoted_name(diagnostic).rpartition("::")[2].strip("_")
        if name in target.attributes:
            continue
        reason = _reason_to_keep(unit, name)
        edit = _removal(diagnostic.spelled) if diagnostic.spelled and not reason else None
        advice = reason or "not fixed: a macro or a build option writes the attribute"
        cure = Fix("remove the attribute", (edit,), is_local=True) if edit else advice
        message = f"the compiler does not know the attribute `{name}`, and ignores it"
        yield report(diagnostic.spelled or diagnostic.span, driver_severity(unit), message, cure)


def _reason_to_keep(unit: Unit, name: str) -> str | None:
    if others := [target.name for target in unit.targets if name in target.attributes]:
        return f"not fixed: {others[0]} honours it; put it under an `#if`"
    if name in _SIGNIFICANT:
        return "not fixed: it changes what the kernel does on the compilers that know it"
    if name in _HINTS:
        return None
    from difflib import get_close_matches  # Slow to import.

    known = [*_OFTEN_MEANT, *_SIGNIFICANT, *(each for target in unit.targets for each in target.attributes)]
    meant = get_close_matches(name.lower(), known, 1, 0.8)
    if meant and meant[0] != name:
        return f"did you mean `{meant[0]}`? Not fixed: that may change what the kernel does"
    return None


def _removal(name: Span) -> Edit | None:
    """Removes one attribute with its comma, or the whole list if it is the only one."""
    file = name.file
    opening = _list_opening(name)
    items = (split_at_commas(file, opening.end) if opening else None) or []
    starts = [token_at(file, item.start).start for item in items]
    if opening is None or name.start not in starts:
        return None
    if items[1:]:
        return next(item_removals(items, {starts.index(name.start)}))
    closing = token_at(file, token_at(file, items[0].end).end)
    whole = opening._replace(end=closing.end)
    return Edit(_with_blanks(whole), b"") if closing.text in (b")", b"]") else None


def _list_opening(name: Span) -> Span | None:
    """The `__attribute__((` or `[[` of the list that the name is in. None if a macro writes that."""
    file = name.file
    directive = file.directive_at(name.start)
    # The list cannot start before any of these.
    limits = [file.code.rfind(text, 0, name.start) for text in (b"__attribute", b";", b"}")]
    run = tokens(Span(file, max(*limits, directive.start if directive else 0), name.start))
    for last in unclosed_brackets(run)[-1:]:
        for opening in (*([word, b"(", b"("] for word in ATTRIBUTE_WORDS), [b"[", b"["]):
            found = run[max(last + 1 - len(opening), 0) : last + 1]
            if [token.text for token in found] == opening:
                return Span(file, found[0].start, found[-1].end)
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
