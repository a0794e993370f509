"""Finds an attribute that the compiler ignores, often a misspelling or another vendor's."""

import re
from collections.abc import Iterator

from clfixer.analysis.syntax.source_text import split_at_commas, token_at, written_words
from clfixer.core.language import EVERY_LANGUAGE
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.edits.removal import item_removals, word_removal
from clfixer.frontend import Span, Unit
from clfixer.rules.diagnostics import driver_severity, quoted_name
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

_LIST_OPENING = re.compile(rb"\b__attribute(?:__)?\s*\(\s*\(|\[\s*\[")
# AMD's old driver took it as a hint, and clFFT still writes it. Only Qualcomm's extensions depend on it.
_OBSOLETE = "max_constant_size"
_OF_VENDORS = (
    *("autorun", "buffer_location", "endian", "max_global_work_dim", "max_work_group_size"),
    *("scalar_storage_order", "sub_group_uniform"),
)
_ASSUMPTION = "no compiler that builds this program honours the attribute"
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
        assumption = None if name == _OBSOLETE else _ASSUMPTION
        fix = edit and Fix(
            "remove the attribute", (edit,), assumption, is_local=True, basis=Basis.SYNTAX, within=edit.span
        )
        message = f"the compiler does not know the attribute `{name}`, and ignores it"
        yield report(diagnostic.spelled or diagnostic.span, driver_severity(unit), message, fix or advice)


def _reason_to_keep(unit: Unit, name: str) -> str | None:
    if others := [target.name for target in unit.targets if name in target.attributes]:
        return f"not fixed: {others[0]} honours it; put it under an `#if`"
    if name == _OBSOLETE and not any(b"qcom_" in word for word in unit.analysis(written_words)):
        return None
    if name in (_OBSOLETE, *_OF_VENDORS) or name.startswith("qcom_"):
        return "not fixed: it changes what the kernel does on the compilers that know it"
    from difflib import get_close_matches  # Slow to import.

    known = [*_OFTEN_MEANT, *_OF_VENDORS, *(each for target in unit.targets for each in target.attributes)]
    meant = get_close_matches(name.lower(), known, 1, 0.8)
    if meant and meant[0] != name:
        return f"did you mean `{meant[0]}`? Not fixed: that may change what the kernel does"
    return None


def _removal(name: Span) -> Edit | None:
    """Removes one attribute with its comma, or the whole list if it is the only one."""
    file = name.file
    statement = file.code.rfind(b";", 0, name.start) + 1
    for opening in list(_LIST_OPENING.finditer(file.code, statement, name.start))[-1:]:
        items = split_at_commas(file, opening.end()) or []
        starts = [token_at(file, item.start).start for item in items]
        if name.start not in starts:  # A macro writes the list that it is in.
            return None
        if items[1:]:
            return next(item_removals(items, {starts.index(name.start)}))
        closing = token_at(file, token_at(file, items[0].end).end)
        if closing.text in (b")", b"]"):
            return word_removal(Span(file, opening.start(), closing.end))
    return None


RULE = Rule("unknown-attribute", check, fixable=True, languages=EVERY_LANGUAGE)
