"""Finds a kernel whose `constant` tables are larger than the device's constant buffer."""

from collections.abc import Iterator

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.type_mentions import declared_variables, naming_space, variables_in_space
from clfixer.frontend import Node, Unit
from clfixer.rules.diagnostics import limit_severity
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_MOST_NOTES = 3
_ADVICE = Remark("let the host pass the table in a `global const` buffer")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    limit = target.constant_buffer_bytes
    inner = declared_variables(unit, naming_space(unit, "constant"), unit.kernels)
    tables = variables_in_space((*unit.declarations, *inner), "constant")
    if _size(tables) <= limit:
        return
    users = {table: {use.function for use in unit.uses(table)} for table in tables}
    tables.sort(key=lambda table: -table.type.size)
    reported = set()
    for kernel in unit.kernels:
        called = unit.analysis(CallGraph).reachable_from([kernel])
        used = [table for table in tables if users[table].intersection(called)]
        if _size(used) > limit and used[0] not in reported:
            reported.add(used[0])
            sizes = [Remark(f"`{each.name}` takes {each.type.size} bytes", each.name_span) for each in used]
            # The limit is for one buffer. Some drivers put all tables into one.
            severity = limit_severity(target) if used[0].type.size > limit else "warning"
            message = f"kernel `{kernel.name}` uses {_size(used)} `constant` bytes, and the limit is {limit}"
            yield Report(used[0].name_span, severity, message, (*sizes[1 : 1 + _MOST_NOTES], _ADVICE))


def _size(variables: list[Node]) -> int:
    return sum(max(variable.type.size, 0) for variable in variables)


RULE = Rule("constant-memory-limit", check)
