"""Finds a kernel with more arguments than a device takes, which fails only at build or launch time there."""

from collections.abc import Iterator

from clfixer.analysis.syntax.call_graph import CallGraph, is_builtin
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.analysis.syntax.reachability import is_dead, is_live
from clfixer.analysis.syntax.type_mentions import declared_variables, naming_space, variables_in_space
from clfixer.frontend import Kind, Node, Prefilter, TypeKind, Unit
from clfixer.rules.diagnostics import limit_severity
from clfixer.rules.rule import Remark, Report, Rule, report
from clfixer.targets import Target

_PRINTF = Prefilter.word("printf")
_MOST_HIDDEN_BUFFERS = 2


def check(unit: Unit, target: Target) -> Iterator[Report]:
    for kernel in unit.kernels:
        constants = sum(_space(each) == "constant" for each in kernel.parameters)
        size = sum(_size(each, target) for each in kernel.parameters)
        handles = (each.type.identity for each in kernel.parameters if each.type.kind == TypeKind.OTHER)
        images = [identity for identity in handles if " image" in identity]
        read = sum("read_only" in identity for identity in images)
        for count, limit, what, advice in (
            (constants, target.constant_arguments, "`constant` arguments", "make some `global const`"),
            (size, target.parameter_bytes, "bytes of arguments", "pass the large ones in a buffer"),
            (read, target.read_image_arguments, "images to read", "join some into an image array"),
            (len(images) - read, target.write_image_arguments, "images to write", "split the kernel"),
        ):
            if count > limit:
                message = f"kernel `{kernel.name}` takes {count} {what}, and the limit is {limit}"
                yield report(kernel.name_span, limit_severity(target), message, advice)
        yield from _check_buffers(unit, kernel, target)


def _space(parameter: Node) -> str:
    type = parameter.type
    return (type.element.space or type.space) if is_pointer(type) else ""


def _check_buffers(unit: Unit, kernel: Node, target: Target) -> Iterator[Report]:
    buffers = [each for each in kernel.parameters if _space(each) in ("global", "constant")]
    arguments, limit = len(buffers), target.buffer_arguments
    may_matter = target.compiler == "clspv" and arguments + _MOST_HIDDEN_BUFFERS > limit
    notes = list(_hidden_buffers(unit, kernel)) if may_matter else []
    count = arguments + len(notes)
    if count <= limit:
        return
    # clspv binds no buffer to an argument that the kernel never names.
    unnamed = sum(not any(unit.uses(each)) for each in buffers) if may_matter else 0
    overruns = count - unnamed > target.buffer_slots
    is_stated = limit < target.buffer_slots < Target("").buffer_slots
    if is_stated:
        verdict = "this overruns it" if overruns else "this probably works"
        notes.append(Remark(f"the driver checks nothing and has room for {target.buffer_slots}: {verdict}"))
    severity = "error" if overruns else limit_severity(target)
    message = f"kernel `{kernel.name}` takes {count} buffers, and the limit is {limit}"
    yield report(kernel.name_span, severity, message, "join some, and pass offsets", *notes)


def _hidden_buffers(unit: Unit, kernel: Node) -> Iterator[Remark]:
    """The storage buffers that clvk adds. Values that spill out of push constants go in a uniform buffer."""
    if table := unit.analysis(_indexed_table):
        message = f"clvk gives each kernel one buffer for the program's tables, such as `{table.name}`"
        yield Remark(message, table.name_span)
    functions = unit.analysis(CallGraph).reachable_from([kernel]) if unit.may_contain(_PRINTF) else []
    calls = (node for function in functions for node in unit.search(_PRINTF, function))
    if call := next((each for each in calls if is_builtin(each, ("printf",)) and not is_dead(each)), None):
        yield Remark("`printf` takes one buffer", call.span)


def _indexed_table(unit: Unit) -> Node | None:
    """A `constant` array that stays in memory, because some use of it cannot be folded."""
    inner = declared_variables(unit, naming_space(unit, "constant"), unit.kernels)
    for table in variables_in_space((*unit.declarations, *inner), "constant"):
        uses = unit.uses(table) if table.type.kind == TypeKind.ARRAY else ()
        if any(is_live(unit, use) and not _is_folded(use) for use in uses):
            return table
    return None


def _is_folded(use: Node) -> bool:
    """Whether constant subscripts lead from the array's name to one element."""
    for parent in use.ancestors():
        if parent.kind == Kind.SUBSCRIPT:
            if parent.children[1].constant is None:
                return False
            if parent.type.kind != TypeKind.ARRAY:
                return True
        elif parent.kind not in (Kind.IMPLICIT, Kind.PAREN):
            break
    return False


def _size(parameter: Node, target: Target) -> int:
    """An image or a sampler is passed as a handle."""
    type = parameter.type
    return target.size_t_bits // 8 if is_pointer(type) or type.kind == TypeKind.OTHER else max(type.size, 0)


RULE = Rule("argument-limit", check)
