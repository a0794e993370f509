"""Finds the loads, stores and calls through which a program reaches memory that its work-items share."""

from clfixer.analysis.concurrency.convergent_calls import convergent_calls, may_omit_fence
from clfixer.analysis.pointers.points_to import readers, successor
from clfixer.analysis.syntax.call_graph import CallGraph
from clfixer.analysis.syntax.pointer_types import is_pointer, points_to_const
from clfixer.analysis.syntax.type_layout import space_of, tables
from clfixer.analysis.syntax.type_mentions import declared_variables, naming_space
from clfixer.frontend import LOOPS, Kind, Node, Prefilter, Type, TypeKind, Unit, ancestors_of, by_function
from clfixer.frontend.builtins import work_items
from clfixer.frontend.builtins.vector_access import vector_access

_PARTS = frozenset({Kind.SUBSCRIPT, Kind.MEMBER, Kind.SWIZZLE})


def space_reached(type: Type) -> str:
    """The address space of a variable of this type, or for a pointer, of what it points to."""
    return type.element.space if type.kind == TypeKind.POINTER else type.space


def access_kind(site: Node) -> str:
    """As in `Access.how`. A call that is not known to load or store may do either, like an atomic."""
    if site.kind == Kind.CALL:
        vector = vector_access(site.name)
        return "atomic" if vector is None else "write" if vector.is_store else "read"
    return "read" if not site.is_write else "write" if site.operator == "=" else "update"


def local_memory(unit: Unit) -> list[Node]:
    """The variables in local memory, and the parameters that point to it. Get them with `unit.analysis`."""
    prefilter = naming_space(unit, "local") | work_items.LOCAL_MARKS
    declared = declared_variables(unit, prefilter, unit.functions) if unit.may_contain(prefilter) else []
    # HIP and CUDA also allow it at program scope.
    return [each for each in (*declared, *tables(unit)) if space_of(each) == "local"]


def local_accesses(unit: Unit) -> dict[Node, Node | None]:
    """Each with the variable whose memory it is in, or with None if that could be any."""
    carriers = list(unit.analysis(local_memory))
    aliases: set[Node] = set()
    found: dict[Node, Node | None] = {}
    for carrier in carriers:  # It grows.
        for use in readers(unit, carrier):
            site, receivers = _follow(use)
            if site:
                found[site] = None if site in found else carrier  # As in `(c ? a : b)[i]`.
            aliases.update(receivers)
            carriers += [each for each in receivers if each not in carriers]
    return {site: None if carrier in aliases else carrier for site, carrier in found.items()}


def buffer_accesses(unit: Unit) -> list[Node]:
    """Those through a pointer that one function uses on both sides of a barrier without the global fence."""
    calls = unit.analysis(CallGraph)
    convergent = unit.analysis(convergent_calls).values()
    barriers = [call for group in convergent for call in group if may_omit_fence(call, "global")]
    stops = by_function([*barriers, *calls.calls_of(calls.leading_to(by_function(barriers)))])
    prefilter = naming_space(unit, "global") if stops else Prefilter()
    found = []
    for function, inside in stops.items():
        declared = declared_variables(unit, prefilter, [function])
        if pointers := [each for each in declared if _is_writable_buffer(each.type)]:
            before, after = _around(function, inside, _may_repeat(calls, function))
            found += [site for each in pointers for site in _accesses_across(unit, each, before, after)]
    return found


def _is_writable_buffer(type: Type) -> bool:
    return is_pointer(type) and space_reached(type) == "global" and not points_to_const(type)


def _may_repeat(calls: CallGraph, function: Node | None) -> bool:
    """Whether one work-item may run the function more than once."""
    seen = set()
    while function and function not in seen and len(sites := calls.calls_to[function]) == 1:
        if any(up.kind in LOOPS for up in sites[0].ancestors()):
            return True
        seen.add(function)
        function = sites[0].function
    return function is None or bool(calls.calls_to[function])


def _around(function: Node, stops: list[Node], may_repeat: bool) -> tuple[list[Node], list[Node]]:
    """The function's outermost statements that may run before one of the stops, and those that may after."""
    statements = function.body.children if function.body else []
    holders = ancestors_of(stops).union(stops)
    positions = [position for position, statement in enumerate(statements) if statement in holders]
    if may_repeat or not positions:
        return statements, statements
    return statements[: positions[-1] + 1], statements[positions[0] :]


def _accesses_across(unit: Unit, pointer: Node, before: list[Node], after: list[Node]) -> list[Node]:
    """All its accesses, if it is loaded from, stored to in one of `before`, and used in one of `after`."""
    # Generated kernels store their results after the last barrier, and those stores need not be built.
    rest = after[after.index(before[-1]) + 1 :] if before else []
    end = rest[0].start if rest and not rest[0].from_macro else None
    if not unit.search(Prefilter.word(pointer.name), pointer.owner, before=end):
        return []
    sites = [site for use in unit.uses(pointer) if (site := _follow(use)[0]) and not _is_own_call(site)]
    stores = [site for site in sites if access_kind(site) != "read"]
    is_stored_before = not ancestors_of(stores).union(stores).isdisjoint(before)
    is_used_after = not ancestors_of(sites).union(sites).isdisjoint(after)
    is_loaded = any(access_kind(site) != "write" for site in sites)
    return sites if is_stored_before and is_used_after and is_loaded else []


def _is_own_call(node: Node) -> bool:
    return node.kind == Kind.CALL and node.declaration is not None and not node.declaration.is_builtin


def _follow(use: Node) -> tuple[Node | None, list[Node]]:
    """The load, store or call that a name gives an address to, and the pointers that get it on the way."""
    node = use
    receivers: list[Node] = []
    while user := node.user:
        if not is_pointer(node.type):
            is_first = user.children[0].bare is node
            if is_first and user.is_write:
                return user, receivers
            if not (is_first and user.kind in _PARTS) and user.operator != "&x":
                return node, receivers
        elif user.kind not in _PARTS and user.operator != "*x":
            flow = successor(next(child for child in user.children if child.bare is node))
            receivers += [flow.holder] if flow.holder and flow.kind in ("bind", "argument") else []
            if user.kind == Kind.CALL:
                return user, receivers
            if user.kind == Kind.VARIABLE or not is_pointer(user.type):
                break
        node = user
    return None, receivers
