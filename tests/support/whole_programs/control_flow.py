"""Branches, loops, `switch` and `goto`."""

from whole_programs.c_types import UINT, Array
from whole_programs.expressions import any_integer, find, index, test
from whole_programs.scopes import Place, require
from whole_programs.statements import STATEMENTS, block, braced

_DEEPEST = 5


def _has_room(scope):
    return scope.depth + scope.calls_deep < _DEEPEST and scope.draft.budget > 0


def _may_enter_loops(scope):
    """PoCL crashes on a kernel that has barriers and a loop with two entries."""
    return not scope.draft.has_barriers


def _in_loop(scope, counter, type=UINT):
    inner = scope.inner("break;", "continue;")
    inner.add(Place(counter, type, is_const=True, lifetime=inner.depth, has_address=False))
    return inner


@STATEMENTS.rule(6)
def branch(scope):
    require(_has_room(scope))
    arms = [f"if ({test(scope, 2)}) {block(scope.inner())}" for _ in range(scope.pick(1, 1, 1, 2))]
    return " else ".join(arms + ([block(scope.inner())] if scope.maybe() else []))


@STATEMENTS.rule(6)
def jump(scope):
    return f"if ({test(scope)}) {scope.pick(*scope.jumps, *scope.jumps[-2:])}"


@STATEMENTS.rule(6)
def loop(scope):
    require(_has_room(scope))
    i, type = scope.name("i"), scope.integer()
    count = scope.pick(2, 3, 4, f"({type})({index(scope, 5)})")
    body = block(_in_loop(scope, i, type))
    hint = "#pragma unroll\n" * (isinstance(count, int) and scope.maybe(0.15))
    return scope.pick(
        f"{hint}for ({type} {i} = 0; {i} < {count}; {i}++) {body}",
        f"for ({type} {i} = {count}; {i} > 0; --{i}) {body}",
        f"for ({type} {i} = 1; {i} < 9 && {test(scope)}; {i} *= 2) {body}",
        braced(f"{type} {i} = {count};", f"while ({i}--) {body}"),
        braced(f"{type} {i} = 0;", f"do {body} while (++{i} < {count});"),
        braced(
            f"{type} {i} = 0;",
            f"{scope.pick('for (;;)', 'while (1)')} {braced(f'if ({i}++ >= {count}) break;', body)}",
        ),
    )


@STATEMENTS.rule(3)
def loop_over_array(scope):
    require(_has_room(scope))
    array, i = find(scope, lambda each: isinstance(each.type, Array) and each.type.count > 1), scope.name("i")
    inner = _in_loop(scope, f"((uint){i})")
    inner.add(array.element(i))
    type = scope.pick("int", "uint", "size_t", scope.integer())
    return (
        f"for ({type} {i} = 0; {i} < {min(8, array.type.count)}; {i} += {scope.pick(1, 1, 2)}) {block(inner)}"
    )


def _case_labels(scope, count):
    labels = [f"case {each}:" for each in scope.chance.sample(range(6), count)]
    if scope.maybe(0.7):
        labels[scope.pick(-1, -1, scope.chance.randrange(count))] = "default:"
    return labels


@STATEMENTS.rule(3)
def switch(scope):
    require(_has_room(scope))
    arms = []
    for label in _case_labels(scope, scope.pick(2, 3, 4)):
        body = block(scope.inner("break;")) if scope.maybe(0.85) else ";"
        arms.append(f"{label} {body} {scope.pick('break;', 'break;', 'break;', '', '', *scope.jumps[-1:])}")
    return f"switch ({any_integer(scope)} {scope.pick('& 3', '% 6', '& 7')}) {braced(*arms)}"


@STATEMENTS.rule(0.7)
def switch_into_loop(scope):
    require(_has_room(scope) and _may_enter_loops(scope))
    i = scope.name("i")
    first, *others = _case_labels(scope, scope.pick(2, 3))
    body = braced(*(f"{label} {block(_in_loop(scope, i))}" for label in ["", *others]))
    inner = scope.pick(f"do {body} while (++{i} < 3);", f"for (; {i} < 3; {i}++) {body}")
    return braced(
        f"uint {i} = {index(scope, 3)};", f"switch ({any_integer(scope)} & 3) {braced(f'{first} {inner}')}"
    )


@STATEMENTS.rule(2)
def goto(scope):
    """A row of labelled blocks, some inside a loop or a branch, with jumps to any of them from anywhere."""
    require(_has_room(scope))
    labels, fuel = [scope.name("label") for _ in range(scope.pick(1, 1, 2, 3))], scope.name("fuel")
    counters, parts, is_tangled = [], [], _may_enter_loops(scope)
    kinds = ["plain"] * 3 + ["loop", "branch"] * is_tangled

    def before(position):
        """The scope of code that precedes the label at this position."""
        behind = labels[:position] if is_tangled or position == len(labels) == 1 else []
        back = (f"{{ if ({fuel}) {{ {fuel}--; goto {each}; }} }}" for each in behind)
        return scope.inner(*back, *(f"goto {each};" for each in labels[position:]))

    def leaving(inner):
        own = inner.jumps[len(scope.jumps) :]
        return block(inner, f"if ({test(scope)}) {scope.pick(*own)}" if own else "")

    for position, label in enumerate(labels):
        parts.append(leaving(before(position)))
        kind, after = scope.pick(*kinds), before(position + 1)
        if kind == "loop":
            counters.append(i := scope.name("i"))
            body = braced(block(_in_loop(before(position), i)), f"{label}: {leaving(_in_loop(after, i))}")
            parts.append(f"for ({i} = 0; {i} < 3; {i}++) {body}")
        elif kind == "branch":
            parts.append(f"if ({test(scope)}) {braced(block(before(position)), f'{label}: {block(after)}')}")
        else:
            parts.append(f"{label}: {leaving(after) if scope.maybe() else 'h++;'}")
    return braced(f"uint {', '.join([f'{fuel} = 3', *(f'{each} = 0' for each in counters)])};", *parts)
