"""What a HIP or CUDA program takes the width of a wavefront to be."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import permutations
from typing import NamedTuple

from clfixer.analysis.dataflow.guards import comparisons
from clfixer.analysis.pointers.points_to import predecessors
from clfixer.analysis.syntax.call_graph import CallGraph, arguments_for, is_builtin
from clfixer.analysis.syntax.closure import closure
from clfixer.analysis.syntax.places import access
from clfixer.analysis.syntax.platforms import Tailoring
from clfixer.analysis.syntax.type_layout import tables
from clfixer.core.lazy import lazy
from clfixer.frontend import COMPARISONS, LOOPS, Kind, Node, Prefilter, Unit, by_function, lexer
from clfixer.frontend.builtins import wavefronts

WIDTHS = (32, 64)
THREAD_NUMBERS = ("threadIdx", "thread_rank", "get_global_id")
_LANE_VALUES = {"__lane_id", "warpSize"}
_LANE_BUILTINS = wavefronts.ALL | _LANE_VALUES
_NAMING_LANES = Prefilter.word(*sorted(_LANE_BUILTINS))
_SPLITTING = Prefilter.sign("%", "/", "&", ">>")
_LANE_WORD = r"(?i)lane|warp|wave|^[wl]_?id"
_SPANNING = wavefronts.BALLOTS | wavefronts.REDUCTIONS | wavefronts.VOTES
_FEWEST_STEPS = 3


class WidthUse(NamedTuple):
    """Code that rests on the width of a wavefront: see `Lanes.splits` and `Lanes.ladders`."""

    node: Node
    width: int | None
    """None where it follows the device."""
    bound: Node | None = None
    """The constant that a ladder's loop starts from or ends at, or that names the last lane."""


