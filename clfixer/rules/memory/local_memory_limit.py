"""Finds a kernel that declares more local memory than the device has, so that it cannot be launched."""

from collections.abc import Iterator

from clfixer.analysis.concurrency.shared_accesses import local_memory
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.places import access
from clfixer.analysis.syntax.type_mentions import variables_in_space
from clfixer.core.language import EVERY_LANGUAGE
from clfixer.frontend import Kind, Node, TypeKind, Unit
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_MOST_NOTES = 5


def check(unit: Unit, target: Target) -> Iterator[Report]:
    limit = (unit.program.language != "opencl" and target.shared_memory_bytes) or target.local_memory_bytes
    variables = variables_in_space(dict.fromkeys(unit.analysis(local_memory)), "local")
    # The host chooses the size of an `extern` one.
    fixed = [each for each in variables if each.storage != "extern" and each.type.size > 0]
    by_owner: dict[Node | None, list[Node]] = {}
    for each in fixed:
        by_owner.setdefault(each.owner, []).append(each)
    for kernel in unit.kernels if _size(fixed) > limit else ():
        functions = unit.analysis(CallGraph).reachable_from([kernel])
        called = set(functions)
        visible = (each for owner in (*functions, None) for each in by_owner.get(owner, ()))
        used = [each for each in visible if next(_accesses(unit, each, called), None)]
        if _size(used) > limit:
            # An optimiser may drop an array that is never read, so only the others are sure to count.
            read = [each for each in used if any(how != "write" for how in _accesses(unit, each, called))]
            is_certain = target.local_memory_enforced and _size(read) > limit
            need = f"kernel `{kernel.name}` needs {_amount(_size(used))} of local memory"
            message, notes = f"{need}, and the limit is {_amount(limit)}", tuple(_notes(kernel, used, target))
            yield Report(kernel.name_span, "error" if is_certain else "warning", message, notes)


def _accesses(unit: Unit, variable: Node, functions: set[Node]) -> Iterator[str]:
    for use in unit.uses(variable):
        if use.function in functions and not any(node.kind == Kind.SIZEOF for node in use.ancestors()):
            yield access(use)[0]


def _notes(kernel: Node, used: list[Node], target: Target) -> Iterator[Remark]:
    ranked = sorted(used, key=lambda variable: -variable.type.size)
    for variable in ranked[:_MOST_NOTES]:
        owner = variable.owner
        where = f", in `{owner.name}`, which it calls" if owner and owner is not kernel else ""
        yield Remark(f"`{variable.name}` takes {_amount(variable.type.size)}{where}", variable.name_span)
    if rest := ranked[_MOST_NOTES:]:
        yield Remark(f"{len(rest)} more take {_amount(_size(rest))}")
    for parameter in kernel.parameters:
        if parameter.type.kind == TypeKind.POINTER and parameter.type.element.space == "local":
            yield Remark(f"what the host gives `{parameter.name}` comes on top")
    if target.local_memory_remedy:
        yield Remark(target.local_memory_remedy)


def _size(variables: list[Node]) -> int:
    return sum(variable.type.size for variable in variables)


def _amount(size: int) -> str:
    return f"{size} bytes" if size % 1024 else f"{size // 1024} KiB"


RULE = Rule("local-memory-limit", check, languages=EVERY_LANGUAGE)
