"""Host code that reads or frees memory on the device crashes, unless the two happen to share memory."""

from collections.abc import Iterator
from itertools import pairwise

from clfixer.analysis.host.memory import HostMemory
from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.places import is_part
from clfixer.core.language import HIP
from clfixer.frontend import Kind, Node, TypeKind, Unit
from clfixer.frontend.cpp_facts import is_in_std, is_reference, keyword_of
from clfixer.rules.rule import Remark, Report, Rule, report
from clfixer.targets import Target

_TOUCHING = ("memcpy", "memmove", "memset", "memcmp", "fread", "fwrite", "strlen", "strcpy", "free")
# Thrust has algorithms of these names for the device, and so has a call with an execution policy.
_ALGORITHMS = (
    *("copy", "copy_n", "fill", "fill_n", "generate", "generate_n", "iota", "accumulate", "transform"),
    *("sort", "equal", "min_element", "max_element"),
)


def check(unit: Unit, target: Target) -> Iterator[Report]:
    memory = unit.analysis(HostMemory)
    if all(allocation.memory != "device" for allocation in memory.allocations):
        return
    for node in memory.every_node:
        is_call = is_builtin(node, _TOUCHING) or _is_algorithm(node)
        is_direct = keyword_of(node) == "delete" or _is_access(node)
        for pointer in node.arguments if is_call else node.children[:1] if is_direct else ():
            block = memory.block_of(pointer) if pointer.type.kind == TypeKind.POINTER else None
            if block and block.memory == "device":
                who = f"`{node.name}` is given" if is_call else "the host reads or writes"
                advice = "copy it to the host first, or allocate managed or pinned memory"
                origin = Remark("it is allocated on the device here", block.origin.span)
                yield report(node.span, "error", f"{who} memory that is on the device", advice, origin)
                break


def _is_algorithm(node: Node) -> bool:
    is_named = is_builtin(node, _ALGORITHMS) and node.declaration and is_in_std(node.declaration)
    return bool(is_named and node.arguments and "policy" not in node.arguments[0].type.identity)


def _is_unevaluated(part: Node, whole: Node) -> bool:
    """As in `sizeof(*p)`, or in `decltype(*p)`, which clang lists among the parts of what has that type."""
    if whole.kind == Kind.VARIABLE:
        return part is not whole.initializer and whole.type.kind != TypeKind.ARRAY
    is_in_cast_type = whole.kind == Kind.CAST and part is not whole.operand
    return is_in_cast_type or whole.kind in (Kind.SIZEOF, Kind.TYPEDEF, Kind.PARAMETER, Kind.NAME)


def _is_access(node: Node) -> bool:
    """Whether it loads or stores, and does not only work out an address or a size."""
    if node.kind not in (Kind.SUBSCRIPT, Kind.MEMBER) and node.operator != "*x":
        return False
    if any(_is_unevaluated(*pair) for pair in pairwise((node, *node.ancestors()))):
        return False
    while (user := node.user) and is_part(user) and user.children[0].bare is node:
        node = user
    if user is None or user.operator == "&x" or node.type.kind == TypeKind.ARRAY:
        return False
    if node.type.kind == TypeKind.OTHER:  # A template's loads do not show yet.
        return user.is_write or (user.kind in (Kind.VARIABLE, Kind.RETURN) and node.kind != Kind.MEMBER)
    # A constant reference, as in a call or in `decltype`, reads nothing yet.
    is_scalar = node.type.kind != TypeKind.RECORD
    is_copied = user.kind == Kind.VARIABLE and not is_reference(user)
    return user.is_write or is_copied or (is_scalar and (node.parent is not user or user.kind == Kind.CALL))


RULE = Rule("device-pointer-on-host", check, languages=HIP)
