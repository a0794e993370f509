"""What work-items do together: barriers, exchanges through shared memory, and atomics."""

from whole_programs.c_types import INT, UINT
from whole_programs.expressions import expression, find, spelled
from whole_programs.scopes import require
from whole_programs.statements import STATEMENTS, block, braced
from whole_programs.values import checksum

GROUP, ITEMS = 8, 16
LOCAL_ID = "get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2))"
_GROUP_ID = "get_group_id(0) + get_group_id(1) + get_group_id(2)"
_IDS = f"gid = ({_GROUP_ID}) * {GROUP} + {LOCAL_ID}, lid = gid % {GROUP}"
RANGES = (
    *[((ITEMS,), (GROUP,), "gid = get_global_id(0), lid = get_local_id(0)")] * 4,
    ((4, 4), (2, 4), _IDS),
    ((2, 2, 4), (2, 2, 2), _IDS),
)
"""The global size, the local size, and how a kernel numbers its work-items."""
COMMUTING = (("add", "sub", "inc", "dec"), ("min",), ("max",), ("and",), ("or",), ("xor",))
"""Operations of one row give the same result in any order."""


def barrier(space):
    return f"barrier(CLK_{space.upper()}_MEM_FENCE);"


def _atomic(scope, operation, address, type):
    operands = (
        expression(scope, type, 1) for _ in range({"inc": 0, "dec": 0, "cmpxchg": 2}.get(operation, 1))
    )
    return f"atomic_{operation}({', '.join([address, *operands])})"


@STATEMENTS.rule(8)
def exchange(scope):
    """Reads the slice of another work-item of the group."""
    require(scope.is_uniform)
    own = scope.pick(*scope.shared)
    other = scope.pick(f"(lid ^ {scope.pick(1, 2, 5)})", f"(lid + 1) % {GROUP}", f"({GROUP - 1} - lid)", "0")
    first = f"({other if own.space == 'local' else f'gid - lid + {other}'}) * {own.type.count}"
    theirs = spelled(scope, own._replace(first=first).element(f"@{own.type.count}@"))
    return "\n".join([barrier(own.space), checksum(scope, theirs), barrier(own.space)])


@STATEMENTS.rule(3)
def uniform_control(scope):
    """`n` is an argument of the kernel."""
    require(scope.is_uniform and scope.depth < 2 and scope.draft.budget > 0)
    i = scope.name("i")
    heads = (f"for (uint {i} = 0; {i} < n % 3 + 1; {i}++)", f"for (int {i} = 4; {i} > 0; {i} >>= 1)")
    head = scope.pick(*heads, "if (n & 4)", "if (get_group_id(0) == 1)")
    return f"{head} {block(scope.inner(is_uniform=True))}"


@STATEMENTS.rule(1)
def reduction(scope):
    require(scope.is_uniform and scope.depth == 0)
    sums, step, type = scope.name("sums"), scope.name("step"), scope.integer().unsigned
    body = braced(
        barrier("local"), f"if (lid < {step}) {sums}[lid] {scope.pick(*'+^|')}= {sums}[lid + {step}];"
    )
    return (
        f"local {type} {sums}[{GROUP}];\n{sums}[lid] = {expression(scope, type)};\n"
        f"for (uint {step} = {GROUP // 2}; {step}; {step} /= 2) {body}\n"
        f"{barrier('local')}\nh += (uint){sums}[0];"
    )


@STATEMENTS.rule(12)
def shared_atomic(scope):
    """The old value depends on the order, and is dropped."""
    counter, operations = scope.pick(*scope.counters)
    return f"{_atomic(scope, scope.pick(*operations), f'&{spelled(scope, counter).text}', counter.type)};"


@STATEMENTS.rule(4)
def own_atomic(scope):
    def fits(place):
        return place.type in (INT, UINT) and place.space in ("global", "local") and place.has_address

    place = find(scope, lambda each: fits(each) and not each.is_const)
    operation = scope.pick("xchg", "cmpxchg", *scope.pick(*COMMUTING))
    return f"h += {_atomic(scope, operation, f'&{place.text}', place.type)};"
