"""Declarations, assignments, and what programs do with pointers."""

from whole_programs.c_types import BOOL, FLOAT, Array, Number, Pointer, Record
from whole_programs.expressions import (
    any_integer,
    divisor,
    expression,
    find,
    index,
    swizzle,
    test,
    vector_in_array,
)
from whole_programs.scopes import Grammar, Place
from whole_programs.values import checksum, initialiser, pun, punned_pointer, value

STATEMENTS, DECLARATIONS = Grammar(), Grammar()


def statements(scope, count):
    """They may declare variables in the scope."""
    found = []
    while len(found) < count and (scope.draft.budget > 0 or not found):
        scope.draft.budget -= 1
        found.append(scope.omissible(scope.expand(STATEMENTS)))
    return "\n".join(filter(None, found))


def block(scope, first=""):
    """What the block declares goes into the checksum at its end. The scope must be the block's own."""
    known = len(scope.places)
    body = statements(scope, scope.pick(1, 1, 2, 3))
    return braced(first, body, *checksums(scope, scope.places[known:]))


def checksums(scope, places):
    variables = {each.text: each for each in reversed(places) if each.text.isidentifier()}
    return [scope.omissible(checksum(scope, each)) for each in variables.values()]


def braced(*parts):
    lines = "\n".join(filter(None, parts)).splitlines()
    return "\n".join(["{", *(f"    {line}" for line in lines), "}"])


def filled(scope, place):
    """Statements that give each part of the place a value."""
    type = place.type
    if isinstance(type, Array):
        i, inner = scope.name("i"), scope.inner()
        inner.add(Place(i, Number("int"), is_const=True, lifetime=inner.depth, has_address=False))
        return f"for (int {i} = 0; {i} < {type.count}; {i}++) {{ {filled(inner, place.element(i))} }}"
    if isinstance(type, Record):
        return " ".join(filled(scope, place.field(at)) for at in range(len(type.members())))
    return f"{place.text} = {value(scope, type, 1)};"


def writable(scope, is_wanted):
    return find(scope, lambda each: not each.is_const and is_wanted(each.type))


@STATEMENTS.rule(10)
def declaration(scope):
    return scope.expand(DECLARATIONS)


@DECLARATIONS.rule(6)
def number_variable(scope):
    name, type = scope.name("v"), BOOL if scope.maybe(0.05) else scope.number()
    qualifier = scope.pick(*[""] * 12, "const ", "const ", "volatile ")
    text = f"{qualifier}{type} {name} = {expression(scope, type, 3)};"
    scope.add(Place(name, type, "private", qualifier == "const ", scope.depth, qualifier != "volatile "))
    return text


@DECLARATIONS.rule(8)
def aggregate_variable(scope):
    name = scope.name("a")
    type = (
        scope.record(2, True) if scope.maybe() else Array(scope.type(1, True, 48), scope.pick(2, 3, 4, 7, 8))
    )
    is_const = False
    if scope.maybe(0.4):
        text = f"{type.declare(name)};\n{filled(scope, Place(name, type))}"
    else:
        is_const = not type.holds_pointer and scope.maybe(0.15)
        is_copy = isinstance(type, Record) and scope.maybe()
        start = value(scope, type) if is_copy else initialiser(scope, type, is_const and scope.maybe())
        text = f"{'const ' * is_const}{type.declare(name)} = {start};"
    scope.declare(name, type, is_const)
    return text


@DECLARATIONS.rule(5)
def pointer_variable(scope):
    name, type = scope.name("p"), scope.pointer_into(scope.pick(*scope.places))
    text = f"{type.declare(name)} = {value(scope, type, 1, scope.depth)};"
    scope.declare(name, type)
    return text


@DECLARATIONS.rule(2)
def punned_variable(scope):
    name, type = scope.name("p"), punned_pointer(scope)
    text = f"{type.declare(name)} = {pun(scope, type, 0, scope.depth)};"
    scope.declare(name, type)
    return text


@STATEMENTS.rule(10)
def assignment(scope):
    place = writable(scope, lambda type: isinstance(type, Number))
    is_implicit = place.type.lanes == 1 and not place.type.is_float and scope.maybe(0.3)
    return f"{place.text} = {any_integer(scope, 3) if is_implicit else expression(scope, place.type, 3)};"


@STATEMENTS.rule(4)
def record_assignment(scope):
    """Two places of one type overlap wholly or not at all, unless one is a pun or in a union."""
    place = writable(scope, lambda type: isinstance(type, Record))
    source = value(scope, place.type)
    if place.type.is_dense and scope.maybe():
        name = scope.name("t")
        return f"{{ {place.type} {name} = {source}; {place.text} = {name}; }}"
    return f"{place.text} = {source};"


@STATEMENTS.rule(4)
def pointer_assignment(scope):
    place = writable(scope, lambda type: isinstance(type, Pointer))
    return f"{place.text} = {value(scope, place.type, 1, place.reach)};"


