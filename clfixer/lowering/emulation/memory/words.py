"""Loads and stores values of any type in arrays of words."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from math import gcd
from typing import NamedTuple

from clfixer.frontend import TypeKind
from clfixer.lowering import LIMITED_BUFFERS, PADDED_BUFFERS
from clfixer.lowering.emulation.memory.addresses import packed, unpacked
from clfixer.lowering.emulation.memory.arrays import RootArrays
from clfixer.lowering.emulation.memory.groups import Group, Groups, Root, Use
from clfixer.lowering.emulation.memory.layout import Layout, limits_buffers
from clfixer.lowering.ir import build
from clfixer.lowering.ir import nodes as ir
from clfixer.lowering.ir.build import binary
from clfixer.lowering.ir.nodes import Code, Unsupported
from clfixer.lowering.ir.packing import as_words, data_size, from_words, word_count
from clfixer.lowering.ir.types import UINT, VOID, Field, Type, vector
from clfixer.lowering.rewriter import Retyper, Steps

ZERO = build.number(0, UINT)
WIDEST = 16
"""The most alignment that an access can use."""
_LARGEST_VECTOR = vector(UINT, 16).size


class Location(NamedTuple):
    """An address in a group that has become words."""

    layout: Layout
    offset: Code
    """Counted in the layout's steps."""
    which: Code
    """The number of the root that it lies in."""
    alignment: int
    """The offset is known to be a multiple of this many bytes."""
    displacement: int = 0
    """A constant number of bytes to add to the offset."""

    @classmethod
    def start(cls, layout: Layout, root: Root) -> "Location":
        return cls(layout, ZERO, build.number(layout.group.roots.index(root), UINT), WIDEST)

    def after(self, size: int) -> "Location":
        return self._replace(displacement=self.displacement + size)

    def moved(self, index: Code, size: int, operator: str = "+") -> "Location":
        if isinstance(index, ir.Integer) and index.value >= 0 and operator == "+":
            return self.after(index.value * size)
        distance = binary(build.convert(index, UINT), "*", size // self.layout.step)
        offset = binary(self.offset, operator, distance)
        return self._replace(offset=offset, alignment=gcd(self.alignment, size))

    @property
    def total(self) -> Code:
        return binary(self.offset, "+", self.displacement // self.layout.step)

    @property
    def value(self) -> Code:
        """The integers that stand for a pointer to it."""
        return build.join(self.layout.pointer, [self.total, self.which][: self.layout.pointer.count])


class Words(Retyper):
    groups: Groups
    layouts: dict[Group | None, Layout]
    arrays: RootArrays
    declared: dict[Field, Type]
    """The fields' types from before pointers were replaced. These give the layout in words."""

    def held_location(self, location: Location, steps: Steps) -> Location:
        offset, which = (self.held(each, steps) for each in (location.offset, location.which))
        return location._replace(offset=offset, which=which)

    def load(self, location: Location, type: Type) -> Code:
        steps: Steps = []
        if type.is_pointer:
            word = self.held(self.load(location, UINT), steps)
            return build.sequence(steps, unpacked(word, self.layouts[self.groups.target(type.space)]))
        if type.is_vector and type.size > _LARGEST_VECTOR:
            location, half = self.held_location(location, steps), vector(type.scalar, type.count // 2)
            halves = [self.load(location.after(at), half) for at in (0, half.size)]
            return build.sequence(steps, build.join(type, halves))
        layout = location.layout
        is_one_unit = type.size == layout.unit.size and _is_aligned(location) and not type.is_aggregate
        if layout.pointer.is_vector or layout.is_spread or not is_one_unit:
            location = self.held_location(location, steps)
        if not type.is_aggregate:
            value = self.each(location, lambda root: self._load(root, location, type), type)
            return build.sequence(steps, value)
        if type.kind == TypeKind.ARRAY:
            return build.effects(steps)  # Only a statement such as `array;` has an array as a value.
        value = self.temporary(self.retype(type))
        for at, declared, leaf in self._leaves(value, type, steps):
            steps.append(build.assign(leaf, self.load(location.after(at), declared)))
        return build.sequence(steps, value)

    def store(self, location: Location, value: Code, type: Type | None = None) -> Code:
        """The location must be a `held_location`. `type` is the place's, where that may hold pointers."""
        steps: Steps = []
        for at, declared, leaf in self._leaves(value, type or value.type, steps):
            if declared.is_pointer:
                target = self.layouts[self.groups.target(declared.space)]
                if limits_buffers(target):
                    self.module.assumptions.add(LIMITED_BUFFERS)
                leaf = packed(self.held(leaf, steps), target)
            self._store_leaf(location.after(at), leaf, steps)
        return build.effects(steps)

    def _leaves(
        self, value: Code, type: Type, steps: Steps, is_held: bool = False
    ) -> Iterator[tuple[int, Type, Code]]:
        """The scalars, vectors and pointers in a value, with their offsets and declared types."""
        if not type.is_aggregate:
            yield 0, type, value
            return
        if isinstance(value, ir.Initializers):
            parts = build.in_full(value)
        else:
            parts, is_held = build.members_of(value if is_held else self.held(value, steps)), True
        for position, part in enumerate(parts):
            start, member = type.member(position)
            if type.definition:
                member = self.declared.get(type.definition.fields[position], member)
            for at, declared, leaf in self._leaves(part, member, steps, is_held):
                yield start + at, declared, leaf

    def _store_leaf(self, location: Location, value: Code, steps: Steps) -> None:
        if value.type.is_vector and value.type.size > _LARGEST_VECTOR:
            value, count = self.held(value, steps), value.type.count // 2
            for at in (0, count):
                half = build.swizzle(value, range(at, at + count))
                self._store_leaf(location.after(at * half.type.scalar.size), half, steps)
            return
        is_spread = location.layout.is_spread
        words = build.convert(value, value.type.with_lanes(UINT)) if is_spread else as_words(value)
        if value.type.is_float and any(root.space != "private" for root in location.layout.group.roots):
            words = self.opaque(words)  # Or the optimiser would store a float among the words.
        is_used_once = words.type == location.layout.unit and _is_aligned(location) and value.type.size >= 4
        if location.layout.pointer.is_vector or not is_used_once:
            words = self.held(words, steps)
        steps.append(self.each(location, lambda root: self._store(root, location, words, value.type), VOID))

    def each(self, location: Location, access: Callable[[Root], Code], type: Type) -> Code:
        """A chain of `?:` that makes the access on whichever root the location lies in."""
        roots, numbers = self.arrays.roots(location.layout), location.layout.group.roots
        if isinstance(location.which, ir.Integer) and numbers and numbers[location.which.value] in roots:
            roots = [numbers[location.which.value]]
        if not roots:
            if numbers:
                raise Unsupported(f"a pointer into `{numbers[0].variable.name}` that outlives it")
            return build.NOTHING if type == VOID else build.number(0, type)
        code = access(roots[-1])
        for root in reversed(roots[:-1]):
            # Opaque, or else the optimiser threads one choice into the next and merges the accesses.
            number = binary(self.fresh_zero(), "+", numbers.index(root))
            code = build.choose(binary(location.which, "==", number), access(root), code)
        return code

    def cell(self, root: Root, location: Location, number: int = 0, is_written: bool = False) -> Code:
        """The array element that comes `number` after the one which the location lies in."""
        layout = location.layout
        if layout.step == 1 and not layout.is_spread:
            # The sum comes first, since the offset alone may be negative, as in `(p - 1)[1]`.
            index = binary(binary(location.total, ">>", 2), "+", number)
        else:
            index = binary(location.offset, "+", location.displacement // layout.step + number)
        # Given an index that it can see through, the optimiser addresses by bytes.
        if root.space != "private" or not isinstance(index, ir.Integer):
            index = binary(index, "^", self._own_zero())
        return build.subscript(self.arrays.array(root, is_written), index)

    def _read(self, root: Root, location: Location, number: int = 0) -> Code:
        cell = self.cell(root, location, number)
        if isinstance(cell.children[1], ir.Integer):
            return cell
        if root.space == "global" and {Use.VOLATILE, Use.ATOMIC} <= location.layout.group.uses:
            # clspv drops `volatile`, and a compare-and-swap loop would spin on a stale value.
            return build.call("atomic_or", UINT, build.address(cell), ZERO)
        return binary(cell, "^", self._own_zero())

    def _own_zero(self) -> Code:
        """A distinct opaque zero for each access. Equal accesses in two branches would be merged into one."""
        # No bit may be known. With an even factor, `^` on a small index would become `+`. Without the shift,
        # the lowest bit would be that of `zero`, and cancel against it.
        return binary(binary(self.zero, "*", 2 * next(self.module.numbers) + 1), ">>", 1)

    def _load(self, root: Root, location: Location, type: Type) -> Code:
        layout, size = location.layout, data_size(type)
        if layout.is_spread:
            lanes = [self._read(root, location, lane) for lane in range(type.count)]
            return build.convert(build.join(type.with_lanes(UINT), lanes), type)
        self._check_padding(root, location, size)
        if layout.step > 4:
            units = [self._read(root, location, number) for number in range(type.size // layout.step)]
            return build.reinterpret(build.join(vector(UINT, type.size // 4), units), type)
        words = [self._read(root, location, number) for number in range(word_count(size))]
        if _is_aligned(location):
            return from_words(type, words)
        if _is_in_one_word(location, size):
            return from_words(type, [binary(words[0], ">>", _shift(location))])
        steps: Steps = []
        words.append(self._read(root, location.after(size - 1)))
        words = [self.held(each, steps) for each in words]
        shift = self.held(_shift(location), steps)
        joined = [build.call("clfixer_shift_out", UINT, *pair, shift) for pair in pairwise(words)]
        return build.sequence(steps, from_words(type, joined))

    def _store(self, root: Root, location: Location, value: Code, type: Type) -> Code:
        layout, size = location.layout, data_size(type)
        self._check_padding(root, location, size)
        steps: Steps = []
        if layout.is_spread or (_is_aligned(location) and size % 4 == 0):
            width = layout.unit.count
            number = type.count if layout.is_spread else -(-size // layout.unit.size)
            last = value.type.count - 1
            for at in range(number):
                unit = build.swizzle(value, [min(at * width + lane, last) for lane in range(width)])
                steps.append(build.assign(self.cell(root, location, at, is_written=True), unit))
            return build.effects(steps)
        words = build.lanes_of(value)[: word_count(size)]
        masks = [build.number((1 << 8 * min(4, size - 4 * at)) - 1, UINT) for at in range(len(words))]
        shift = self.held(_shift(location), steps)
        if _is_aligned(location) or _is_in_one_word(location, size):
            helper = "clfixer_set_bits"
            words, masks = ([binary(each, "<<", shift) for each in row] for row in (words, masks))
        else:
            helper = "clfixer_store_part"
            words, masks = (_straddling(row, shift) for row in (words, masks))
            masks[1 : size // 4] = [build.number(-1, UINT)] * (size // 4 - 1)
        for at, (word, mask) in enumerate(zip(words, masks, strict=True)):
            cell = self.cell(root, location, at, is_written=True)
            if isinstance(mask, ir.Integer) and mask.value == UINT.limits[1]:
                steps.append(build.assign(cell, word))
            else:
                steps.append(build.call(f"{helper}_{root.space}", VOID, build.address(cell), word, mask))
        return build.effects(steps)

    def _check_padding(self, root: Root, location: Location, size: int) -> None:
        is_padded = root.type.size % 4 == 0 and Use.PUNNED not in location.layout.group.uses
        if root.is_buffer and (size % 4 or not _is_aligned(location)) and not is_padded:
            self.module.assumptions.add(PADDED_BUFFERS)


def _straddling(words: list[Code], shift: Code) -> list[Code]:
    """The words moved up by that many bits, which takes one word more."""
    return [build.call("clfixer_shift_in", UINT, *pair, shift) for pair in pairwise([ZERO, *words, ZERO])]


def _is_aligned(location: Location) -> bool:
    return gcd(location.alignment, location.displacement) % 4 == 0


def _is_in_one_word(location: Location, size: int) -> bool:
    known = min(location.alignment, 4)
    return location.displacement % known + size <= known


def _shift(location: Location) -> Code:
    """How many bits into its word the location lies."""
    if location.alignment >= 4:
        return build.number(location.displacement % 4 * 8, UINT)
    return binary(binary(location.total, "&", 3), "<<", 3)
