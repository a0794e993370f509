import re
from collections.abc import Iterator

from clfixer.analysis.host.memory import HostMemory, Memory, is_deletion
from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.places import is_part
from clfixer.core.language import HIP
from clfixer.edits.edit import Remark
from clfixer.frontend.tree import Kind, Node, TypeKind
from clfixer.frontend.unit import Unit
from clfixer.rules.rule import Report, Rule
from clfixer.targets import Target

_TOUCHING = ("memcpy", "memmove", "memset", "memcmp", "fread", "fwrite", "strlen", "strcpy", "free")
# Thrust has algorithms of these names for the device, and so has a call with an execution policy.
_ALGORITHM = (
    rb"std::(?:(?:copy|fill|generate)(?:_n)?|iota|accumulate|transform|sort|equal|m(?:in|ax)_element)\b"
)


def check(unit: Unit, target: Target) -> Iterator[Report]:
    memory = unit.analysis(HostMemory)
    if all(allocation.block.memory != Memory.DEVICE for allocation in memory.allocations):
        return
    for node in (node for nodes in memory.nodes.values() for node in nodes):
        is_call = is_builtin(node, _TOUCHING) or _is_algorithm(node)
        is_direct = is_deletion(node) or _is_access(node)
        for pointer in node.arguments if is_call else node.children[:1] if is_direct else ():
            block = memory.block_of(pointer) if pointer.type.kind == TypeKind.POINTER else None
            if block and block.memory == Memory.DEVICE:
                who = f"`{node.name}` is given" if is_call else "the host reads or writes"
                advice = Remark("copy it to the host first, or allocate managed or pinned memory")
                origin = Remark("it is allocated on the device here", block.origin.span)
                yield Report(node.span, "error", f"{who} memory that is on the device", (origin, advice))
                break


def _is_algorithm(node: Node) -> bool:
    is_named = node.kind == Kind.CALL and re.match(_ALGORITHM, node.span.code)
    return bool(is_named and node.arguments and "policy" not in node.arguments[0].type.identity)


def _is_in_type(node: Node) -> bool:
    """As in `decltype(*p)`, which clang lists among the parts of a declaration."""
    before = node.span.file.code[max(node.span.start - 20, 0) : node.span.start]
    return bool(re.search(rb"\b(?:decltype|typeof|__typeof__)\s*\(\s*\Z", before))


def _is_access(node: Node) -> bool:
    """As opposed to working out an address or a size."""
    if node.kind not in (Kind.SUBSCRIPT, Kind.MEMBER) and node.operator != "*x":
        return False
    if any(up.kind == Kind.SIZEOF or _is_in_type(up) for up in (node, *node.ancestors())):
        return False
    while (user := node.user) and is_part(user) and user.children[0].bare is node:
        node = user
    if user is None or user.operator == "&x" or node.type.kind == TypeKind.ARRAY:
        return False
    if node.type.kind == TypeKind.OTHER:  # A template's loads do not show yet.
        return user.is_write or (user.kind in (Kind.VARIABLE, Kind.RETURN) and node.kind != Kind.MEMBER)
    # A constant reference, as in a call or in `decltype`, reads nothing yet.
    is_scalar = node.type.kind != TypeKind.RECORD
    is_copied = user.kind == Kind.VARIABLE and b"&" not in user.span.code.partition(b"=")[0]
    return user.is_write or is_copied or (is_scalar and (node.parent is not user or user.kind == Kind.CALL))


RULE = Rule("device-pointer-on-host", check, languages=HIP)