@STATEMENTS.rule(7)
def update(scope):
    place = writable(scope, lambda type: isinstance(type, Number) and type.is_integer)
    type, text = place.type, place.text
    wraps = type.is_unsigned or (type.lanes == 1 and type.bits < 32)
    operator = scope.pick("&", "|", "^", ">>", "/", "%", *("+", "+", "-", "step") * wraps)
    if type.is_unsigned and (type.bits >= 32 or type.lanes > 1) and scope.maybe(0.25):
        operator = scope.pick("*", "<<")
    if operator == "step":
        step = scope.pick(f"{text}++", f"{text}--", f"++{text}", f"--{text}")
        name = scope.name("t")
        return scope.pick(f"{step};", f"{{ {type} {name} = {step}; {checksum(scope, Place(name, type))} }}")
    return f"{text} {operator}= {(divisor if operator in '/%' else expression)(scope, type, 2)};"


@STATEMENTS.rule(3)
def lane_assignment(scope):
    place = writable(scope, lambda type: isinstance(type, Number) and type.lanes > 1)
    count = scope.pick(*(each for each in (1, 1, 2, 3, 4, 8) if each <= place.type.lanes))
    operator = scope.pick("=", "=", "^=" if place.type.is_integer else "=")
    lanes = swizzle(scope, place.type.lanes, count, is_distinct=True)
    return f"{place.text}.{lanes} {operator} {expression(scope, place.type.with_lanes(count))};"


@STATEMENTS.rule(2)
def vector_store(scope):
    array = writable(scope, lambda type: isinstance(type, Array) and type.element in scope.draft.scalars).type
    type = array.element.with_lanes(scope.pick(*(each for each in (2, 3, 4, 8, 16) if each <= array.count)))
    return f"vstore{type.lanes}({expression(scope, type)}, {vector_in_array(scope, type, is_written=True)});"


@STATEMENTS.rule(0.5)
def second_result(scope):
    place = find(scope, lambda each: each.type == FLOAT and each.has_address and not each.is_const)
    return f"h += (int)(4.0f * {scope.pick('fract', 'modf')}({expression(scope, FLOAT)}, &{place.text}));"


@STATEMENTS.rule(5)
def observation(scope):
    name, type = scope.name("t"), scope.number()
    return f"{{ {type} {name} = {expression(scope, type, 3)}; {checksum(scope, Place(name, type))} }}"


@STATEMENTS.rule(1)
def effects_in_expression(scope):
    first, second = (writable(scope, lambda type: isinstance(type, Number) and type.lanes == 1) for _ in "12")
    one, other = (f"({each.text} = {expression(scope, each.type, 1)})" for each in (first, second))
    forms = (f"{one} && {other}", f"{one} || {other}", f"({one}, {other} > 1)")
    return f"h += {scope.pick(*forms, f'{test(scope)} ? {one} > 0 : {other} < 9')};"


@STATEMENTS.rule(3)
def pointer_walk(scope):
    type = scope.pointer_into(find(scope, lambda each: isinstance(each.type, Array) and each.type.count > 1))
    p, end, inner = scope.name("p"), scope.name("end"), scope.inner()
    start = value(scope, type, 1, scope.depth)
    here = Place(p, Pointer(type.element, type.space, 1, type.is_const), reach=scope.depth).pointee()
    inner.add(here)
    body = braced(checksum(inner, here.element(0)), block(inner))
    count = f"({index(scope, type.count)}) + 1"
    if scope.maybe(0.3):
        head = f"{type.declare(end)} = {start}; {type.declare(p)} = {end} + {count};"
        return braced(head, f"while ({p} > {end}) {braced(f'--{p};', body)}")
    head = f"{type.declare(p)} = {start}; {type.declare(end)} = {p} + {count};"
    loop = f"for (; {p} {scope.pick('<', '!=')} {end}; {scope.pick(f'{p}++', f'++{p}', f'{p} += 1')}) {body}"
    return braced(head, f"h += (uint)({end} - {p});", loop)


@STATEMENTS.rule(1)
def nullable_pointer(scope):
    type, p = scope.pointer_into(scope.pick(*scope.places)), scope.name("p")
    head = f"{type.declare(p)} = {test(scope)} ? {value(scope, type, 0, scope.depth)} : 0;"
    inner = scope.inner()
    pointee = inner.add(Place(p, type, reach=scope.depth).pointee())
    return braced(
        head, f"if ({scope.pick(p, f'{p} != 0')}) {block(inner, checksum(inner, pointee.element(0)))}"
    )


@STATEMENTS.rule(0.7)
def pointer_equality(scope):
    """Not of buffers: Vulkan cannot say whether two are the same."""
    type = scope.pointer_into(find(scope, lambda each: each.space == "private"))
    return f"h += {value(scope, type, 1, scope.depth)} == {value(scope, type, 1, scope.depth)};"


@STATEMENTS.rule(1)
def tagged_union(scope):
    """Members of any type and size, of which only the one that was written is read."""
    fields = [scope.type(1, True, 32) for _ in range(scope.pick(2, 3))]
    union = Place(scope.name("u"), Record(scope.name("U"), fields, is_union=True))
    tag, members = scope.name("tag"), [union.field(at) for at in (0, len(fields) - 1)]
    return braced(
        f"{union.type.definition} {union.type} {union.text}; bool {tag} = {test(scope)};",
        *(
            f"if ({tag}) {{ {action(scope, members[0])} }} else {{ {action(scope, members[1])} }}"
            for action in (filled, checksum)
        ),
    )
