"""What a HIP or CUDA program takes the width of a wavefront to be."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from clfixer.analysis.syntax.call_graph import CallGraph, is_builtin
from clfixer.analysis.syntax.places import access
from clfixer.analysis.syntax.platforms import Tailoring
from clfixer.analysis.syntax.type_layout import tables
from clfixer.analysis.values.guards import comparisons
from clfixer.core.lazy import lazy
from clfixer.frontend import lexer
from clfixer.frontend.builtins import wavefronts
from clfixer.frontend.prefilter import Prefilter
from clfixer.frontend.tree import LOOPS, Kind, Node
from clfixer.frontend.unit import Unit

WIDTHS = (32, 64)
THREAD_NUMBERS = ("threadIdx", "thread_rank", "get_global_id")
_LANE_BUILTINS = wavefronts.ALL | {"__lane_id", "warpSize"}
_NAMING_LANES = Prefilter.word(*sorted(_LANE_BUILTINS))
_SPLITTING = Prefilter.sign("%", "/", "&", ">>")
_RETURN = Prefilter.word("return")
_LANE_WORD = r"(?i)lane|warp|wave|^[wl]_?id"
_SPANNING = wavefronts.BALLOTS | wavefronts.REDUCTIONS
_FEWEST_STEPS = 3


class Split(NamedTuple):
    """Arithmetic that cuts a block into wavefronts, such as `threadIdx.x % 32`."""

    node: Node
    width: int | None
    """None where it follows the device."""


class Ladder(NamedTuple):
    """Shuffles over distances that halve or double, as in a reduction."""

    shuffle: Node
    width: int | None
    bound: Node | None
    """The constant that the loop starts from or ends at; None if the steps are written out."""


class Lanes:
    """Get it with `unit.analysis(Lanes)`."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.calls = [node for node in unit.search(_NAMING_LANES) if is_builtin(node, wavefronts.ALL)]
        """Of the built-ins that work across lanes."""
        self._sources: dict[Node, list[Node]] = {}
        self._families: dict[Node, set[Node]] = {}

    @lazy
    def is_used(self) -> bool:
        """Whether device code or a constant at program scope has anything to do with lanes."""
        unit = self.unit
        roots = (*unit.functions, *tables(unit)) if unit.may_contain(_NAMING_LANES) else ()
        return any(
            is_builtin(node, _LANE_BUILTINS) for root in roots for node in unit.search(_NAMING_LANES, root)
        )

    def sources(self, expression: Node) -> list[Node]:
        """The expression's parts, and those of all that its variables and calls get their values from."""
        if expression not in self._sources:
            found = dict.fromkeys(expression.walk())
            for node in (pending := list(found)):
                for value in self._values(node):
                    new = [part for part in value.walk() if part not in found]
                    found.update(dict.fromkeys(new))
                    pending += new
            self._sources[expression] = pending
        return self._sources[expression]

    def _values(self, node: Node) -> Iterator[Node]:
        named = node.declaration if node.kind in (Kind.NAME, Kind.CALL) else None
        if named is None or named.is_builtin:
            return
        if named.kind == Kind.VARIABLE:
            yield from self.assigned(named)
        elif named.kind == Kind.PARAMETER and named.owner and named in named.owner.parameters:
            index = named.owner.parameters.index(named)
            for call in self.unit.analysis(CallGraph).calls_to[named.owner]:
                yield from call.arguments[index : index + 1]
        elif node.kind == Kind.CALL and named.body and named.type.element.integer_bits:
            for statement in self.unit.search(_RETURN, named):
                yield from statement.children if statement.kind == Kind.RETURN else ()

    def assigned(self, variable: Node) -> list[Node]:
        """What a variable starts with, or else is given with `=`."""
        if variable.initializer or not variable.owner:
            return [variable.initializer] if variable.initializer else []
        writes = (access(use)[1] for use in self.unit.uses(variable))
        return [write.children[1] for write in writes if write.operator == "="]

    def comes_from(self, expression: Node, names: Iterable[str]) -> bool:
        """Whether the value is computed from a call of one of these built-ins."""
        return any(is_builtin(node, names) for node in self.sources(expression))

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
        return any(
            _is_template_parameter(each.value)
            or (self.follows_device(each.value) and not self._is_position(each.value))
            for each in comparisons(node)
            if each.admits(32) and not each.admits(64)
        )

    def family(self, node: Node) -> set[Node]:
        """The functions that run in one kernel with the node."""
        function = function_of(node)
        if function not in self._families:
            graph = self.unit.analysis(CallGraph)
            self._families[function] = set(graph.reachable_from(graph.leading_to([function])))
        return self._families[function]

    def calls_near(self, node: Node, names: Iterable[str]) -> list[Node]:
        family = self.family(node)
        return [call for call in self.calls if call.name in names and call.function in family]

    def splits_near(self, node: Node) -> list[Split]:
        family = self.family(node)
        return [split for split in self.splits if split.node.function in family]

    def whole_use_near(self, node: Node) -> Node | None:
        """Something in the same kernel that spans all the lanes that the device has."""
        found = [
            *(call for call in self.calls_near(node, _SPANNING) if not _only_names_lanes(call)),
            *(split.node for split in self.splits_near(node) if split.width is None),
            *(each.shuffle for each in self.ladders_near(node) if each.width is None),
        ]
        return next(iter(found), None)

    def ladders_near(self, node: Node) -> list[Ladder]:
        family = self.family(node)
        return [ladder for ladder in self.ladders if ladder.shuffle.function in family]

    @lazy
    def splits(self) -> list[Split]:
        functions = {each for call in self.calls for each in self.family(call)}
        nodes = (
            node for f in self.unit.functions if f in functions for node in self.unit.search(_SPLITTING, f)
        )
        return [split for node in nodes if (split := self.split_at(node))]

    def split_at(self, node: Node) -> Split | None:
        if node.kind != Kind.BINARY or node.operator not in ("%", "/", "&", ">>"):
            return None
        position, divisor = node.children
        value = divisor.constant
        if value is None:
            return (
                Split(node, None) if self._is_plain_width(divisor) and self._is_position(position) else None
            )
        width = {"&": value + 1, ">>": 1 << value % 64}.get(node.operator, value)
        if width not in WIDTHS or not self._is_position(position):
            return None
        if self.follows_device(divisor):
            return Split(node, None)
        return Split(node, width) if _is_about_lanes(self.unit, node) else None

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
    def ladders(self) -> list[Ladder]:
        found = []
        written_out: dict[tuple[Node | None, str], dict[int, Node]] = {}
        for shuffle in self.open_shuffles:
            distance = next(iter(shuffle.arguments[1 + shuffle.name.endswith("_sync") :]), None)
            if distance is None or shuffle.name in ("__shfl", "__shfl_sync"):
                continue
            if (step := self.fixed(distance)) is not None:
                written_out.setdefault((shuffle.function, shuffle.name), {}).setdefault(step, shuffle)
            elif self.follows_device(distance):
                found.append(Ladder(shuffle, None, None))
            elif ladder := self._loop_ladder(shuffle, distance.bare):
                found.append(ladder)
        for steps in written_out.values():
            longest = max(steps)
            first = steps[longest]
            is_fitted = self.unit.analysis(Tailoring).covers(first.span) or self.width_tests(first)
            if 2 * longest in WIDTHS and all(longest >> each in steps for each in range(_FEWEST_STEPS)):
                found.append(Ladder(first, None if is_fitted else 2 * longest, None))
        return found

    def _loop_ladder(self, shuffle: Node, counter: Node) -> Ladder | None:
        variable = counter.declaration if counter.kind == Kind.NAME else None
        starts = self.assigned(variable) if variable and variable.kind == Kind.VARIABLE else []
        for loop in (up.loop for up in shuffle.ancestors() if up.kind in LOOPS):
            test = loop.condition.bare if loop and loop.condition else None
            if (
                not starts
                or not test
                or (test.children[0].bare if test.operator else test).declaration is not variable
            ):
                continue
            is_rising = test.operator in ("<", "<=")
            bound = test.children[1] if is_rising else starts[0]
            if self.follows_device(bound) or self.width_tests(shuffle):
                return Ladder(shuffle, None, bound)
            width = (bound.constant or 0) * (1 if test.operator == "<" else 2)
            return Ladder(shuffle, width, bound) if width in WIDTHS else None
        return None


def function_of(node: Node) -> Node:
    function = node.function
    assert function is not None
    return function


def width_of(shuffle: Node) -> Node | None:
    return next(iter(shuffle.arguments[2 + shuffle.name.endswith("_sync") :]), None)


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
    if user and user.kind == Kind.VARIABLE and user.owner and split.operator in ("%", "&"):
        tests = (use.user for use in unit.uses(user))
        if any(
            test and (test.operator == "!x" or (test.operator == "==" and test.children[1].constant == 0))
            for test in tests
        ):
            return True
    holder = user.children[0].bare if user and user.kind == Kind.ASSIGN else user
    named = split.function if user and user.kind == Kind.RETURN else holder
    return _names_lanes(split.children[1]) or bool(named and re.search(_LANE_WORD, named.name))


def _names_lanes(expression: Node) -> bool:
    """Whether a variable in it, or a macro such as `WARP_SIZE`, has a name that speaks of lanes."""
    names = [node.name for node in expression.walk() if node.kind in (Kind.NAME, Kind.MEMBER)]
    names += (word.decode("latin-1") for word in lexer.words_in(expression.span.code))
    return any(re.search(_LANE_WORD, name) for name in names)
