"""Things that real kernels do with memory, and that the other rules would not come upon."""

from whole_programs.c_types import FLOAT, UINT, Array, Number, Pointer, Record
from whole_programs.expressions import ROUNDINGS, expression, find, index, test
from whole_programs.functions import define
from whole_programs.scopes import Place, require
from whole_programs.statements import STATEMENTS, braced
from whole_programs.values import checksum, value
from whole_programs.work_groups import GROUP, LOCAL_ID, barrier


@STATEMENTS.rule(1)
def copy_by_bytes(scope):
    def fits(place):
        return isinstance(place.type, (Record, Array)) and place.has_address and not place.type.holds_pointer

    source, i = find(scope, fits), scope.name("i")
    require(source.type.size <= 128)
    copy = Place(scope.name("a"), source.type)
    return braced(
        f"{copy.type.declare(copy.text)};",
        f"const {source.space} uchar *from = (const {source.space} uchar *)&{source.text};",
        f"for (size_t {i} = 0; {i} < sizeof {copy.text}; {i}++) ((uchar *)&{copy.text})[{i}] = from[{i}];",
        checksum(scope, copy),
    )


@STATEMENTS.rule(1)
def double_buffering(scope):
    type = scope.pointer_into(find(scope, lambda each: isinstance(each.type, Array) and not each.is_const))
    require(isinstance(type.element, Number) and not type.is_const)
    front, back = (Place(scope.name("p"), type).pointee() for _ in range(2))
    starts = (f"{type.declare(each.text)} = {value(scope, type, 0, scope.depth)};" for each in (front, back))
    inner = scope.inner()
    inner.add(front)
    body = braced(
        f"{back.element(index(scope, type.count)).text} = {expression(inner, type.element)};",
        f"{type.declare('old')} = {front.text}; {front.text} = {back.text}; {back.text} = old;",
    )
    return braced(*starts, f"for (int turn = 0; turn < 3; turn++) {body}", checksum(scope, front))


@STATEMENTS.rule(0.6)
def linked_list(scope):
    tag, type = scope.name("Node"), scope.number()
    node = f"struct {tag}"
    nodes = ", ".join(f"{{{expression(scope, type, 1)}, 0}}" for _ in range(3))
    return braced(
        f"{node} {{ {type} value; {node} *next; }} nodes[3] = {{{nodes}}}, *head = 0;",
        "for (int at = 0; at < 3; at++)",
        f"    if (at == 1 || {test(scope)}) {{ nodes[at].next = head; head = nodes + at; }}",
        f"for (; head; head = head->next) {{ {checksum(scope, Place('head->value', type))} }}",
    )


@STATEMENTS.rule(0.6)
def halves(scope):
    """A `half` holds any stored float exactly."""
    lanes = scope.pick(*scope.draft.lanes)
    type, suffix = FLOAT.with_lanes(lanes), lanes if lanes > 1 else ""
    name, at = scope.name("t"), scope.pick("0", "1")
    return braced(
        f"ushort bits[{2 * lanes}];",
        f"vstore_half{suffix}{scope.pick(*ROUNDINGS)}({expression(scope, type)}, {at}, (half *)bits);",
        f"{type} {name} = vload_half{suffix}({at}, (const half *)bits);",
        checksum(scope, Place(name, type)),
    )


@STATEMENTS.rule(1)
def asynchronous_copy(scope):
    require(scope.is_uniform and scope.depth == 0)
    source = find(scope, lambda each: each.text.isidentifier() and each.text.startswith("in"))
    require(source.space == "global" and isinstance(source.type.element, Number))
    copy, event = Place(scope.name("copy"), source.type, "local", is_const=True), scope.name("event")
    scope.add(copy)
    return (
        f"local {copy.type.declare(copy.text)};\n"
        f"event_t {event} = async_work_group_copy({copy.text}, {source.text}, {copy.type.count}, 0);\n"
        f"wait_group_events(1, &{event});\n{barrier('local')}"
    )


@STATEMENTS.rule(1.5)
def scan_in_helper(scope):
    require(scope.is_uniform and scope.depth == 0)
    type, room = scope.integer().unsigned, scope.name("room")
    step = braced(
        barrier("local"),
        "if (at >= step) own += sums[at - step];",
        barrier("local"),
        "sums[at] = own;",
    )
    body = (
        f"uint at = {LOCAL_ID};",
        "sums[at] = own;",
        f"for (uint step = 1; step < {GROUP}; step *= 2) {step}",
    )
    declared = [Pointer(type, "local").declare("sums"), type.declare("own")]
    name = define(scope, UINT, declared, *body, "return (uint)own;")
    return f"local {type} {room}[{GROUP}];\nh += {name}({room}, {expression(scope, type)});"
