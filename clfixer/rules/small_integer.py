from collections.abc import Iterator

from clfixer.analysis.calls import CallGraph
from clfixer.analysis.folding import Folding, any_outlook
from clfixer.analysis.inlining import Outlook
from clfixer.analysis.layout import HOST_SPACES, any_of, small_bits, tables
from clfixer.analysis.live import is_dead, live_functions, search_live
from clfixer.analysis.pointers import is_pointer
from clfixer.analysis.routes import Routes, Use
from clfixer.analysis.small_data import (
    is_missing,
    is_only_copied,
    is_packed_word,
    missing_part,
    needs_small_type,
    small_cue,
    small_views,
)
from clfixer.frontend.search import Cue
from clfixer.frontend.tree import COMPARISONS, Kind, Node, Type, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.lowering import PACKED_BUFFERS, SMALL_INTEGERS, WORD_ADDRESSING
from clfixer.rules._rule import Remark, Report, Rule, severity_of
from clfixer.targets import Target

# With one of these, clspv passes all of a kernel's arguments in words, after the offsets that they need.
_OFFSET_QUERIES = any_of("get_global_", "get_group_id", "get_num_groups")
_TESTS = ("!x", "&&", "||", "==", "!=")
_MEMORY_CURES = {Kind.PARAMETER: PACKED_BUFFERS, Kind.CAST: WORD_ADDRESSING, Kind.VARIABLE: SMALL_INTEGERS}


def check(unit: Unit, target: Target) -> Iterator[Report]:
    cue = None if target.int8 and target.int16 else unit.analysis(small_cue)
    if cue is None:
        return
    accessors: set[Node] = set()
    for memory, all_uses in _memories(unit, target, cue):
        uses = [use for use in all_uses if needs_small_type(unit, target, use)]
        is_buffer = memory.kind != Kind.VARIABLE and memory.type.element.space in HOST_SPACES
        report = None if is_buffer else _memory_report(unit, target, memory, uses)
        if report:
            yield report
        if report or is_buffer:
            accessors.update(function for use in uses if (function := use.node.function))
    # There, small values only follow from the memory that they come from or go to.
    explained = unit.analysis(CallGraph).reachable_from(accessors)
    for function in unit.analysis(live_functions):
        if function not in explained:
            reports = [
                each for node in unit.search(cue, function) for each in _value_reports(unit, target, node)
            ]
            yield from sorted(reports, key=lambda report: report.severity != "error")[:1]


def _memories(unit: Unit, target: Target, cue: Cue) -> Iterator[tuple[Node, list[Use]]]:
    yield from unit.analysis(small_views).items()
    for variable in (*tables(unit), *search_live(unit, cue, Kind.VARIABLE)):
        type = variable.type
        if (type.kind in (TypeKind.ARRAY, TypeKind.RECORD) or type.space == "local") and missing_part(
            target, type
        ):
            yield variable, unit.analysis(Routes).live(variable)


def _memory_report(unit: Unit, target: Target, memory: Node, uses: list[Use]) -> Report | None:
    outlooks = {_stays_in_memory(unit, memory, use): use for use in reversed(uses) if _is_widened(unit, use)}
    use = outlooks.get("yes") or outlooks.get("maybe")
    small = missing_part(target, use.type) if use else None
    if use is None or small is None:
        return None
    is_cast = memory.kind == Kind.CAST
    subject = "this cast reads memory as" if is_cast else f"`{memory.name}` holds"
    return Report(
        memory.span if is_cast else memory.name_span,
        severity_of(any_outlook(outlooks)),
        f"{subject} {small_bits(small)}-bit data, which the device lacks",
        (Remark("it is accessed here", use.node.span),),
        lowering=_MEMORY_CURES[memory.kind],
    )


def _stays_in_memory(unit: Unit, memory: Node, use: Use) -> Outlook:
    if memory.kind != Kind.VARIABLE or memory.type.space == "local":
        return "yes"
    if memory.type.space in HOST_SPACES:
        # clspv hides a table's loads from the optimiser, so unrolling does not fold them.
        return "yes" if use.route.steps else "no"
    return unit.analysis(Folding).moves(use.route.steps)