class Lanes:
    """Get it with `unit.analysis(Lanes)`."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.calls = [node for node in unit.search(_NAMING_LANES) if is_builtin(node, wavefronts.ALL)]
        """Of the built-ins that work across lanes."""
        self.sources = cache(self._sources)
        self._families = cache(self._family)
        unit.scratch.append(vars(self))

    @lazy
    def is_used(self) -> bool:
        """Whether device code or a constant at program scope has anything to do with lanes."""
        roots = (*self.unit.functions, *tables(self.unit)) if self.unit.may_contain(_NAMING_LANES) else ()
        found = (node for root in roots for node in self.unit.search(_NAMING_LANES, root))
        return any(is_builtin(node, _LANE_BUILTINS) for node in found)

    def _sources(self, expression: Node) -> list[Node]:
        """The expression's parts, and those of all that its variables and calls get their values from."""
        found = dict.fromkeys(expression.walk())
        for node in (pending := list(found)):
            for value in self._values(node):
                new = [part for part in value.walk() if part not in found]
                found.update(dict.fromkeys(new))
                pending += new
        return pending

    def _values(self, node: Node) -> list[Node]:
        named = node.declaration if node.kind in (Kind.NAME, Kind.CALL) else None
        if named is None or named.is_builtin:
            return []
        if node.kind == Kind.CALL and named.body and named.type.element.integer_bits:
            return predecessors(self.unit, named)
        return arguments_for(self.unit, named) if named.kind == Kind.PARAMETER else self.assigned(named)

    def assigned(self, variable: Node | None) -> list[Node]:
        """What a variable starts with, or else is given with `=`. Empty for other declarations."""
        if variable is None or variable.kind != Kind.VARIABLE:
            return []
        if variable.initializer or not variable.owner:
            return [variable.initializer] if variable.initializer else []
        writes = (access(use)[1] for use in self.unit.uses(variable))
        return [write.children[1] for write in writes if write.operator == "="]

    def comes_from(self, expression: Node, names: Iterable[str]) -> bool:
        """Whether the value is computed from a call of one of these built-ins."""
        return any(is_builtin(node, names) for node in self.sources(expression))

    def ballots_in(self, mask: Node) -> list[Node]:
        """Those that the mask is computed from."""
        return [node for node in self.sources(mask) if is_builtin(node, wavefronts.BALLOTS)]

    def follows_device(self, expression: Node) -> bool:
        """Whether the value depends on `warpSize`, or on text that `#if` chooses by platform."""
        tailoring = self.unit.analysis(Tailoring)
        return self.comes_from(expression, ("warpSize",)) or any(
            tailoring.decides(node.span) for node in self.sources(expression) if not node.children
        )

    def fixed(self, expression: Node) -> int | None:
        """Its value, if that is the same on every device."""
        value = expression.constant
        return None if value is None or self.follows_device(expression) else value

    def width_tests(self, node: Node) -> list[Node]:
        """The conditions around the node that depend on the device's width."""
        tests = (up.children[0] for up in node.ancestors() if up.kind in (Kind.IF, Kind.CONDITIONAL))
        return [test.bare for test in tests if self.follows_device(test)]

    def is_for_32_lanes(self, node: Node) -> bool:
        """Whether a test of the width keeps wide wavefronts from it."""
        tested = (each.value for each in comparisons(node) if each.admits(32) and not each.admits(64))
        return any(
            _is_template_parameter(each) or (self.follows_device(each) and not self._is_position(each))
            for each in tested
        )

    def family(self, node: Node) -> set[Node]:
        """The functions that run in one kernel with the node, or with the function that it is."""
        function = node if node.kind == Kind.FUNCTION else node.function
        return self._families(function) if function else set()

    def _family(self, function: Node) -> set[Node]:
        graph = self.unit.analysis(CallGraph)
        return set(graph.reachable_from(graph.leading_to([function])))

    def joint_family(self, function: Node, edited: Iterable[Node]) -> set[Node]:
        """With the families of the `edited` nodes in it: a change in a helper reaches all its kernels."""
        owners = by_function(edited)
        joined = closure([function], lambda each: self.family(each) & owners.keys())
        return set[Node]().union(*map(self.family, joined))

    def calls_near(self, node: Node, names: Iterable[str]) -> list[Node]:
        family = self.family(node)
        return [call for call in self.calls if call.name in names and call.function in family]

    def near(self, node: Node, uses: Iterable[WidthUse], width: int | None) -> list[WidthUse]:
        """Those of this width in the node's family."""
        family = self.family(node)
        return [each for each in uses if each.width == width and each.node.function in family]

    def whole_use_near(self, node: Node) -> Node | None:
        """Something in the same kernel that spans all the lanes that the device has."""
        calls = [call for call in self.calls_near(node, _SPANNING) if not _only_names_lanes(call)]
        uses = self.near(node, self.splits + self.ladders, None)
        widths = (each for each in self._bare_widths if each.function in self.family(node))
        return calls[0] if calls else uses[0].node if uses else next(widths, None)

    @lazy
    def _bare_widths(self) -> list[Node]:
        """Uses of `warpSize` and `__lane_id`, except to test the width or to find a lane in a group."""
        found = (each for each in self.unit.search(_NAMING_LANES) if is_builtin(each, _LANE_VALUES))
        return [each for each in found if (by := each.user) and not (_reduces(by, each) or is_width_test(by))]

    @lazy
    def splits(self) -> list[WidthUse]:
        """Arithmetic that cuts a block into wavefronts, such as `threadIdx.x % 32`."""
        related = {each for call in self.calls for each in self.family(call)}
        functions = (each for each in self.unit.functions if each in related)
        nodes = (node for function in functions for node in self.unit.search(_SPLITTING, function))
        return [split for node in nodes if (split := self.split_at(node))]

    def split_at(self, node: Node) -> WidthUse | None:
        if node.kind != Kind.BINARY or node.operator not in ("%", "/", "&", ">>"):
            return None
        position, divisor = node.children
        value = divisor.constant
        if value is None:
            is_split = self._is_plain_width(divisor) and self._is_position(position)
            return WidthUse(node, None) if is_split else None
        width = {"&": value + 1, ">>": 1 << value % 64}.get(node.operator, value)
        if width not in WIDTHS or not self._is_position(position):
            return None
        if self.follows_device(divisor):
            return WidthUse(node, None)
        return WidthUse(node, width) if _is_about_lanes(self.unit, node) else None

    def _is_plain_width(self, divisor: Node) -> bool:
        """Whether it is made of `warpSize` and constants, and not of thread or block numbers too."""
        calls = {node.name for node in self.sources(divisor) if node.kind == Kind.CALL}
        return "warpSize" in calls and calls.isdisjoint((*THREAD_NUMBERS, "blockDim", "blockIdx", "gridDim"))

    def _is_position(self, expression: Node) -> bool:
        return self.comes_from(expression, (*THREAD_NUMBERS, "blockDim", "get_global_size"))

    @lazy
    def open_shuffles(self) -> list[Node]:
        """Those that reach across the whole wavefront, however wide that is."""
        shuffles = (call for call in self.calls if call.name in wavefronts.SHUFFLES)
        return [
            call
            for call in shuffles
            if not (width := width_of(call)) or width.constant == max(WIDTHS) or self.follows_device(width)
        ]

    @lazy
    def ladders(self) -> list[WidthUse]:
        """Shuffles over distances that halve or double, as in a reduction, or from the last lane."""
        found = []
        written_out: dict[tuple[Node | None, str], dict[int, Node]] = {}
        for shuffle in self.open_shuffles:
            distance = lane_operand(shuffle)
            if distance is None:
                continue
            if shuffle.name in ("__shfl", "__shfl_sync"):
                count = (self.fixed(distance) or 0) + 1
                if count in WIDTHS and not self.width_tests(shuffle):
                    found.append(WidthUse(shuffle, count, distance))
            elif (step := self.fixed(distance)) is not None:
                written_out.setdefault((shuffle.function, shuffle.name), {}).setdefault(step, shuffle)
            elif self.follows_device(distance):
                found.append(WidthUse(shuffle, None))
            elif ladder := self._loop_ladder(shuffle, distance.bare):
                found.append(ladder)
        for steps in written_out.values():
            longest = max(steps)
            first = steps[longest]
            is_fitted = self.unit.analysis(Tailoring).covers(first.span) or self.width_tests(first)
            if 2 * longest in WIDTHS and all(longest >> each in steps for each in range(_FEWEST_STEPS)):
                found.append(WidthUse(first, None if is_fitted else 2 * longest))
        return found

    def _loop_ladder(self, shuffle: Node, counter: Node) -> WidthUse | None:
        is_exponent = counter.operator == "<<" and counter.children[0].constant == 1
        counter = counter.operand.bare if is_exponent else counter
        variable = counter.declaration if counter.kind == Kind.NAME else None
        starts = self.assigned(variable)
        loops = (up.loop for up in shuffle.ancestors() if up.kind in LOOPS and starts)
        for test, body in ((loop.condition.bare, loop.body) for loop in loops if loop and loop.condition):
            if (test.children[0].bare if test.operator else test).declaration is not variable:
                continue
            bound = test.children[1] if test.operator in ("<", "<=") else starts[0]
            if self.follows_device(bound) or self.width_tests(shuffle):
                return WidthUse(shuffle, None, bound)
            # In `while (d >>= 1)` the start is the width itself, and not the first distance.
            writes = (each for each in (test, *body.walk()) if each.is_write and each.start < shuffle.start)
            is_stepped = any(each.children[0].bare.declaration is variable for each in writes)
            value = bound.constant or 0
            if is_stepped and bound is not starts[0]:
                return None
            is_width = is_stepped or test.operator == "<"
            width = (1 << value % 64 if is_exponent else value) * (1 if is_width else 2)
            return WidthUse(shuffle, width, None if is_exponent else bound) if width in WIDTHS else None
        return None


