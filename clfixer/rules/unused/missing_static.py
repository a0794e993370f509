"""Finds a helper or table that is not `static`, for which clvk writes a warning into the build log."""

from collections.abc import Iterator

from clfixer.analysis.syntax.declarations import FIRST_VERSION_WITH_STATIC, is_complete_program, written_start
from clfixer.analysis.syntax.source_text import may_spell
from clfixer.edits.edit import Basis, Edit, Fix
from clfixer.frontend import Kind, Node, Unit
from clfixer.rules.diagnostics import warned_declarations
from clfixer.rules.rule import Report, Rule, report
from clfixer.targets import Target

_OPTIONS = ("-Wmissing-prototypes", "-Wmissing-variable-declarations")
_LINKAGE = {b"static", b"extern", b"kernel", b"__kernel"}


def check(unit: Unit, target: Target) -> Iterator[Report]:
    if not is_complete_program(unit):
        return
    for node in warned_declarations(unit, (Kind.FUNCTION, Kind.VARIABLE), *_OPTIONS):
        fix = _fix(unit, node)
        message = f"no other file uses `{node.name}`, but it is not `static`"
        yield report(node.name_span, "warning", message, fix if isinstance(fix, Fix) else f"not fixed: {fix}")


def _fix(unit: Unit, node: Node) -> Fix | str:
    """The fix, or why there is none."""
    if unit.program.options.version < FIRST_VERSION_WITH_STATIC:
        return "OpenCL C 1.1 has no `static`"
    start = written_start(node)
    if start is None:
        return "a macro writes this declaration"
    if node.storage or may_spell(unit, start._replace(end=node.name_span.start), _LINKAGE):
        return "it is `extern`, or a macro gives it its linkage"
    return Fix("add `static`", (Edit(start, b"static "),), basis=Basis.SYNTAX)


RULE = Rule("missing-static", check, fixable=True, default=False, warnings=_OPTIONS)
