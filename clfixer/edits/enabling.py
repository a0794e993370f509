"""Writes the pragma that enables an extension, without moving any line."""

from clfixer.analysis.syntax.declarations import written_start
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Span, Unit


def enabling(unit: Unit, extension: str) -> Fix | None:
    """It goes on a blank line before the first declaration, or else in front of that as a `_Pragma`."""
    first = unit.declarations[0] if unit.declarations else None
    if first is None or first.span.file is not unit.main or unit.main.is_conditional(first.start):
        return None
    file = unit.main
    start = min(node.start for node in unit.declarations[:2] if node.span.file is file)
    pragma = f"OPENCL EXTENSION {extension} : enable".encode()
    line = file.line_of(start)
    above = Span(file, file.offset_of(line - 1), file.offset_of(line))
    # In the code, a blank line inside a comment has no line break.
    if above.text.isspace() and above.code == above.text and not file.directive_at(above.start):
        edit = Edit.before(above, b"#pragma " + pragma)
    elif written_start(first):
        edit = Edit(Span(file, start, start), b'_Pragma("%s") ' % pragma)
    else:
        return None
    assumption = f"every device that builds this program has `{extension}`"
    return Fix(f"enable `{extension}`", (edit,), assumption, basis=Basis.SYNTAX)
