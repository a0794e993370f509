"""What the pointers of HIP and CUDA host code point to. It says only what holds on every path."""

import re
from itertools import dropwhile, pairwise, takewhile
from typing import Literal, NamedTuple

from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.pointer_types import is_null, is_pointer, uncast
from clfixer.analysis.syntax.type_layout import tables
from clfixer.frontend import LOOPS, Kind, Node, Span, TypeKind, Unit
from clfixer.frontend.cpp_facts import keyword_of, rendered_tokens

Place = tuple[Node | str, ...]
"""A variable, then the fields, `*` and indices that lead from it."""
Memory = Literal["device", "host", "pinned", "managed"]

_ALLOCATORS: dict[str, Memory] = {
    **dict.fromkeys(("Malloc", "MallocAsync", "MallocPitch"), "device"),
    **dict.fromkeys(("HostMalloc", "MallocHost", "HostAlloc"), "pinned"),
    "MallocManaged": "managed",
}
_BRANCHES = (Kind.IF, Kind.CONDITIONAL, Kind.SWITCH, Kind.FOR, Kind.WHILE)
_KEEPS_SIZE = ("data", "size", "begin", "end", "cbegin", "cend", "at", "front", "back", "empty")


class Block(NamedTuple):
    """Memory, and where it comes from."""

    memory: Memory
    origin: Node
    factors: tuple[Node | int, ...]
    """Their product is its size in bytes. Empty if that is not known."""
    offsets: tuple[tuple[Node, int], ...] = ()
    """How far into it a pointer is: counts, each with the size of what it counts."""

    @property
    def span(self) -> Span:
        return self.origin.name_span if self.origin.kind == Kind.VARIABLE else self.origin.span


Setting = tuple[Node, Node | Block | None]


class Allocation(NamedTuple):
    call: Node
    """Of the runtime, or of `malloc` or `calloc`."""
    place: Place
    memory: Memory