def _is_widened(unit: Unit, use: Use) -> bool:
    """A byte can be stored, copied and tested: it sits in a word. Only its value as a number goes wrong."""
    user = use.node.user
    if (
        small_bits(use.type) != 8
        or use.purpose != "access"
        or use.type.kind == TypeKind.VECTOR
        or user is None
    ):
        return True
    is_tested = user.operator in _TESTS or (
        user.kind == Kind.IF or (user.kind == Kind.CONDITIONAL and user.children[0].bare is use.node)
    )
    return not is_tested and not is_only_copied(unit, use.node)


def _value_reports(unit: Unit, target: Target, node: Node) -> Iterator[Report]:
    for type, outlook, what in _lasting_values(unit, node):
        if outlook != "no" and is_missing(target, type) and not is_dead(node):
            is_named = node.kind in (Kind.VARIABLE, Kind.PARAMETER, Kind.FUNCTION)
            message = f"{what} needs {small_bits(type)}-bit integers, which the device lacks"
            span = node.name_span if is_named else node.span
            yield Report(span, severity_of(outlook), message, lowering=SMALL_INTEGERS)


def _lasting_values(unit: Unit, node: Node) -> Iterator[tuple[Type, Outlook, str]]:
    """The optimiser does straight-line arithmetic in 32 bits. These are the small values that it keeps."""
    folding = unit.analysis(Folding)
    if node.kind == Kind.CALL and node.declaration and node.declaration.is_builtin:
        types = [node.type, *(each.type for each in node.arguments)]
        if not (node.name.startswith("convert_") and all(type.kind == TypeKind.INTEGER for type in types)):
            outlook = any_outlook(map(folding.varies, node.arguments))
            yield from ((type, outlook, f"`{node.name}`") for type in types if _is_small(type))
    elif node.kind == Kind.FUNCTION and not node.is_kernel:
        for type in filter(_is_small, (node.type.element, *(each.type for each in node.parameters))):
            yield type, folding.stays_a_call(node), f"a call of `{node.name}` that is not inlined"
    elif node.kind not in (Kind.CAST, Kind.REINTERPRET, Kind.VARIABLE, Kind.PARAMETER) or not _is_small(
        node.type
    ):
        return
    elif node.kind == Kind.CAST and node.operand.written.type.kind == TypeKind.FLOAT:
        yield node.type, folding.varies(node.operand), "this conversion from floating point"
    elif node.kind == Kind.REINTERPRET and not (is_packed_word(node.type) and is_only_copied(unit, node)):
        yield node.type, folding.varies(node.operand), "this vector"
    elif node.kind in (Kind.VARIABLE, Kind.PARAMETER) and node.type.space == "private":
        for outlook, why in _lasting_variable(unit, node):
            yield node.type, outlook, f"`{node.name}` {why}, and so"


def _lasting_variable(unit: Unit, variable: Node) -> Iterator[tuple[Outlook, str]]:
    folding, names = unit.analysis(Folding), unit.analysis(Routes).names(variable)
    is_argument = variable.kind == Kind.PARAMETER and variable.owner and variable.owner.is_kernel
    if is_argument and names and not unit.may_contain(_OFFSET_QUERIES):
        yield "yes", "is an argument of a kernel that asks for no global id"
    if not is_packed_word(variable.type):
        yield folding.is_merged(variable), "changes in a loop or a branch"
    value = variable.initializer
    if value and value.written.type.kind == TypeKind.FLOAT:
        yield folding.varies(value), "is converted from floating point"
    for name in names if variable.type.signed else ():
        user = name.user
        if user and user.operator in COMPARISONS and user.operator not in _TESTS:
            if any(side.constant is not None for side in user.children):
                yield folding.varies(name), "is compared with a constant"


def _is_small(type: Type) -> bool:
    return not is_pointer(type) and type.integer_bits in (8, 16)


RULE = Rule("small-integer", check)
