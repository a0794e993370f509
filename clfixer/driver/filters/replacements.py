"""A fix spelled out as text for another tool to apply."""

from clfixer.core.findings import Replacement
from clfixer.core.source import display
from clfixer.driver.inspection import Fault
from clfixer.edits.edit import Edit, replacement_text
from clfixer.edits.injection import Injector


def with_replacements(fault: Fault) -> Fault:
    fix = fault.report.fix
    if fix is None or fix.is_preparation:
        return fault
    files = dict.fromkeys(edit.span.file for edit in fix.edits)
    # As in `fix`: only what is right for every includer is offered for a header.
    if not fix.is_local and list(files) != [fault.unit.main]:
        return fault
    replacements: list[Replacement] = []
    for file in files:
        own = [edit for edit in fix.edits if edit.span.file is file]
        edits = [*fault.unit.analysis(Injector).definitions(file, own), *own]
        replacements += map(_replacement, sorted(edits, key=lambda edit: edit.span[1:]))
    # A report is text: it cannot carry the bytes of a comment in another encoding.
    is_text = not any("\ufffd" in each.text for each in replacements)
    return fault._replace(replacements=tuple(replacements)) if is_text else fault


def _replacement(edit: Edit) -> Replacement:
    file, start, end = edit.span
    return Replacement(file.locate(start), file.locate(end), display(replacement_text(edit)))