def lane_operand(shuffle: Node) -> Node | None:
    """The source lane, or the distance to it."""
    return next(iter(shuffle.arguments[1 + shuffle.name.endswith("_sync") :]), None)


def width_of(shuffle: Node) -> Node | None:
    return next(iter(shuffle.arguments[2 + shuffle.name.endswith("_sync") :]), None)


def is_width_test(node: Node) -> bool:
    """Such as `warpSize == 32`, which holds its meaning on every device."""
    sides = node.children if node.operator in COMPARISONS else []
    return any(
        is_builtin(a.bare, ("warpSize",)) and b.constant is not None for a, b in permutations(sides, 2)
    )


def _reduces(operation: Node, value: Node) -> bool:
    return operation.operator in ("%", "&", "/", ">>") and operation.children[0].bare is value


def _is_template_parameter(name: Node) -> bool:
    return name.kind == Kind.NAME and name.declaration is not None and name.declaration.kind == Kind.OTHER


def _only_names_lanes(call: Node) -> bool:
    user = next((up for up in call.ancestors() if up.kind == Kind.CALL), None)
    return call.name == "__activemask" and user is not None and user.name in wavefronts.MASKED


def _is_about_lanes(unit: Unit, split: Node) -> bool:
    """Tiles are 32 wide too. A split counts if nearby names speak of lanes, or if it is tested for 0."""
    user = split.user
    while user and user.kind in (Kind.CAST, Kind.BINARY) and user.operator not in ("==", "!=", "<<"):
        user = user.user
    if user and (user.operator in ("==", "!=", "<<", "!x") or user.kind == Kind.SUBSCRIPT):
        return split.user is user or _names_lanes(split)
    is_lane = split.operator in ("%", "&")
    if is_lane and user and user.kind == Kind.VARIABLE and user.owner and _serves_as_lane(unit, user):
        return True
    holder = user.children[0].bare if user and user.kind == Kind.ASSIGN else user
    named = split.function if user and user.kind == Kind.RETURN else holder
    return _names_lanes(split.children[1]) or bool(named and re.search(_LANE_WORD, named.name))


def _serves_as_lane(unit: Unit, variable: Node) -> bool:
    """Whether it is tested for 0, or picks a bit of a mask."""
    users = [use.user for use in unit.uses(variable) if use.user]
    if any(user.operator in ("<<", ">>") and user.operand.bare.declaration is variable for user in users):
        return True
    compared = (side for user in users if user.operator == "==" for side in user.children)
    return any(user.operator == "!x" for user in users) or any(side.constant == 0 for side in compared)


def _names_lanes(expression: Node) -> bool:
    """Whether a variable in it, or a macro such as `WARP_SIZE`, has a name that speaks of lanes."""
    names = [node.name for node in expression.walk() if node.kind in (Kind.NAME, Kind.MEMBER)]
    names += (word.decode("latin-1") for word in lexer.words_in(expression.span.code))
    return any(re.search(_LANE_WORD, name) for name in names)