class HostMemory:
    """Get it with `unit.analysis(HostMemory)`."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.nodes = {function: list(function.walk()) for function in unit.host_functions}
        """All those of each host function, parents first."""
        self.every_node = [node for nodes in self.nodes.values() for node in nodes]
        self.calls = [node for node in self.every_node if node.kind == Kind.CALL]
        self.runtime_calls = [(name, call) for call in self.calls if (name := runtime_name(call))]
        """Each with its name less `hip` or `cuda`."""
        self._with_goto = {node.function for node in self.every_node if node.kind == Kind.GOTO}
        self.allocations: list[Allocation] = []
        self._settings: dict[Place, list[Setting]] = {}
        """For each place, all that sets it: to an expression, to a new block, or to what is not known."""
        for node in (*(each for each in tables(unit) if is_pointer(each.type)), *self.every_node):
            self._note(node)

    def calls_to(self, function: Node | None) -> list[Node]:
        return [call for call in self.calls if call.declaration is function]

    def is_steady(self, place: Place) -> bool:
        """Whether nothing changes it after its declaration."""
        return all(site.kind == Kind.VARIABLE for site, _ in self._settings.get(place, ()))

    def _note(self, node: Node) -> None:
        if node.kind == Kind.VARIABLE and node.initializer:
            self._set((node,), node, node.initializer)
        elif node.is_write:
            self._set(place_of(node.children[0]), node, node.children[1] if node.operator == "=" else None)
        elif (memory := _ALLOCATORS.get(runtime_name(node))) and node.arguments[1:]:
            size = () if node.name.endswith("Pitch") else (node.arguments[1],)
            if place := pointed_place(node.arguments[0]):
                self.allocations.append(Allocation(node, place, memory))
                self._set(place, node, Block(memory, node, size))
        elif node.operator == "&x" and not _is_allocated_into(node):
            self._set(place_of(node.operand), node, None)
        elif node.operator == ">>" and node.type.kind != TypeKind.INTEGER:  # A stream reads into it.
            self._set(place_of(node.children[1]), node, None)
        elif node.kind == Kind.NAME and (user := node.parent) and user.kind == Kind.OTHER:
            # A lambda's capture, or what is not understood.
            self._set(None if keyword_of(user) == "delete" else place_of(node), node, None)

    def _set(self, place: Place | None, site: Node, value: Node | Block | None) -> None:
        if place and not (isinstance(value, Node) and is_null(value)):
            self._settings.setdefault(place, []).append((site, value))
            if isinstance(value, Node) and (block := _library_block(uncast(value))):
                self.allocations.append(Allocation(block.origin, place, "host"))

    def block_of(self, pointer: Node, depth: int = 0) -> Block | None:
        node = uncast(pointer)
        if depth > 8:
            return None
        if node.kind == Kind.BINARY and node.operator == "+" and node.type.kind == TypeKind.POINTER:
            base, count = node.children if is_pointer(node.children[0].type) else node.children[::-1]
            return self._moved(base, count, depth)
        if node.operator == "&x":
            target = node.operand.bare
            if target.kind == Kind.SUBSCRIPT:
                return self._moved(target.children[0], target.children[1], depth)
            return _variable_block(target) if target.kind == Kind.NAME else None
        if node.kind == Kind.CALL:
            is_data = node.name == "data" and node.children[0].children
            return self._vector_block(node.children[0].children[0].bare) if is_data else _library_block(node)
        if node.kind == Kind.NAME and node.type.kind != TypeKind.POINTER:
            return _variable_block(node) if node.type.kind == TypeKind.ARRAY else self._vector_block(node)
        if keyword_of(node) == "new" and is_pointer(node.type):
            return self._new_block(node)
        return self._held(node, depth)

    def _new_block(self, new: Node) -> Block | None:
        """None where a class's own `new` or a placement may put the memory anywhere."""
        element = new.type.element
        # libclang does not say what the operands are, so the first bracket must tell.
        head = list(takewhile(b";".__ne__, dropwhile(b"new".__ne__, self.unit.spellings.tokens_from(new))))
        is_plain = element.kind != TypeKind.RECORD or "HIP_vector" in element.identity
        if not is_plain or not head or head[1:2] == [b"("]:
            return None
        is_array = new.children and next((each for each in head if each in (b"(", b"[", b"{")), b"") == b"["
        factors: tuple[Node | int, ...] = (new.children[0], element.size) if is_array else (element.size,)
        return Block("host", new, factors if element.size > 0 else ())

    def _moved(self, base: Node, count: Node, depth: int) -> Block | None:
        block = self.block_of(base, depth + 1)
        step = base.type.element.size if is_pointer(base.type) else 0
        if block and step <= 0:
            return block if count.constant == 0 else block._replace(factors=())
        return block and block._replace(offsets=(*block.offsets, (count, step)))

    def _held(self, node: Node, depth: int) -> Block | None:
        place = place_of(node)
        settings = self._settings.get(place, []) if place else []
        if node.function and node.function not in self._with_goto:
            settings = _reaching(settings, node)
        if not place or not settings or not self._is_fully_seen(place, node, [site for site, _ in settings]):
            return None
        blocks = [self.block_of(each, depth + 1) if isinstance(each, Node) else each for _, each in settings]
        first = blocks[0]
        if first is None or any(block is None or block.memory != first.memory for block in blocks):
            return None
        return first if len(blocks) == 1 else first._replace(factors=())

    def _is_fully_seen(self, place: Place, use: Node, sites: list[Node]) -> bool:
        """Whether what the place holds at `use` must come from one of the sites."""
        root = place[0]
        assert isinstance(root, Node)
        if self.unit.is_hidden_in_skipped_code(root.name, root.owner):
            return False
        if len(place) == 1 and root.kind == Kind.VARIABLE:
            return bool(root.owner) or not self.unit.gaps
        # Callers and other names can set it too, so an allocation must be on the way here.
        prefixes = (self._settings.get(place[:length], ()) for length in range(1, len(place)))
        first = min(sites, key=lambda site: site.start)
        is_replaced = any(site.start > first.start for settings in prefixes for site, _ in settings)
        if is_replaced or first.start >= use.start or _scope_of(first) not in set(use.ancestors()):
            return False
        nodes = self.nodes.get(use.function, []) if use.function else []
        return not any(_redirects(node, place) for node in nodes if first.start < node.start < use.start)

    def _vector_block(self, name: Node) -> Block | None:
        variable, type = name.declaration if name.kind == Kind.NAME else None, name.type.identity
        if not variable or variable.kind != Kind.VARIABLE or not variable.owner:
            return None
        # With an allocator of its own, a vector may be anywhere.
        if not re.fullmatch(r"std::vector<(?:[^,<]+|HIP_vector_type<[^<]+>)>", type):
            return _variable_block(name) if type.startswith("std::array<") else None
        made = variable.initializer.bare if variable.initializer else None
        count = made.children[0] if made and made.children and b"{" not in rendered_tokens(variable) else None
        element = None
        for use in self.unit.uses(variable):
            user = use.user
            if user and user.kind == Kind.MEMBER and user.name == "data" and user.user:
                element = user.user.type.element
            elif user and user.kind == Kind.SUBSCRIPT and user.children[0].bare is use:
                element = user.type
            elif not user or user.name not in _KEEPS_SIZE:
                count = None
        is_sized = count and count.type.integer_bits and element and element.size > 0
        return Block("host", variable, (count, element.size) if count and element and is_sized else ())


