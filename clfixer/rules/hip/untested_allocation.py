"""An allocation whose failure nobody tests shows up later, as a crash far from its cause."""

from collections.abc import Iterator
from itertools import islice

from clfixer.analysis.host.memory import HostMemory, Place, place_of, user_past_casts
from clfixer.analysis.host.null_tests import null_tests
from clfixer.analysis.pointers.points_to import write_of
from clfixer.core.language import HIP
from clfixer.core.lazy import LazyTable
from clfixer.frontend import Kind, Node, TypeKind, Unit, by_function
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_STATEMENTS = (Kind.BLOCK, Kind.CASE, Kind.DEFAULT, Kind.LABEL)
_BRANCHES = (Kind.IF, Kind.FOR, Kind.WHILE)
_ASKS_FOR_ERROR = ("GetLastError", "PeekAtLastError")
_PLACES = (Kind.NAME, Kind.MEMBER, Kind.SUBSCRIPT, Kind.UNARY)


def check(unit: Unit, target: Target) -> Iterator[Report]:
    memory = unit.analysis(HostMemory)
    asks = {call for name, call in memory.runtime_calls if name in _ASKS_FOR_ERROR}
    askers = by_function(asks)
    asks.update(call for call in memory.calls if call.declaration in askers)
    positions = {node: index for nodes in memory.nodes.values() for index, node in enumerate(nodes)}
    tested = LazyTable[Node, set[Node]](lambda function: set(null_tests(memory.nodes[function])))
    for call, place, kind in memory.allocations:
        if kind == "host" or not call.function:
            continue
        nodes = memory.nodes[call.function]
        after = positions[call] + sum(1 for _ in call.walk())
        use = next((node for node in islice(nodes, after, None) if _is_use(node, place)), None)
        before = nodes[after : positions[use]] if use else []
        is_checked = _is_status_read(call, before) or not asks.isdisjoint(before)
        if use and not is_checked and use not in tested[call.function]:
            message = f"the memory from `{call.name}` is used with no test of whether it was allocated"
            yield Report(call.span, "warning", message, (Remark("it is first used here", use.span),))


def _is_use(node: Node, place: Place) -> bool:
    if node.kind not in _PLACES or place_of(node) != place:
        return False
    user = user_past_casts(node)
    # Its caller may test what is returned, and freeing null is harmless.
    return not (user.kind in (Kind.RETURN, Kind.SIZEOF) or user.operator == "&x" or "Free" in user.name)


def _is_status_read(call: Node, before_use: list[Node]) -> bool:
    node = call
    # A cast to `void` or `bool` changes nothing.
    while (user := node.parent) and (user.bare != user or (user.kind == Kind.CAST and user.type.size < 2)):
        node = user
    if user is None or user.kind in _STATEMENTS or (user.kind in _BRANCHES and node is user.children[-1]):
        return False
    if user.kind == Kind.IF:
        return node is user.children[0]
    receiver = user.children[0] if user.kind == Kind.ASSIGN else user
    if receiver.type.kind == TypeKind.RECORD:  # A class of the program's, which may throw.
        return True
    is_assigned = user.operator == "=" and user.parent and user.parent.kind == Kind.BLOCK
    status = (user,) if user.kind == Kind.VARIABLE else place_of(user.children[0]) if is_assigned else None
    mentions = (each for each in before_use if each.kind in _PLACES and place_of(each) == status)
    return status is None or any(not write or write.operator != "=" for write in map(write_of, mentions))


RULE = Rule("untested-allocation", check, languages=HIP)
