"""On some machines the runtime's destructors crash when the process leaves by `exit` or from `main`."""

from collections.abc import Iterator
from itertools import pairwise

from clfixer.analysis.host.memory import HostMemory, runtime_name
from clfixer.analysis.syntax.call_graph import is_builtin
from clfixer.analysis.syntax.closure import closure
from clfixer.core.language import HIP
from clfixer.frontend import LOOPS, Kind, Node, Span, Unit, by_function
from clfixer.frontend.cpp_facts import keyword_of
from clfixer.rules.rule import Remark, Report, Rule
from clfixer.targets import Target

_DIRECT_EXITS = ("_exit", "_Exit", "quick_exit", "abort")
_MESSAGE = "leaving this way runs the runtime's destructors, which are reported to crash on this machine"
_ADVICE = Remark("flush the output, then leave with `_exit`")


def check(unit: Unit, target: Target) -> Iterator[Report]:
    memory = unit.analysis(HostMemory)
    if any(is_builtin(call, ("atexit",)) and _is_direct(call.arguments[0], memory) for call in memory.calls):
        return
    direct = by_function(call for call in memory.calls if _uses_runtime(call, set()))
    places = _exits(memory, set(closure(direct, lambda function: by_function(memory.calls_to(function)))))
    yield from (Report(place, "warning", _MESSAGE, (_ADVICE,)) for place in dict.fromkeys(places))


def _exits(memory: HostMemory, users: set[Node]) -> Iterator[Span]:
    for function, parts in memory.nodes.items():
        is_main = function.name == "main"
        if not users or (is_main and function not in users):
            continue
        for node in parts:
            leaves = is_builtin(node, ("exit",)) or (is_main and node.kind == Kind.RETURN)
            if leaves and not _is_dead(node, memory) and _may_follow_runtime(node, memory, users, set()):
                file, offset = node.spelled_at
                yield Span.of_token(file, offset) if file and not file.system else node.span
        body = function.children[-1]
        if is_main and not any(_ends(each, memory) or _leaves(each) for each in body.children):
            yield body.span._replace(start=body.span.end - 1)


def _uses_runtime(node: Node, users: set[Node]) -> bool:
    callee = node.declaration if node.kind == Kind.CALL else None
    return callee is not None and bool(runtime_name(node) or callee.is_kernel or callee in users)


def _may_follow_runtime(node: Node, memory: HostMemory, users: set[Node], seen: set[Node]) -> bool:
    """Before the runtime's first call there is nothing to destroy."""
    function = node.function
    if function is None:
        return True
    parts = memory.nodes[function]
    loops = [up for up in node.ancestors() if up.kind in LOOPS]
    earlier = [*parts[: parts.index(node)], *(loops[-1] if loops else node).walk()]
    if any(_uses_runtime(each, users) for each in earlier):
        return True
    if function.name == "main" or function in seen:
        return False
    sites = memory.calls_to(function)
    seen.add(function)
    return not sites or any(_may_follow_runtime(site, memory, users, seen) for site in sites)


def _leaves(statement: Node) -> bool:
    return statement.kind == Kind.RETURN or is_builtin(statement.bare, ("exit",))


def _is_dead(node: Node, memory: HostMemory) -> bool:
    """Whether the process has ended by here, as before the `return 0` that follows `_exit`."""
    earlier = node.children.copy() if node.kind == Kind.RETURN else []
    for part, up in pairwise((node, *node.ancestors())):
        earlier += up.children[: up.children.index(part)] if up.kind == Kind.BLOCK else []
    return any(_ends(each, memory) for each in earlier)


def _is_direct(handler: Node, memory: HostMemory) -> bool:
    named = (node.declaration for node in handler.walk() if node.declaration in memory.nodes)
    return any(function and _ends(function.children[-1], memory) for function in named)


def _ends(statement: Node, memory: HostMemory, seen: tuple[Node, ...] = ()) -> bool:
    """Whether it is sure to end the process with no destructor run."""
    node = statement.bare
    if node.kind in (Kind.BLOCK, Kind.DO):
        return any(_ends(each, memory, seen) for each in node.children)
    if (keyword := keyword_of(node)) in ("try", "catch"):
        arms = node.children if keyword == "try" else node.children[-1:]
        return all(_ends(arm, memory, seen) for arm in arms)
    if node.kind in LOOPS and node.loop and (not node.loop.condition or node.loop.condition.constant):
        return not any(each.kind in (Kind.BREAK, Kind.GOTO) or _leaves(each) for each in node.walk())
    if node.kind == Kind.IF:
        return len(node.children) == 3 and all(_ends(arm, memory, seen) for arm in node.children[1:])
    callee = node.declaration if node.kind == Kind.CALL else None
    if callee and callee in memory.nodes and callee not in seen:
        body = callee.children[-1]
        returns_early = any(each.kind == Kind.RETURN and each.parent is not body for each in body.walk())
        return not returns_early and _ends(body, memory, (*seen, callee))
    return is_builtin(node, _DIRECT_EXITS)


RULE = Rule("exit-destructors", check, languages=HIP, without=("exit_destructors",))