def _reaching(settings: list[Setting], use: Node) -> list[Setting]:
    """Within one function and outside loops, those that may come last before the use."""
    around = set(use.ancestors())
    loops = {up for up in around if up.kind in LOOPS}
    for site, value in settings:
        has_escaped = value is None and not site.is_write and site.start < use.start
        if has_escaped or site.function is not use.function or not loops.isdisjoint(site.ancestors()):
            return settings
    earlier = [each for each in settings if each[0].span.end <= use.span.start]
    sure = [index for index, (site, _) in enumerate(earlier) if _scope_of(site) in around]
    return earlier[sure[-1] :] if sure else earlier


def _redirects(node: Node, place: Place) -> bool:
    """Whether the node writes to an index of the place, or passes an object that holds it to a function."""
    if node.is_write:
        name = node.children[0].bare.name
        return any(name in step.split() for step in place[1:] if isinstance(step, str))
    if node.kind != Kind.CALL or (node.declaration and node.declaration.is_builtin):
        return False
    given = (place_of(each) for each in (*node.children[0].bare.children[:1], *node.arguments))
    return any(each and len(each) < len(place) and place[: len(each)] == each for each in given)


def runtime_name(node: Node) -> str:
    match = re.match(r"(?:hip|cuda)([A-Z]\w+)", node.name) if is_builtin(node) else None
    return match[1] if match else ""


def place_of(expression: Node) -> Place | None:
    node = uncast(expression)
    is_own = node.kind == Kind.MEMBER and (not node.children or keyword_of(node.children[0].bare) == "this")
    if node.kind == Kind.NAME or is_own:
        return (node.declaration,) if node.declaration else None
    if node.operator == "*x":
        return pointed_place(node.operand)
    whole = place_of(node.children[0]) if node.kind in (Kind.MEMBER, Kind.SUBSCRIPT) else None
    return whole and (*whole, node.name if node.kind == Kind.MEMBER else _index_key(node.children[1]))


def _index_key(index: Node) -> str:
    """Equal for two indices with the same names, numbers and operators. `p[0]` is `*p`."""
    parts = (node for node in index.walk() if node.bare is node)
    keys = (str(node.constant) if node.kind == Kind.INTEGER else node.operator or node.name for node in parts)
    return "*" if index.constant == 0 else " ".join(keys)


def pointed_place(pointer: Node) -> Place | None:
    node = uncast(pointer)
    if node.operator == "&x":
        return place_of(node.operand)
    place = place_of(node)
    return place and (*place, "*")


def user_past_casts(node: Node) -> Node:
    return next(up for up in node.ancestors() if up.kind not in (Kind.PAREN, Kind.IMPLICIT, Kind.CAST))


def _is_allocated_into(address: Node) -> bool:
    user = user_past_casts(address)
    return runtime_name(user) in _ALLOCATORS and uncast(user.arguments[0]) is address


def _library_block(node: Node) -> Block | None:
    return Block("host", node, tuple(node.arguments)) if is_builtin(node, ("malloc", "calloc")) else None


def _variable_block(name: Node) -> Block | None:
    variable = name.declaration
    # The device's own variables, and an array parameter, which is a pointer.
    if not variable or variable.kind != Kind.VARIABLE or (variable.attributes and not variable.owner):
        return None
    return Block("host", variable, (name.type.size,) if name.type.size > 0 else ())


def _scope_of(site: Node) -> Node | None:
    """The innermost code that may be passed over, not counting the `do` block of a checking macro."""
    for node, up in pairwise((site, *site.ancestors())):
        is_branch = (up.kind in _BRANCHES or up.operator in ("&&", "||")) and node is not up.children[0]
        if is_branch or up.kind == Kind.FUNCTION:
            return site if up.kind == Kind.SWITCH else node
    return None
