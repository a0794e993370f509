"""Values of any type: pointers, structs and initialisers. Also how a value gets into the checksum."""

from whole_programs.c_types import BOOL, INTEGERS, UINT, Array, Number, Pointer, Record
from whole_programs.expressions import converted, expression, find, index, literal, test
from whole_programs.scopes import KERNEL_LIFETIME, Grammar, require

POINTER_RULES, RECORD_RULES = Grammar(), Grammar()


def value(scope, type, depth=2, reach=KERNEL_LIFETIME):
    """A pointer points to an object whose lifetime is `reach` or longer."""
    if isinstance(type, Pointer):
        return scope.expand(POINTER_RULES, type, depth, reach)
    return (
        scope.expand(RECORD_RULES, type, depth)
        if isinstance(type, Record)
        else expression(scope, type, depth)
    )


def initialiser(scope, type, is_constant=False, is_whole=True):
    """Braces may leave members out, which are then zero."""
    if isinstance(type, Number) and (is_constant or (not is_whole and scope.maybe(0.4))):
        return literal(scope, type) if type != BOOL else scope.pick("true", "false")
    if not type.members():
        return value(scope, type, 2 if is_whole else 0)
    members = [member for _, member in type.members()]
    if isinstance(type, Record) and type.is_union:
        at = scope.chance.randrange(len(type.fields))
        return f"{{.f{at} = {initialiser(scope, type.fields[at], is_constant, False)}}}"
    if not type.holds_pointer and scope.maybe(0.25 if is_constant or type.size < 48 else 0.8):
        members = members[: scope.chance.randint(1, min(3, len(members)))]
    parts = [initialiser(scope, each, is_constant, False) for each in members]
    if isinstance(type, Record) and scope.maybe(0.2):
        parts = scope.chance.sample([f".f{at} = {each}" for at, each in enumerate(parts)], len(parts))
    return f"{{{', '.join(parts)}}}"


def _can_point_to(pointer, place, reach):
    is_writable_enough = pointer.is_const or not place.is_const or place.space == "constant"
    # A pointer to a pointer variable could give it an object that does not last.
    return place.space == pointer.space and place.lifetime <= reach and is_writable_enough and not place.reach


@POINTER_RULES.rule(10)
def into_array(scope, type, _, reach):
    def fits(place):
        array = place.type
        is_long = isinstance(array, Array) and array.element == type.element and array.count >= type.count
        return is_long and _can_point_to(type, place, reach)

    place = find(scope, fits)
    at = index(scope, place.type.count - type.count + 1)
    start = f"({place.text} + {place.first})" if place.first else place.text
    if at == "0" and scope.maybe(0.8):
        return start
    backwards = f"({start} + {place.type.count - type.count} - {at})"
    return scope.pick(f"(&{place.element(at).text})", f"({start} + {at})", f"({start} + {at})", backwards)


@POINTER_RULES.rule(6)
def address(scope, type, _, reach):
    require(type.count == 1)
    place = find(
        scope,
        lambda each: each.type == type.element and each.has_address and _can_point_to(type, each, reach),
    )
    return f"(&{place.text})"


@POINTER_RULES.rule(3)
def chosen_pointer(scope, type, depth, reach):
    require(depth > 0)
    condition, one, other = test(scope, 0), *(value(scope, type, depth - 1, reach) for _ in range(2))
    return f"({condition} ? {one} : {other})"


@POINTER_RULES.rule(1.5)
def pun(scope, type, _, reach):
    element = type.element
    require(element.is_dense)
    size = element.size * type.count

    def fits(place):
        is_roomy = (
            place.type.size >= size and place.type.alignment >= element.alignment and place.type.is_dense
        )
        return (
            is_roomy
            and (place.has_address or isinstance(place.type, Array))
            and _can_point_to(type, place, reach)
        )

    place = find(scope, fits)
    start = f"&{(place.element(0) if isinstance(place.type, Array) else place).text}"
    qualifiers = f"{'const ' * type.is_const}{type.space}"
    at = index(scope, (place.type.size - size) // element.size + 1)
    if scope.maybe(0.3):
        return f"(({type})(({qualifiers} char *){start} + ({at}) * sizeof({element.declare('')})))"
    return f"(({type}){f'({qualifiers} void *)' * scope.maybe(0.3)}{start} + {at})"


def punned_pointer(scope):
    """The type of a pointer that sees some dense object as other integers."""
    place = find(scope, lambda each: each.type.is_dense and each.type.size > 1)
    views = [each.with_lanes(lanes) for each in INTEGERS for lanes in (1, 1, 1, 2, 4)]
    element = scope.pick(*(each for each in views if each.size <= place.type.alignment))
    count = scope.chance.randint(1, min(8, place.type.size // element.size))
    return Pointer(element, place.space, count, place.is_const and place.space != "constant")


@RECORD_RULES.rule(8)
def stored_record(scope, type, _):
    return find(scope, lambda each: each.type == type).text


@RECORD_RULES.rule(2)
def compound_literal(scope, type, _):
    return f"(({type}){initialiser(scope, type)})"


@RECORD_RULES.rule(1)
def chosen_record(scope, type, depth):
    require(depth > 0)
    return f"({test(scope, 0)} ? {value(scope, type, 0)} : {value(scope, type, 0)})"


def checksum(scope, place):
    """Statements that mix all of the place into `h`."""
    type, text = place.type, place.text
    if isinstance(type, Pointer):
        return checksum(scope, place.pointee().element(type.count - 1))
    if isinstance(type, Record):
        fields = [scope.chance.randrange(len(type.fields))] if type.is_union else range(len(type.fields))
        return " ".join(checksum(scope, place.field(each)) for each in fields)
    if isinstance(type, Array):
        if type.count <= 2 and isinstance(type.element, Number):
            return " ".join(checksum(scope, place.element(each)) for each in range(type.count))
        i = scope.name("i")
        return f"for (int {i} = 0; {i} < {type.count}; {i}++) {{ {checksum(scope, place.element(i))} }}"
    lanes = [f"{text}.s{each:x}" for each in range(type.lanes)] if type.lanes > 1 else [text]
    words = [converted(each, type.scalar, UINT) for each in lanes]
    words += [f"(uint)({each} >> 32)" for each in lanes if type.bits == 64]
    terms = (f"{each} * {2 * at + 1}u" if at else each for at, each in enumerate(words))
    # Without the shift, two errors in the top bit would cancel.
    return f"h = (h ^ h >> 15) * 31u + {' + '.join(terms)};"
