"""The loads, stores and calls through which a function reaches memory that work-items share."""

from clfixer.analysis.concurrency.traffic import shared_by_program
from clfixer.analysis.syntax.pointer_types import is_pointer
from clfixer.frontend.builtins import work_items
from clfixer.frontend.search import Prefilter
from clfixer.frontend.tree import Kind, Node, Type, TypeKind
from clfixer.frontend.unit import Unit

_POINTER = Prefilter.pattern(rb"\*[\w\s]*=|auto\b")
_PARTS = frozenset({Kind.SUBSCRIPT, Kind.MEMBER, Kind.SWIZZLE})


def shared_accesses(unit: Unit, function: Node, uses_local: bool, buffers: set[str]) -> dict[Node, Node]:
    """Each with its variable: one in local memory, or one of the named buffers that is not only stored to."""
    if not uses_local and not buffers:
        return {}
    spaces = ("local", "generic") if unit.has_references else ("local",)
    declared = [
        variable
        for prefilter in (
            Prefilter.word(*buffers),
            *[work_items.LOCAL_MEMORY] * uses_local,
            *[_POINTER] * unit.has_references,
        )
        for node in unit.search(prefilter, function)
        for variable in (node.children if node.kind == Kind.DECLARATION else [node])
        if variable.kind == Kind.VARIABLE
    ]
    variables = [
        variable
        for variable in dict.fromkeys([*function.parameters, *declared, *shared_by_program(unit)])
        if variable.name in buffers or (uses_local and space_reached(variable.type) in spaces)
    ]
    found: dict[Node, Node] = {}
    for variable in variables:
        uses = [use for use in unit.uses(variable) if variable.owner or use.function is function]
        sites = list(filter(None, map(_site, uses)))
        if (
            variable.name not in buffers
            or any(site.operator != "=" for site in sites)
            or len(sites) < len(uses)
        ):
            found |= dict.fromkeys(sites, variable)
    return found


def space_reached(type: Type) -> str:
    return type.element.space if type.kind == TypeKind.POINTER else type.space


def _site(use: Node) -> Node | None:
    """The load, store or call that a mention of a variable gives an address to."""
    node = use
    while user := node.user:
        is_first = user.children[0].bare is node
        is_address = is_pointer(node.type)
        if user.kind == Kind.CALL and is_address:
            return user
        if is_first and user.is_write:
            return None if is_address else user
        goes_on = (is_first and user.kind in _PARTS) or user.operator in ("*x", "&x")
        if not goes_on and not (is_address and is_pointer(user.type) and user.kind != Kind.VARIABLE):
            break
        node = user
    return None if is_pointer(node.type) else node
