"""Finds a kernel that declares more local memory than the device has, so that it cannot be launched."""

from collections.abc import Iterator

from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.places import access
from clfixer.analysis.syntax.type_mentions import declared_variables, naming_space, variables_in_space
from clfixer.core.language import EVERY_LANGUAGE
from clfixer.edits.edit import Remark
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import Kind, Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_MOST_NOTES = 5
_SHARED = Prefilter.word("__shared__", "shared")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    is_opencl = unit.program.language == "opencl"
    limit = (
        target.local_memory_bytes if is_opencl else target.shared_memory_bytes or target.local_memory_bytes
    )
    # OpenCL C allows such variables only in kernels. HIP and CUDA allow them anywhere.
    prefilter, functions = (
        (naming_space(unit, "local"), unit.kernels) if is_opencl else (_SHARED, unit.functions)
    )
    declared = {
        function: _of_fixed_size(declared_variables(unit, prefilter, [function])) for function in functions
    }
    outside = [] if is_opencl else _of_fixed_size(unit.declarations)
    if sum(map(_size, [outside, *declared.values()])) <= limit:
        return
    for kernel in unit.kernels:
        called = unit.analysis(CallGraph).reachable_from([kernel]) if len(unit.functions) > 1 else [kernel]
        variables = [variable for function in called for variable in declared.get(function, [])]
        variables += [each for each in outside if any(use.function in called for use in unit.uses(each))]
        used = [variable for variable in variables if next(_accesses(unit, variable), None)]
        if _size(used) <= limit:
            continue
        # An optimiser may drop an array that is never read, so only the others are sure to count.
        is_certain = target.local_memory_enforced and limit < _size(
            [variable for variable in used if any(how != "write" for how in _accesses(unit, variable))]
        )
        yield Report(
            kernel.name_span,
            "error" if is_certain else "warning",
            f"kernel `{kernel.name}` needs {_amount(_size(used))} of local memory, "
            f"and the limit is {_amount(limit)}",
            tuple(_notes(kernel, used, target)),
        )


def _of_fixed_size(nodes: list[Node]) -> list[Node]:
    """The variables in local memory among them. The host chooses the size of an `extern` one."""
    variables = dict.fromkeys(variables_in_space(nodes, "local"))
    return [each for each in variables if each.storage != "extern" and each.type.size > 0]


def _accesses(unit: Unit, variable: Node) -> Iterator[str]:
    for use in unit.uses(variable):
        if not any(node.kind == Kind.SIZEOF for node in use.ancestors()):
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
